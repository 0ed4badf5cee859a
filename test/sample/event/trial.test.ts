import { expect } from 'chai';
import { FULL_TRIAL } from '../../../src/sample/event/trial.ts';
import { sampleSourceKind } from '../../../src/sample/kind.ts';
import { compile, CREATED_MS, HOUR_MS, tickAt } from './makers.ts';

/** A source that reads a CSV file of prices, of which one is bad. */
function withPrices(count: number, badRow: number, spec: object, bad = 'n/a') {
  const rows = Array.from({ length: count }, (_, index) => `${index},${index + 1 === badRow ? bad : '4.50'}`);
  const data = new Map([['rows', `id,price\n\n${rows.join('\n')}`]]);
  return compile({ configMapRef: { name: 'a' }, variables: [{ name: 'rows', format: 'csv' }], ...spec }, data);
}

const IN_TURN = '{{$row := index .rows (mod .sequence (len .rows))}}';

describe("the controller's trial", () => {
  it('refuses a template that fails on one of the first 16 ticks, and names the tick and the row', () => {
    const spec = { messageTemplate: `${IN_TURN}{{mulf $row.price 2}}` };
    expect(() => withPrices(20, 16, spec)).to.throw(
      /^spec.messageTemplate: event 15 did not render: .* not "n\/a" \(while on row 16 of "rows", line 18\)$/,
    );
    expect(withPrices(20, 17, spec).make(tickAt(0)).body).to.equal('9');
  });

  it('tries no tick that the source will not have', () => {
    const messageTemplate = '{{index (list "a" "b") .sequence}}';
    expect(() => compile({ messageTemplate })).to.throw('event 2 did not render');
    compile({ messageTemplate, count: 2 }).tryTicks(FULL_TRIAL);
    compile({ messageTemplate, interval: '1h', endAt: '2030-01-01T01:30:00Z' }).tryTicks(FULL_TRIAL);
  });

  it('tries only times that the schedule has', () => {
    const messageTemplate = '{{index (dict "Mon 09" "standup" "Fri 09" "review") (date "Mon 15" now)}}';
    compile({ messageTemplate, schedule: '0 9 * * 1,5', timezone: 'Asia/Tokyo' }).tryTicks(FULL_TRIAL);
    compile({ messageTemplate, interval: '168h', startAt: '2029-12-03T09:00:00Z' }).tryTicks(FULL_TRIAL);
    expect(() => compile({ messageTemplate, schedule: '0 9 * * 1-5' })).to.throw('key "Tue 09" is not defined');
  });

  it('searches the schedule once for a tick, however often a template asks', () => {
    let searches = 0;
    const maker = compile({ messageTemplate: '{{range 100}}{{$.previousTime}}{{end}}' });
    maker.make(tickAt(1, { previousMs: () => searches++ }));
    expect(searches).to.equal(1);
  });

  it('refuses more templates in extensions than it can parse quickly', () => {
    const specWith = (text: string) => ({ eventExtensions: { a: text, b: text, c: text, d: text, e: text } });
    expect(() => compile(specWith('{{""}}'.repeat(600)))).to.throw(
      'spec.eventExtensions: its templates have over 16384',
    );
    expect(compile(specWith('x'.repeat(4096))).make(tickAt(0)).attributes.e).to.have.length(4096);
  });
});

describe('the trial of a source that is a year old', () => {
  const NOW_MS = CREATED_MS + 365 * 24 * HOUR_MS;
  const RAN = { progress: { sent: 365, failed: 0, skipped: 0 } };
  const ACCEPTED = { conditions: [{ type: 'TemplateReady', status: 'True' }] };
  const DAILY = { schedule: '0 9 * * *', messageTemplate: '{"rate":{{index . (date "2006-01-02" now)}}}' };
  const january = (...days: number[]) =>
    Object.fromEntries(days.map((day) => [`2031-01-${day < 10 ? 0 : ''}${day}`, '1']));
  const prepare = (spec: object, data: object, status: object): any => {
    const { source } = compile({ ...spec, messageTemplate: undefined });
    return sampleSourceKind.prepare(
      { ...source, spec: { ...source.spec, ...spec } },
      { data } as any,
      { metadata: { generation: 1 }, status: { observedGeneration: 1, ...status } } as any,
      NOW_MS,
    );
  };

  it('lets it run on a calendar that has dropped its first dates, however few dates that holds', () => {
    for (const status of [RAN, ACCEPTED]) {
      expect(prepare(DAILY, january(1), status).status.contentType).to.equal('application/json');
      expect(prepare({ ...DAILY, schedule: '* * * * * *' }, january(3), status).status.contentType).to.equal(
        'application/json',
      );
    }
  });

  it('lets it run on variables that are named after its next ticks', () => {
    expect(prepare({ messageTemplate: '{{index . (toString .sequence)}}' }, { 366: 'a' }, RAN)).to.have.property(
      'make',
    );
  });

  it('stops it if no tick renders, and names the next', () => {
    expect(prepare(DAILY, {}, RAN).message).to.match(/event 365 did not render: .*"2031-01-01"/);
  });

  it('tries its coming ticks after an edit, and again until they pass', () => {
    const REFUSED = { conditions: [{ type: 'TemplateReady', status: 'False', reason: 'InvalidTemplate' }] };
    for (const status of [{ observedGeneration: 0 }, REFUSED]) {
      expect(prepare(DAILY, january(1, 2), { ...RAN, ...status }).message).to.match(/event 367 .*"2031-01-03"/);
      expect(prepare({ ...DAILY, count: 367 }, january(1, 2), { ...RAN, ...status })).to.have.property('make');
    }
  });

  it('tries every tick that it still owes, if it was never accepted', () => {
    const days = Array.from({ length: 16 }, (_, index) => index + 1);
    expect(prepare(DAILY, january(...days), {})).to.have.property('make');
    expect(prepare(DAILY, january(1, 2), {}).message).to.include('"2031-01-03"');
  });
});

describe('the full trial', () => {
  for (const messageTemplate of [
    `${IN_TURN}{{mulf $row.price 2}}`,
    '{{$row := index .rows (mod (div .sequence 3) (len .rows))}}{{$_ := set $row "a" 1}}{{mulf (get $row "price") 2}}',
    '{{mulf (index .rows (mod (div .sequence 1000) (len .rows)) "price") 2}}',
    '{{#with (lookup rows (mod sequence rows.length))}}{{mulf price 2}}{{/with}}',
  ]) {
    it(`reaches the last row in ${messageTemplate}`, () => {
      expect(() => withPrices(300, 300, { messageTemplate }).tryTicks(FULL_TRIAL)).to.throw('row 300 of "rows"');
      expect(withPrices(300, 0, { messageTemplate }).tryTicks(FULL_TRIAL)).to.equal(undefined);
    });
  }

  it('skips no row that a template takes seldom', () => {
    const messageTemplate = '{{mulf (index .rows (mod (div .sequence 100) (len .rows)) "price") 2}}';
    for (let row = 2; row <= 20; row++) {
      expect(() => withPrices(20, row, { messageTemplate }).tryTicks(FULL_TRIAL)).to.throw(`row ${row} of "rows"`);
    }
  });

  it('ends although a list has items that are never taken, and asks no calendar for distant dates', () => {
    const row = '{{index .rows 0 "price"}}';
    for (const messageTemplate of [row, `${row}{{if gt now.YearDay 90}}{{fail "no such date"}}{{end}}`]) {
      for (const timing of [{ interval: '1ms' }, { schedule: '0 9 * * *' }, { schedule: '* * * * * *' }]) {
        expect(withPrices(20, 0, { messageTemplate, ...timing }).tryTicks(FULL_TRIAL)).to.equal(undefined);
      }
    }
  });

  it('says how far it got if its steps run out', () => {
    const maker = withPrices(300, 0, { messageTemplate: `${IN_TURN}{{$row.price}}` });
    expect(maker.tryTicks({ ...FULL_TRIAL, steps: 50_000 })).to.be.within(50, 100);
  });
});

describe('an error in a CSV value', () => {
  it('names the row whose value made a list invalid JSON, and not the last', () => {
    const messageTemplate = '[{{range .rows}}{"price":{{.price}}},{{end}}{}]';
    for (const bad of ['', '007', 'n/a'])
      expect(() => withPrices(9, 4, { messageTemplate }, bad)).to.throw('row 4 of "rows"');
  });

  it('names the row in an attribute too', () => {
    expect(() => withPrices(9, 2, { eventType: `${IN_TURN}{{$row.price}}` }, '')).to.throw(
      'renders nothing (while on row 2',
    );
  });
});
