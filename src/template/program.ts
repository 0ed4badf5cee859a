// A parsed template of either engine. This is where the engine is chosen, and where a TemplateFault gets its line and column.

import { likelyEngines } from './detect.ts';
import { TemplateFault, locate, TemplateError } from './core/errors.ts';
import { parseGo } from './go/parse.ts';
import { goDialect, renderGo } from './go/render.ts';
import type { Tree } from './go/tree.ts';
import { parseHandlebars } from './handlebars/parse.ts';
import { handlebarsDialect, renderHandlebars } from './handlebars/render.ts';
import type { HandlebarsTree } from './handlebars/tree.ts';
import { MAX_TEMPLATE_BYTES } from './core/limits.ts';
import { type Engine, type RenderContext, Rendering, type RenderingOptions } from './core/rendering.ts';

export type Program =
  | { readonly engine: 'handlebars'; readonly text: string; readonly tree: HandlebarsTree }
  | { readonly engine: 'go'; readonly text: string; readonly tree: Tree };

export function compileProgram(text: string, engine: Engine | undefined): Program {
  if (Buffer.byteLength(text) > MAX_TEMPLATE_BYTES)
    throw new TemplateError('the template is larger than the limit of 64 KiB');
  let likeliestFault: TemplateFault | undefined;
  for (const candidate of engine ? [engine] : likelyEngines(text)) {
    try {
      return parse(text, candidate);
    } catch (error) {
      if (!(error instanceof TemplateFault)) throw error;
      likeliestFault ??= error;
    }
  }
  throw locate(likeliestFault, text);
}

/** Whether it only inserts variables, `now` or `uuid`. If it renders on one tick, it then renders on all. */
export function onlyInsertsVariables({ engine, tree }: Program): boolean {
  if (engine === 'handlebars') return tree.body.every((node) => typeof node === 'string' || node.kind === 'variable');
  return tree.body.every((node) => {
    if (typeof node === 'string') return true;
    return node.kind === 'action' && node.value.kind === 'field' && node.value.of.kind === 'dot';
  });
}

export function startRendering({ engine }: Program, context: RenderContext, options: RenderingOptions): Rendering {
  return new Rendering(engine === 'go' ? goDialect : handlebarsDialect, context, options);
}

export function renderProgram(program: Program, root: unknown, rendering: Rendering): string {
  try {
    if (program.engine === 'go') renderGo(program.tree, root, rendering);
    else renderHandlebars(program.tree, root, rendering);
    return rendering.output.finish();
  } catch (error) {
    throw locate(error, program.text, rendering.offset);
  }
}

function parse(text: string, engine: Engine): Program {
  switch (engine) {
    case 'handlebars':
      return { engine, text, tree: parseHandlebars(text) };
    case 'go':
      return { engine, text, tree: parseGo(text) };
    default:
      throw new TemplateError(`the engine must be "handlebars" or "go", not ${JSON.stringify(engine)}`);
  }
}
