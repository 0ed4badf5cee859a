import { expect } from 'chai';
import fc from 'fast-check';
import { TemplateError } from '../../src/template/core/errors.ts';
import { base64Message, parseMessage } from '../../src/template/message.ts';
import { bodyOf, messageOf, refusalOf, tick } from './messages.ts';

const JSON_TYPE = 'application/json';
const TEXT_TYPE = 'text/plain; charset=utf-8';
const tricky = 'say "hi" \\ & <go>\n';

describe('a message', () => {
  it('sees the built-in variables, and nothing else of the tick', () => {
    expect(bodyOf('{{sequence}} {{time}} {{id}} {{sourceName}} {{sourceNamespace}}')).to.equal(
      `7 ${tick.time} example hello demo`,
    );
    expect(bodyOf('{{keys .}}', { a: '' })).to.equal('[a id sequence sourceName sourceNamespace time]');
    expect(refusalOf(() => bodyOf('{{timeMs}}')).message).to.contain('"timeMs" is not defined');
  });

  it('prefers a variable to a built-in or a function of the same name', () => {
    expect(bodyOf('{{sequence}} {{uuid}} {{upper now}}', { sequence: 'a', uuid: 'b', now: 'c' })).to.equal('a b C');
    expect(bodyOf('{{.sequence}}', { sequence: '' })).to.equal('');
  });

  for (const [template, contentType] of [
    ['', TEXT_TYPE],
    ['{{sequence}}', TEXT_TYPE],
    ['"{{sequence}}"', TEXT_TYPE],
    ['[{{sequence}}] started', TEXT_TYPE],
    ['[{{sequence}}] "{{tricky}}"', TEXT_TYPE],
    ['{sequence: {{sequence}} }', TEXT_TYPE],
    ['{{.items}}', TEXT_TYPE],
    ['[{{tricky}}] "x"', TEXT_TYPE],
    ['[{{time}}] a, b', TEXT_TYPE],
    ['[[1],"{{tricky}}"]', JSON_TYPE],
    ['\ufeff{"n": {{sequence}} }', JSON_TYPE],
    ['[{{sequence}}]', JSON_TYPE],
    ['["{{tricky}}"]', JSON_TYPE],
    ['[1, "{{.tricky}}"]', JSON_TYPE],
    ['\n{\n  "n": {{sequence}}\n}\n', JSON_TYPE],
    ['{}', JSON_TYPE],
    ['{{toJson items}}', JSON_TYPE],
    ['{{payload}}', JSON_TYPE],
  ] as const) {
    it(`takes ${JSON.stringify(template)} for ${contentType}`, () => {
      expect(messageOf(template, { tricky, items: ['a', 'b'], payload: '{"a":1}' }).contentType).to.equal(contentType);
    });
  }

  it('refuses a typo in what opens like a JSON object', () => {
    expect(refusalOf(() => messageOf('{"n":{{sequence}},}')).message).to.contain('not valid JSON');
  });

  for (const template of ['[{"note":"{{v}}"},]', '["{{v}}",]', '[1, {{sequence}},]', '[\n [{"a":1}] [2]]', '[{},]']) {
    it(`refuses the typo in ${JSON.stringify(template)}, which opens like a JSON array`, () => {
      expect(refusalOf(() => messageOf(template, { v: tricky })).message).to.contain('not valid JSON');
    });
  }

  it('keeps its content type, and refuses a later body that is not JSON', () => {
    const message = messageOf('[{{#if (eq sequence 7)}}1{{else}}oops{{/if}}]');
    expect(refusalOf(() => message.render({ ...tick, sequence: 8 })).message).to.contain('not valid JSON');
    expect(message.render(tick)).to.equal('[1]');
  });

  it('delivers any text intact through JSON, wherever it is put', () => {
    const templates = [
      '{"k\\"":"{{v}}","after":"\\\\{{v}}","json":{{toJson v}},"nested":"{{toJson v}}"}',
      '{"k\\"":"{{.v}}","after":"\\{{.v}}","json":{{toJson .v}},"nested":"{{toJson .v}}"}',
    ];
    const text = fc.string({
      unit: fc.oneof(fc.constantFrom('"', '\\', '\n', '\0', 'n'), fc.string({ unit: 'binary', maxLength: 1 })),
    });
    fc.assert(
      fc.property(text, fc.constantFrom(...templates), (v, template) => {
        expect(JSON.parse(bodyOf(template, { v }))).to.deep.equal({
          'k"': v,
          after: `\\${v}`,
          json: v,
          nested: JSON.stringify(v),
        });
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('takes %q outside a JSON string for the string, and inside one for text', () => {
    const body = bodyOf('[{{printf "%q" .tricky}},"{{printf "%q" .tricky}}","{{.tricky}}"]', { tricky });
    expect(JSON.parse(body)).to.deep.equal([tricky, JSON.stringify(tricky), tricky]);
  });

  it('writes lists, maps and null as JSON outside a string', () => {
    const variables = { list: ['a'], map: { k: 1 }, none: null };
    for (const template of ['[{{list}},{{map}},{{none}}]', '[{{.list}},{{.map}},{{.none}}]']) {
      expect(bodyOf(template, variables, { contentType: JSON_TYPE })).to.equal('[["a"],{"k":1},null]');
    }
  });

  for (const [contentType, body] of [
    ['Application/CloudEvents+JSON; charset=UTF-8', '"\\"<"'],
    ['text/json', '"\\"<"'],
    ['application/atom+xml', '"&quot;&lt;"'],
    ['TEXT/HTML ;charset=utf-8', '"&quot;&lt;"'],
    ['text/plain; note=a+json', '""<"'],
  ] as const) {
    it(`escapes for ${contentType}`, () => expect(bodyOf('"{{v}}"', { v: '"<' }, { contentType })).to.equal(body));
  }

  it('escapes markup once, or not at all if told so', () => {
    const xml = (template: string) => bodyOf(template, { v: '<' }, { contentType: 'application/xml' });
    expect(xml('{{v}} {{html v}} {{{v}}} {{raw v}}')).to.equal('&lt; &lt; < <');
    expect(xml('{{.v}} {{html .v}} {{.v | html}} {{(html .v)}} {{raw .v}}')).to.equal('&lt; &lt; &lt; &lt; <');
  });
});

describe('a value', () => {
  const json = { contentType: JSON_TYPE };

  it('outside a JSON string is one JSON value, or part of a number', () => {
    for (const quantity of ['1, "paid": true', '1}', '"a":1,"b"', '"open', 'tea']) {
      for (const tag of ['{{quantity}}', '{{ .quantity }}']) {
        const { message } = refusalOf(() => bodyOf(`{"quantity": ${tag} }`, { quantity }));
        expect(message)
          .to.match(/^line 1, column \d+: /)
          .and.contain(`${tag} is ${JSON.stringify(quantity)}`);
      }
    }
    const variables = { whole: '-1', cents: '05', object: '\ufeff{"a": [1]}\n', nothing: '', flag: 'true' };
    expect(bodyOf('[{{whole}}.{{cents}},{{object}},{{nothing}}{{flag}}]', variables, json)).to.equal(
      '[-1.05,{"a": [1]}\n,true]',
    );
    expect(bodyOf('[{{{v}}}]', { v: '1,2' }, json)).to.equal('[1,2]');
  });

  it('never adds a key or an item to JSON', () => {
    const v = fc.string({
      unit: fc.constantFrom('1', ',', '"a"', ':', '"', '[', ']', '{', '}', ' ', '\\'),
      maxLength: 6,
    });
    fc.assert(
      fc.property(v, (v) => {
        let body;
        try {
          body = bodyOf('{"k":[0,{{v}}],"last":0}', { v });
        } catch (error) {
          expect(error).to.be.instanceOf(TemplateError);
          return;
        }
        expect(JSON.parse(body)).to.deep.equal({ k: [0, JSON.parse(v)], last: 0 });
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('stays one field of a form, and is not encoded twice', () => {
    const form = { contentType: 'application/x-www-form-urlencoded' };
    expect(bodyOf('note={{v}}&q={{urlquery v}}', { v: 'tea&paid=1' }, form)).to.equal(
      'note=tea%26paid%3D1&q=tea%26paid%3D1',
    );
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), (v) => {
        expect([...new URLSearchParams(bodyOf('a={{v}}&b=1', { v }, form))]).to.eql([
          ['a', v],
          ['b', '1'],
        ]);
      }),
      { seed: 1 },
    );
  });

  it('stays one field of CSV', () => {
    const csv = { contentType: 'text/csv' };
    expect(bodyOf('{{sequence}},"\\","{{v}}"', { v: 'a,"b"\n' }, csv)).to.equal('7,"\\","a,""b""\n"');
    expect(refusalOf(() => bodyOf('1,{{v}}', { v: 'a,b' }, csv)).message).to.contain('put the tag in double quotes');
  });

  it('stays on its line of JSON Lines', () => {
    const lines = { contentType: 'application/x-ndjson' };
    expect(bodyOf('"{{v}}"\n{{sequence}}\n', { v: 'a\n' }, lines)).to.equal('"a\\n"\n7\n');
    expect(refusalOf(() => bodyOf('1\n{{v}}', { v: '[\n]' }, lines)).message).to.contain('line 2 of the rendered body');
  });
});

describe('the bytes of a body', () => {
  const decoded = (text, contentType?) =>
    base64Message(parseMessage(text, undefined), { contentType, variables: new Map(), trial: tick }).render(tick);

  for (const template of [
    '{{{b64dec "CJYB/w=="}}}',
    '{"a":"{{b64dec "CJYB/w=="}}"}',
    '{{toJson (b64dec "/w==")}}',
    '{{slice "é" 0 1 | print}}',
  ]) {
    it(`are not replaced in ${template}`, () => {
      expect(refusalOf(() => bodyOf(template)).message).to.contain('messageEncoding');
    });
  }

  it('come from base64, whatever white space or padding it has', () => {
    for (const text of ['CJYB/w==', ' CJ\r\nYB\t/w=\n=\n', 'CJYB/w', '{{b64enc (b64dec "CJYB/w==")}}']) {
      expect(decoded(text).toString('hex')).to.equal('089601ff');
    }
    fc.assert(
      fc.property(fc.uint8Array(), (bytes) => decoded(Buffer.from(bytes).toString('base64')).equals(bytes)),
      { seed: 1 },
    );
  });

  for (const text of ['CJYB_w==', 'AA==AA==', 'AAAAA', 'AA=', 'hello, world']) {
    it(`do not come from ${text}`, () => expect(refusalOf(() => decoded(text)).message).to.contain('not base64'));
  }

  it('are JSON under a JSON type, also from base64', () => {
    expect(decoded('{{b64enc "[1]"}}', JSON_TYPE).toString()).to.equal('[1]');
    for (const text of ['{{b64enc "[1"}}', 'Iv8i']) {
      expect(refusalOf(() => decoded(text, JSON_TYPE)).message).to.contain('not valid JSON');
    }
  });

  it("start without the template's byte order mark", () => {
    expect(bodyOf('\ufeffHello {{sequence}}')).to.equal('Hello 7');
  });
});
