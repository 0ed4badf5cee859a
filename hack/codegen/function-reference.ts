// Writes the reference of template functions from the function table, so that the two cannot disagree.

import type { FunctionEntry } from '../../src/template/functions/definition.ts';
import { functionGroups } from '../../src/template/functions/table.ts';

const INTRODUCTION = `<!-- Generated from src/template/functions/ by hack/update-codegen.sh. Do not edit. -->

# Template functions

Every function works in both [template syntaxes](templates.md), and so does every example here. Names and argument order
are those of Go's built-ins and of Sprig, where either has the function.

In the usage, \`[X]\` is optional and \`X...\` repeats. A number may be given as a string that spells one, since every value
in a ConfigMap is a string. The examples are for an event with the id \`example\`, scheduled at noon UTC on 1 March 2026.`;

/** The whole of docs/functions.md. */
export function functionReference(): string {
  const sections = Object.entries(functionGroups).map(([title, entries]) => {
    const header = ['| Usage | Result | Example | Output |', '| --- | --- | --- | --- |'];
    return [`## ${title}`, '', ...header, ...entries.map(row)].join('\n');
  });
  return `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
}

function row({ name, usage, description, example: [template, output] }: FunctionEntry): string {
  const cells = [code(`${name} ${usage}`.trim()), description, code(template), code(output)];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}

function code(text: string): string {
  return `\`${text}\``;
}
