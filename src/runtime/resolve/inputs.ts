// What a source runs on, once all that its spec names has been looked up, and a kind's part in finding that out.
import type { Sink } from '../delivery/sink.ts';
import type { Size } from '../fairness/size.ts';
import type { SourceObject } from '../kube/source-object.ts';
import type { KindNames } from '../schema/names.ts';
import type { Problem } from '../schema/problem.ts';
import type { KindFields, SecretTexts } from '../schema/secret-fields.ts';
import type { SourceSpec } from '../schema/source-fields.ts';
import type { SourceStatus } from '../schema/source-status.ts';
import type { ResolvedSinks } from './sinks.ts';

/** The types that differ from one kind of source to the next. */
export interface SpecTypes {
  /** A source whose spec is valid. */
  source: { spec: SourceSpec };
  prepared: unknown;
  status: SourceStatus;
}

/** A part is undefined if its step failed or was not reached. The source is Ready if it has them all. */
export interface Inputs<T extends SpecTypes = SpecTypes> {
  object: SourceObject<T['status']>;
  /** Also undefined if the replica has no room for the source. Its worker must then take on nothing new. */
  source?: T['source'];
  prepared?: T['prepared'];
  sink?: Sink;
  /** From the kind's own fields, whatever became of the sink. A Problem only if the API server has said no. */
  secrets?: SecretTexts | Problem;
  /** What the status shows of `sink`. */
  addresses?: ResolvedSinks;
  problems: { source?: Problem; prepared?: Problem; sink?: Problem };
}

/** The same object stands for a ConfigMap until it changes, for all the sources that name it. */
export interface ConfigMapContent {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

export interface SpecRules<T extends SpecTypes> extends KindFields {
  names: KindNames;

  /** Checks all that does not depend on other objects. The result is kept until the spec changes. */
  parse(object: SourceObject): T['source'] | Problem;

  /** The name of the ConfigMap in `spec.configMapRef`, if the kind has that field. */
  configMapOf?(source: T['source']): string | undefined;
  /**
   * Does whatever is slow, such as compiling, in half a second at most. The result is kept until the spec or the
   * ConfigMap changes.
   */
  prepare(
    source: T['source'],
    configMap: ConfigMapContent,
    object: SourceObject<T['status']>,
    nowMs: number,
  ): T['prepared'] | Problem;
  /** The condition that shows the result of `prepare`. With none, Deployed does. */
  preparedCondition?: string;
  /** Fields of the status that change as often as `progress`, and are written as seldom. */
  progressFields?: string[];

  /** The memory that a result of `prepare` takes, and that a worker takes beyond what any worker does. */
  sizeOfPrepared?(prepared: T['prepared']): Size;
  sizeOfWorker?(object: SourceObject<T['status']>): number;
}
