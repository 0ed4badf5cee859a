import { expect } from 'chai';
import { scheduleInWords } from '../../src/cli/schedule-words.ts';
import { cli, documents, events, lines, source } from './program.ts';

describe('a schedule in words', () => {
  for (const [timing, words] of [
    [{ schedule: '0 9 * * 1-5', timezone: 'Asia/Tokyo' }, 'At 09:00, Monday through Friday (Asia/Tokyo)'],
    [{ schedule: '@daily\n0 18 LW * *' }, 'At 00:00, every day; and at 18:00, on the last weekday of the month (UTC)'],
    [{ schedule: '*/45 * * * *' }, 'At 0 and 45 minutes past the hour (UTC)'],
    [{ schedule: '0-59/45 * * * *' }, 'At 0 and 45 minutes past the hour (UTC)'],
    [{ schedule: '0 9 * * 1/2' }, 'At 09:00, only on Monday, Wednesday, Friday, and Sunday (UTC)'],
    [{ schedule: '0 9 1 */5 *' }, 'At 09:00, on day 1 of the month, only in January, June, and November (UTC)'],
    [{ schedule: '0 1/9 * * *' }, 'At 01:00, 10:00 and 19:00, every day (UTC)'],
    [
      { schedule: '0 9 1,LW * *' },
      'At 09:00, on day 1 of the month; and at 09:00, on the last weekday of the month (UTC)',
    ],
    [{ interval: '336h0m0s', timezone: 'CET' }, 'Every 14 days, at the same time of day (CET)'],
    [{ interval: '10s' }, undefined],
  ] as const) {
    it(`is ${words ? `"${words}"` : 'left out'} for ${JSON.stringify(timing)}`, () =>
      expect(scheduleInWords(timing)).to.equal(words));
  }
});

describe('a schedule that is valid and rarely meant', () => {
  const cases: [spec: object, warning: RegExp, times: string][] = [
    [
      { schedule: '* 20 4 * * *' },
      /spec.schedule: .* every second .* write "0 20 4 \* \* \*"$/,
      '16T04:20:00 16T04:20:01',
    ],
    [{ schedule: '* 4 * * *' }, /every minute .* write "0 4 \* \* \*"$/, '16T04:00:00 16T04:01:00'],
    [{ schedule: '0 6 1-7 * MON' }, /also on every weekday .* write "0 6 \* \* MON#1"$/, '18T06:00:00 25T06:00:00'],
    [{ schedule: '0 6 16 * MON' }, /give each field a line of its own$/, '16T06:00:00 18T06:00:00'],
    [{ schedule: '*/45 * * * *' }, /uneven gaps, .* write interval: 45m$/, '15T09:00:00 15T09:45:00'],
    [
      { schedule: '0 9 * * *', timezone: 'Etc/GMT+8' },
      /spec.timezone: .* inverted, so it is UTC-8; .* Etc\/GMT-8/,
      '15T17:00:00 16T17:00:00',
    ],
    [
      { schedule: 'TZ=asia/tokyo 0 9 * * *' },
      /spec.schedule: the API server refuses .* write Asia\/Tokyo$/,
      '16T00:00:00 17T00:00:00',
    ],
    [{ schedule: '* * 4 * * *' }, /every second .* write "0 0 4 \* \* \*"$/, '16T04:00:00 16T04:00:01'],
    [{ schedule: '*/45 9-17 * * *' }, /uneven gaps, .* with each hour$/, '15T09:00:00 15T09:45:00'],
    [{ schedule: '0 0-23/5 * * *' }, /uneven gaps, .* write interval: 5h$/, '15T10:00:00 15T15:00:00'],
  ];
  const input = documents(...cases.map(([spec], index) => source(`s${index}`, spec)));

  it('earns a warning from validate and render, and keeps its ticks', async () => {
    const [validated, rendered] = await Promise.all([
      cli(['validate', '-f', '-'], input),
      cli(['render', '-f', '-', '--at', '2030-03-15T09:00:00Z', '--count', '2', '-o', 'json'], input),
    ]);
    expect(validated.code).to.equal(0);
    const warnings = lines(validated.stderr);
    expect(warnings).to.have.length(cases.length);
    for (const [index, [, warning]] of cases.entries()) expect(warnings[index]).to.match(warning);
    const words = lines(validated.stdout).slice(0, -1);
    expect(words).to.include('default/s5: At 09:00, every day (Etc/GMT+8)');
    expect(lines(rendered.stderr)).to.have.members([...words, ...warnings]);
    const times = events(rendered.stdout).map(({ time }) => time.slice(8, 19));
    expect(times.join(' ')).to.equal(cases.map(([, , expected]) => expected).join(' '));
  });

  it('is not confused with the usual ones, which earn no warning', async () => {
    const usual = ['* * * * * *', '*/15 9-17/3 * * MON-FRI', '* 9-17 * * *', '0 0 */1 */3 5', '0 6 13 * *\n0 6 * * 5'];
    const input = documents(...usual.map((schedule, index) => source(`s${index}`, { schedule, timezone: 'utc' })));
    expect(await cli(['validate', '-f', '-'], input)).to.include({ code: 0, stderr: '' });
  });
});
