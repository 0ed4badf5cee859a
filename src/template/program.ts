// A parsed template of either engine. This is where the engine is chosen, and where every Fault gets its line and column.

import { locate, TemplateError } from './errors.ts';
import { parseHandlebars } from './handlebars/parse.ts';
import { handlebarsDialect, renderHandlebars } from './handlebars/render.ts';
import type { Body } from './handlebars/tree.ts';
import { MAX_TEMPLATE_BYTES } from './limits.ts';
import type { Escaping } from './output.ts';
import { type Engine, type Occasion, Rendering } from './rendering.ts';

export type Program = { readonly engine: Engine; readonly text: string; readonly tree: Body };

export function compileProgram(text: string, engine: Engine | undefined): Program {
  if (Buffer.byteLength(text) > MAX_TEMPLATE_BYTES)
    throw new TemplateError('the template is larger than the limit of 64 KiB');
  try {
    return { engine: engine ?? 'handlebars', text, tree: parseHandlebars(text) };
  } catch (error) {
    throw locate(error, text);
  }
}

export function renderProgram(program: Program, root: unknown, occasion: Occasion, escaping: Escaping): string {
  const rendering = new Rendering(handlebarsDialect, occasion, escaping);
  try {
    renderHandlebars(program.tree, root, rendering);
    return rendering.output.finish();
  } catch (error) {
    throw locate(error, program.text, rendering.offset);
  }
}
