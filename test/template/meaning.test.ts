// Where Go or Sprig gives a result that the author almost surely did not mean, an event gets the meant one or an error.
import { expect } from 'chai';
import fc from 'fast-check';
import { TemplateError } from '../../src/template/core/errors.ts';
import { base64Message, parseMessage } from '../../src/template/message.ts';
import { compileTemplate } from '../../src/template/template.ts';
import { compileMessage, bodyOf, refusalOf, tick } from './messages.ts';

const DATA = {
  port: '8080',
  price: '19.99',
  stock: '100',
  minimum: '20',
  whole: 20,
  off: 'false',
  no: false,
  none: null,
  row: { 'Unit Price': '4.50', 7: 'seven' },
  items: ['a', 'b'],
  marks: '<no value> %!d(string=1) <nil>',
};

const render = (template: string, timezone = 'UTC') =>
  compileMessage(template, { contentType: 'text/plain', variables: new Map(Object.entries(DATA)), trial: tick }).render(
    { ...tick, timezone },
  );

function gives(cases: [template: string, output: string, timezone?: string][]) {
  for (const [template, output, timezone] of cases) {
    it(`gives ${output} for ${template}`, () => expect(render(template, timezone)).to.equal(output));
  }
}

function refuses(cases: [template: string, message: string, timezone?: string][]) {
  for (const [template, message, timezone] of cases) {
    it(`refuses ${template}`, () => expect(refusalOf(() => render(template, timezone)).message).to.contain(message));
  }
}

describe('formatting in an event', () => {
  gives([
    ['port {{printf "%d" .port}}', 'port 8080'],
    ['{{printf "%.2f %.1f %03d %x" .whole .price (floor 7.5) 255.0}}', '20.00 20.0 007 ff'],
    ['{{printf "%s %q %s %t" .whole .whole .no .off}}', '20 "20" false false'],
    ['{{printf "%d %x 100%%" (list "1" 2.0) "hi"}}', '[1 2] 6869 100%'],
    ['{{mulf 1000 1000}} {{toString 1234567.89}} {{print (ceil -0.5)}}', '1000000 1234567.89 0'],
    ['{{.marks}} {{printf "%s" .marks}}', `${DATA.marks} ${DATA.marks}`],
  ]);
  refuses([
    ['{{printf "%d" .price}}', '%d cannot format "19.99"; use %v or %.2f'],
    ['{{printf "%f" items}}', '%f cannot format "a"'],
    ['{{printf "%x" .port}}', 'convert it with int'],
    ['{{printf "%d %d" 1}}', 'no value is left for %d'],
    ['{{printf "%d" 1 2}}', 'more values than the format has verbs'],
    ['{{printf "100%"}}', 'write %%'],
    ['{{printf "%y" 1}}', '"%y" is not a verb'],
  ]);

  it('never writes what Go writes for a mistake', () => {
    const format = fc.string({
      unit: fc.constantFrom(...'%%%%vsqtdbocUxXefgpw.*#0 2'.split(''), '[1]', '[9]'),
      maxLength: 6,
    });
    const values = fc.array(fc.constantFrom(...Object.keys(DATA).filter((name) => name !== 'marks'), 'sequence'), {
      maxLength: 2,
    });
    let rendered = 0;
    fc.assert(
      fc.property(format, values, (text, names) => {
        try {
          const body = bodyOf(`{{printf "${text}" ${names.map((name) => `.${name}`).join(' ')}}}`, DATA, {
            contentType: 'text/plain',
          });
          expect(body).not.to.contain('%!');
          rendered++;
        } catch (error) {
          if (!(error instanceof TemplateError)) throw error;
        }
      }),
      { seed: 1, numRuns: 3000 },
    );
    expect(rendered).to.be.above(100);
  });
});

describe('comparing in an event', () => {
  gives([
    ['{{#if (gt stock minimum)}}enough{{else}}reorder{{/if}}', 'enough'],
    ['{{gt .whole 19.9}} {{eq .whole 20.0}} {{eq .port 8080}} {{lt .price 100}}', 'true true true true'],
    ['{{eq "007" "7"}} {{lt "09" "12" | print}} {{lt "7f" "80"}} {{gt .time "2026"}}', 'false true true true'],
    ['{{eq .time "2026-03-01T12:00:00Z"}} {{gt .time "2026-03-01T20:00:00+09:00"}}', 'true true'],
    ['{{eq .off false}} {{eq "False" .no}}', 'true true'],
    ['{{has .port (list 80 8080)}} {{without (list "1" "2") 1}}', 'true [2]'],
  ]);
  refuses([
    ['{{if gt .stock .minimum}}{{end}}', 'convert one with int or float64'],
    ['{{gt stock "1,200"}}', 'only one of them is a number'],
    ['{{gt stock ""}}', 'only one of them is a number'],
    ['{{gt "n/a" .whole}}', 'cannot compare "n/a" with 20'],
  ]);
});

describe('computing in an event', () => {
  gives([
    ['{{mulf .price 3}} {{mul (int .price) 3}} {{atoi .price}} {{add "20.00" 1.0}}', '59.97 57 19 21'],
    ['{{index .items "1"}} {{index .items (floor 0.5)}} {{index .row 7}}', 'b a seven'],
    ['{{lt "4d51187b-a0b9-5231-addb-fb18bdfce509" "8"}}', 'true'],
    ['{{"-" | regexReplaceAll "0" .port}}', '8-8-'],
  ]);
  refuses([
    ['{{mul price 3}}', 'mul: argument 1 must be a whole number, not "19.99"; use mulf'],
    ['{{max 1 2.5}}', 'use maxf'],
    ['{{add1 0.5}}', 'use addf'],
    ['{{mod 7.5 2}}', 'make it whole with round or int'],
    ['{{randInt 0.5 2}}', 'must be a whole number'],
    ['{{addDate 0 0 1.5 now}}', 'must be a whole number'],
    ['{{mul 4000000000 4000000000}}', 'does not fit in 64 bits'],
    ['{{#each whole}}x{{/each}}', 'write {{#each (until 20)}}'],
    ['{{regexReplaceAll "(a)" "a" "$1x"}}', '"$1x" names no group'],
    ['{{.port | regexReplaceAll "[^0-9]" "-"}}', 'write regexReplaceAll PATTERN TEXT NEW'],
    ['{{.port | mustRegexReplaceAllLiteral "0" ""}}', 'a piped value is the replacement'],
  ]);
});

describe('a missing key or a null in an event', () => {
  gives([
    ['{{index .row "x" | default "-"}}{{.none | default "-"}}{{hasKey .row "x"}}', '--false'],
    ['{{$x := index .row "x"}}{{if $x}}a{{else if or .none (not $x)}}b{{end}}{{range $x}}c{{end}}', 'b'],
    ['{{toJson .none}} {{toJson (default nil (index .row "x"))}}', 'null null'],
    ['[{{none}}]', '[]'],
  ]);

  it('is written as null in JSON, also where no content type says that the body is JSON', () => {
    const order = { note: null };
    const template = '{{$order := .order}}{"note":{{$order.note}},"order":{{$order}}}';
    expect(bodyOf(template, { order })).to.equal('{"note":null,"order":{"note":null}}');
    for (const asText of ['note: {{.order.note}}', '{"note":"{{.order.note}}"}']) {
      expect(() => bodyOf(asText, { order })).to.throw('null has no text');
    }
  });

  const misspelt = 'key "Unit price" is not defined; did you mean "Unit Price"?';
  const uses = [
    '$x',
    'toJson $x',
    'toJson (dict "a" $x)',
    'quote $x',
    'cat $x',
    'print $x',
    'add $x 1',
    '$x.a',
    'gt $x 1',
  ];
  refuses([
    ...uses.map((use): [string, string] => [`{{$x := index .row "Unit price"}}{{${use}}}`, misspelt]),
    ['{{index row "Unit price"}}', misspelt],
    ...['.none', 'toString .none', 'printf "%v" .none', 'html .none', 'quote .none', 'list .none'].map(
      (use): [string, string] => [`{{${use}}}`, 'give a fallback with default'],
    ),
  ]);
});

describe('a condition in an event', () => {
  gives([
    ['{{if eq .off true}}a{{else}}b{{end}} {{default "true" .off}} {{or "" .off}}', 'b false false'],
    ['{{default true .no}} {{toJson (merge (dict "a" false) (dict "a" true))}}', 'false {"a":false}'],
    ['{{or "0" "3"}}', '0'],
    ['{{or "0" "3" | print}}', '0'],
    ['{{#if "0" includeZero=true}}a{{/if}}{{#with "0"}}b{{/with}}{{#if (ne "0" 0)}}c{{/if}}', 'ab'],
  ]);
  refuses(
    ['{{#if "0"}}{{/if}}', '{{#unless "0"}}{{/unless}}', '{{if or "0" 1}}{{end}}', '{{ternary 1 2 "0"}}'].map(
      (template) => [template, 'the text "0" would count as true; compare it, as in (ne X 0)'],
    ),
  );
  refuses(
    [
      '{{#if off}}{{/if}}',
      '{{#unless "False"}}{{/unless}}',
      '{{^off}}{{/off}}',
      '{{#if (and off true)}}{{/if}}',
      '{{if .off}}{{end}}',
      '{{if "FALSE\\n"}}{{end}}',
      '{{with .off}}{{end}}',
      '{{if or .no .off}}{{end}}',
      '{{true | and .off}}',
      '{{not .off}}',
      '{{any .off}}',
      '{{ternary 1 2 .off}}',
    ].map((template) => [template, 'would count as true; give its variable "format: json"']),
  );
});

describe('a date in an event', () => {
  const STAMP = '"2006-01-02T15:04:05Z"';
  gives([
    [`{{date ${STAMP} now}}`, '2026-03-01T12:00:00Z'],
    [
      `{{dateInZone ${STAMP} now "Etc/UTC"}} {{now.UTC.Format ${STAMP}}}`,
      '2026-03-01T12:00:00Z 2026-03-01T12:00:00Z',
      'Asia/Tokyo',
    ],
    [
      '{{date "15:04:05+09:00" now}} {{date "15:04Z07:00 15:04 -0700" now}}',
      '21:00:00+09:00 21:00+09:00 21:00 +0900',
      'Asia/Tokyo',
    ],
    [`{{toDate ${STAMP} "2030-03-15T09:00:00Z" | unixEpoch}}`, '1899795600', 'Asia/Tokyo'],
    [
      '{{date "20060102150405 2006/01/02/2006-01-02 00:00 address" now}}',
      '20260301120000 2026/03/01/2026-03-01 00:00 address',
    ],
    [
      '{{date "2006-01-02" 1899795600}} {{addDate 0 0 47557 "1899-12-30" | date "2006-01-02"}}',
      '2030-03-15 2030-03-15',
    ],
    ['{{date "3:04 02 Jan" now}}, {{date "April 2006" now}}', '12:00 01 Mar, April 2026'],
    ['{{date "2006-01-02 at 9am" now}}', '2026-03-01 at 9am'],
    ['{{date "yyyy=2006/mm=01/dd=02/hh=15" now}}', 'yyyy=2026/mm=03/dd=01/hh=12'],
    ['{{date "2006/2006-01-02" now}} {{date "2006y1m2d Jan2 T3:04PM" now}}', '2026/2026-03-01 2026y3m1d Mar1 T12:00PM'],
  ]);
  refuses([
    ['{{date "YYYY-MM-DD" now}}', 'write "2006-01-02"'],
    ['{{date "%Y-%m-%dT%H:%M" now}}', 'write "2006-01-02T15:04"'],
    ['{{now.Format "yyyyMMdd HH:mm:ss"}}', 'write "20060102 15:04:05"'],
    ['{{toDate "DD.MM.YYYY" "15.03.2030"}}', 'write "02.01.2006"'],
    ['{{date "RFC3339" now}}', 'write "2006-01-02T15:04:05Z07:00"'],
    ['{{date "January 2, 2023" now}}', 'a layout shows how Mon Jan 2 15:04:05 MST 2006 is written'],
    ['{{date "Y-m-d" now}}', 'has no part of a time in it'],
    ['{{date "2006-01-02T23:59:59" now}}', 'a number that Go takes for other parts'],
    ['{{date "2006-01-01" now}}', 'has 01 twice in a row'],
    ['{{date "January 2nd, 2006" now}}', 'has "2nd", but Go has no ordinal, week or quarter'],
    ['{{date "3:04 AM" now}}', 'has AM, which is copied as text; write PM'],
    ['{{date "01/02/06 03:04" now}}', 'write 15 for the hour'],
    ['{{date "2006-01-02 15:01" now}}', 'has the month in the place of the minute'],
    ['{{date "2006-04-02" now}}', 'has the minute in the place of the month'],
    ['{{date "02-JAN-2006" now}}', 'write Jan or January'],
    ['{{date "February 2, 2006" now}}', 'write Jan or January'],
    ['{{date "15:04 GMT+1" now}}', 'write Z07:00'],
    ['{{date "2006-W01" now}}', 'has "W01"'],
    ['{{date "2006-Q1" now}}', 'has "Q1"'],
    ['{{date "report-v2-2006-01-02" now}}', 'write other text outside the layout'],
    ['{{date "2006-01-02 03:04" now}}', 'write 15 for the hour'],
    [`{{date ${STAMP} now}}`, 'write Z07:00 for its offset, or use dateInZone', 'Asia/Tokyo'],
    [`{{date ${STAMP} now}}`, 'has a bare Z', 'Europe/London'],
    ['{{date "Mon, 02 Jan 2006 15:04:05 GMT" now}}', 'has a bare GMT', 'Asia/Tokyo'],
    ['{{date "15:04:05+08:00" now}}', 'has a bare +08:00', 'Asia/Tokyo'],
    ['{{date "15:04:05+02:00" now}}', 'write Z07:00', 'Africa/Johannesburg'],
    ['{{date "2006-01-02" "47557"}}', 'toDate'],
    ['{{date "2006-01-02" 20300315}}', 'toDate'],
    ['{{date "2006-01-02" 1899795600000}}', 'milliseconds with div X 1000'],
    ['{{date "2006-01-02" "15.03.2030"}}', 'such as 2030-01-31T09:00:00Z'],
    ['{{toDate "02.01.2006" "3/15/30"}}', 'a good one is "31.01.2030"'],
  ]);
});

describe('the charset of an event', () => {
  const text = (charset: string, template: string) => () =>
    bodyOf(template, {}, { contentType: `text/plain; charset=${charset}` });
  const bytes = (charset: string, base64: string) => () =>
    base64Message(parseMessage(base64, undefined), {
      contentType: `text/plain;charset=${charset}`,
      variables: new Map(),
      trial: tick,
    }).render(tick);

  it('may be any in which its bytes are its text', () => {
    expect([text('iso-8859-1', 'cafe')(), text('"UTF-8"', 'café')()]).to.eql(['cafe', 'café']);
    expect(bytes('iso-8859-1', 'Y2Fm6Q==')().toString('latin1')).to.equal('café');
  });

  it('is refused if the receiver would read other text', () => {
    expect(text('iso-8859-1', 'café')).to.throw('messageEncoding');
    expect(text('utf-16', 'cafe')).to.throw('messageEncoding');
    const xml = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>';
    expect(() => bodyOf(xml, {}, { contentType: 'application/xml' })).to.throw('labelled "ISO-8859-1"');
    expect(bytes('utf-8', 'Y2Fm6Q==')).to.throw('bytes are not utf-8');
  });
});

describe('the library', () => {
  it("keeps Go's and Sprig's results", () => {
    const template =
      '{{printf "%d" .port}} {{index .row "x"}} {{mul .price 3}} {{if .off}}on{{end}} {{gt .stock .minimum}} ' +
      '{{date "YYYY" 0}} {{mulf 1000 1000}} {{default true .no}}';
    expect(compileTemplate(template).render(DATA)).to.equal('%!d(string=8080) <no value> 57 on false YYYY 1e+06 true');
  });
});
