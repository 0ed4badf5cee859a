import { expect } from 'chai';
import fc from 'fast-check';
import { compileMessage } from '../../src/template/message.ts';
import { MARKS } from '../../src/template/stencil.ts';
import { tick } from './messages.ts';

const variables = new Map<string, unknown>([
  ['name', 'say "hi" <&>'],
  ['list', [1, 'two']],
  ['mark', MARKS.id],
]);
const first = { ...tick, sequence: 0, id: '0b0e7d1c-6f0a-5c55-9d3b-2f6a1e8c7b90' };
const later = fc.record({
  sequence: fc.maxSafeNat(),
  id: fc.uuid(),
  time: fc.integer({ min: 0, max: 4e12 }).map((timeMs) => new Date(timeMs).toISOString()),
});

const TEXTS = ['"', '\\', '\\u', '\\u00', '0', '-', '1.', ',', ' ', '<a>', 'é', String(MARKS.sequence).slice(0, 9)];
const NAMES = ['id', 'time', 'sequence', 'sourceName', 'name', 'list', 'mark'];
const piece = fc.constantFrom(...TEXTS, ...NAMES.map((name) => `{{${name}}}`));

describe('a stencil', () => {
  for (const [engine, dot, emptyBlock] of [
    ['handlebars', '', '{{#if id}}{{/if}}'],
    ['go', '.', '{{if .id}}{{end}}'],
  ] as const) {
    it(`gives the bytes that the ${engine} engine would`, () => {
      let stencils = 0;
      const frames = fc.constantFrom(
        ['application/json', '["', '"]'],
        ['application/json', '[', ']'],
        ['text/xml', '', ''],
        ['text/plain', '', ''],
      );
      const property = fc.property(fc.array(piece, { maxLength: 5 }), frames, later, (pieces, frame, facts) => {
        const [contentType, open, close] = frame;
        const text = (open + pieces.join('') + close).replaceAll('{{', `{{${dot}`);
        const attempt = (template: string) => {
          try {
            const message = compileMessage(template, { engine, contentType, variables, trial: first });
            if (message.constructor.name === 'StencilMessage') stencils++;
            return message.render({ ...first, ...facts });
          } catch {
            return undefined;
          }
        };
        // A block that writes nothing keeps a template off the shortcut.
        expect(attempt(text)).to.equal(attempt(emptyBlock + text));
      });
      fc.assert(property, { seed: 1, numRuns: 2000 });
      expect(stencils).to.be.within(500, 2000);
    });
  }

  it("lets a user's variable win over a hole", () => {
    const message = compileMessage('{{id}} {{sequence}}', { variables: new Map([['id', 'mine']]), trial: first });
    expect(message.render({ ...first, sequence: 12 })).to.equal('mine 12');
  });
});
