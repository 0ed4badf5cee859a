// One outbox on a real scheduler and virtual time. An event's id is its number.
import { expect } from 'chai';
import { NO_PROGRESS } from '../../../src/runtime/delivery/cursor.ts';
import { MAX_RANGES } from '../../../src/runtime/delivery/ranges.ts';
import { Scheduler } from '../../../src/runtime/delivery/scheduler.ts';
import { Sink } from '../../../src/runtime/delivery/sink.ts';
import { endpointAt } from '../../../src/runtime/http/endpoint.ts';
import { Problem } from '../../../src/runtime/schema/problem.ts';
import { range } from '../../support/sink.ts';
import { START_MS, VirtualClock } from '../../support/virtual-clock.ts';

const eventAt = (index: number) => ({ attributes: { id: String(index), source: 's', type: 't' }, body: '' });

/** The events from `cursor.next` up to `count` are due 10 ms apart, and each has a deadline 5 s later. */
function start(count: number, cursor = NO_PROGRESS, overrides = {}) {
  const clock = new VirtualClock();
  const answers: Record<string, (index: number) => number> = { sink: () => 202, dead: () => 202, new: () => 202 };
  const transport = ({ endpoint, event }, onAnswer) =>
    clock.after(1, () => onAnswer({ status: answers[new URL(endpoint.url).host]!(Number(event.attributes.id)) }));
  const dueAtMs = (index: number) => (index < count ? START_MS + 10 * (index - cursor.next) : Infinity);
  const series = { dueAtMs, deadlineMs: (index) => dueAtMs(index) + 5000, eventAt, placeholderAt: eventAt };
  const totals = { sent: 0, dead_lettered: 0, failed: 0, skipped: 0 };
  const [problems, causes]: [string[], Set<string>] = [[], new Set()];
  const listener = {
    onFirstAttempt() {},
    onFailure: ({ message }) => problems.push(message),
    onSettled({ outcome, from, to, cause }) {
      totals[outcome] += to - from;
      causes.add(cause);
    },
  };
  const sender = { namespace: 'team', maySend: () => true };
  const outbox = new Scheduler(clock).open(sender, { ...series, ...overrides }, listener, cursor);
  const at = (host: string) => endpointAt({ url: `http://${host}` }, 'team');
  const sendTo = (host: string) => outbox.resume({ sink: new Sink(transport, at(host), at('dead'), undefined) });
  sendTo('sink');
  return { clock, answers, outbox, totals, problems, causes, sendTo };
}

describe('an outbox', () => {
  it('names the address that failed, although the source has moved on to another', async () => {
    const { clock, answers, outbox, problems, sendTo } = start(1);
    answers.sink = () => 500;
    outbox.step(clock.nowMs());
    sendTo('new');
    await clock.run(1000);
    expect(problems).to.have.length(1);
    expect(problems[0]).to.include('http://sink: HTTP 500');
  });

  it('does not blame the deadline alone for a dead letter that did not render', async () => {
    const { clock, totals, causes } = start(1, NO_PROGRESS, { eventAt: () => Problem.at([], 'RenderFailed', 'no') });
    await clock.run(1000);
    expect(totals.dead_lettered).to.equal(1);
    expect([...causes].join()).to.include('did not render');
  });

  describe('with as many scattered dead letters as it has room for', () => {
    const WAITING = MAX_RANGES - 10;
    const END = 2 * WAITING;
    const refused = (from: number, to: number) => ({ from, to, attempts: 1, retryAtMs: 0, refusal: { status: 400 } });
    const scattered = range(WAITING).map((index) => refused(2 * index, 2 * index + 1));
    const rejectsOdd = (index: number) => (index % 2 ? 400 : 202);

    it('gives none up, and has new events wait until the dead-letter sink is back', async () => {
      const { clock, answers, outbox, totals } = start(END + 2000, { ...NO_PROGRESS, next: END, unsettled: scattered });
      Object.assign(answers, { sink: rejectsOdd, dead: () => 503 });
      await clock.run(10_000);
      expect(outbox.cursor.unsettled.length).to.be.below(MAX_RANGES + 200);
      answers.dead = () => 202;
      await clock.run(30_000);
      expect(totals).to.include({ failed: 0, skipped: 0 });
      expect(totals.sent).to.be.above(500);
      expect(totals.sent + totals.dead_lettered).to.equal(WAITING + 2000);
    });

    it('adds no more of them by retrying', async () => {
      const unsettled = [...scattered, { from: END, to: END + 2000, attempts: 1, retryAtMs: 0 }];
      const { clock, answers, outbox, totals } = start(END + 2000, { ...NO_PROGRESS, next: END + 2000, unsettled });
      Object.assign(answers, { sink: rejectsOdd, dead: () => 503 });
      await clock.run(10_000);
      expect(outbox.cursor.unsettled.length).to.be.below(MAX_RANGES + 200);
      answers.dead = () => 202;
      await clock.run(30_000);
      expect(totals).to.eql({ sent: 1000, dead_lettered: WAITING + 1000, failed: 0, skipped: 0 });
    });

    it('stops splitting a range of them that the dead-letter sink takes only in part', async () => {
      const count = END + 2000;
      const { clock, answers, outbox, totals } = start(count, {
        ...NO_PROGRESS,
        next: count,
        unsettled: [refused(0, count)],
      });
      answers.dead = (index) => (index % 2 ? 500 : 202);
      await clock.run(10_000);
      expect(outbox.cursor.unsettled.length).to.be.within(MAX_RANGES, MAX_RANGES + 200);
      answers.dead = () => 202;
      await clock.run(30_000);
      expect(totals).to.include({ dead_lettered: count, failed: 0 });
    });
  });
});
