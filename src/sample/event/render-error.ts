// The failure of one of a source's templates on one tick, with the field that holds the template.
import { Problem } from '../../runtime/schema/problem.ts';
import { TemplateError } from '../../template/core/errors.ts';

/** The path to a field from `spec`: `['eventExtensions', 'partitionkey']`. */
export type Field = readonly string[];

export class RenderError extends Error {
  constructor(
    private readonly field: Field,
    private readonly sequence: number,
    private readonly reason: string,
  ) {
    super(`event ${sequence} did not render: ${reason}`);
  }

  /** For a template that passed its trial and failed on a later tick. */
  get problem(): Problem {
    return Problem.at(['spec', ...this.field], 'RenderFailed', this.message);
  }

  /** For a template that does not compile, or fails its trial. It names the tick unless that is the first. */
  get trialProblem(): Problem {
    return Problem.at(['spec', ...this.field], 'InvalidTemplate', this.sequence === 0 ? this.reason : this.message);
  }
}

/** Turns a TemplateError of `compile` into a RenderError that names the field. */
export function compileField<T>(field: Field, compile: () => T, sequence = 0): T {
  try {
    return compile();
  } catch (error) {
    throw error instanceof TemplateError ? new RenderError(field, sequence, error.message) : error;
  }
}
