// What a release stores must open in every later one. Never edit a value in the fixture: add a version beside it.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import fc from 'fast-check';
import { TimeZone } from '../../src/formats/time-zone.ts';
import { zoneEntries } from '../../src/formats/zone-rules.ts';
import {
  checkpointId,
  checkpointsThatFit,
  decodeCheckpoints,
  encodeCheckpoints,
  fairCheckpointBytes,
} from '../../src/runtime/sharding/checkpoint-format.ts';
import { BUCKET_COUNT, bucketIndexOf, shareOf } from '../../src/runtime/sharding/shares.ts';
import { eventId, idNamespaceOf } from '../../src/sample/event/id.ts';
import { withRecordedRules } from '../../src/sample/schedule/anchor-rules.ts';
import { earlierOffsetsOf } from '../../src/sample/schedule/earlier-offsets.ts';
import { Schedule } from '../../src/sample/schedule/schedule.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/sample/ticker/checkpoint.ts';
import { migrateCursors } from '../../src/sample/ticker/cursors-v1.ts';
import { cursorFromTotals, totalsOf } from '../../src/sample/ticker/progress.ts';
import { recordOffsets } from '../../src/schedule/recorded-offsets.ts';
import { range } from '../support/sink.ts';

const fixture = JSON.parse(readFileSync(new URL('stored-formats-v1.json', import.meta.url), 'utf8'));

const numbersIn = ({ unsettled }) => unsettled.flatMap(({ from, to }) => range(to - from, from));

describe('the stored formats, version 1', () => {
  it('put sources in the same buckets', () => {
    for (const [key, index] of Object.entries(fixture.buckets)) expect(bucketIndexOf(key)).to.equal(index);
  });

  it('give ticks the same ids', () => {
    for (const { uid, id, ...tick } of fixture.ids) expect(eventId(idNamespaceOf(uid), tick)).to.equal(id);
  });

  it('give anchors the same ticks', () => {
    for (const { anchor, ticks } of fixture.anchors) {
      const schedule = new Schedule(anchor);
      for (const [sequence, time] of Object.entries<string | null>(ticks)) {
        expect(schedule.timeMs(Number(sequence))).to.equal(time === null ? Infinity : Date.parse(time));
      }
    }
  });

  it('open the cursors of a Lease whole', () => {
    const opened = [...migrateCursors(fixture.cursors.annotation)].map(([id, bytes]) => {
      const { epoch, cursor } = decodeCheckpoint(bytes)!.position;
      return { id, epoch, ...cursor, unsettled: numbersIn(cursor) };
    });
    expect(opened).to.deep.equal(
      fixture.cursors.decoded.map(({ uid, ...rest }) => ({ id: checkpointId(uid), ...rest })),
    );
  });

  it('read the same cursor from progress, unless it is impossible', () => {
    const read = (progress) => cursorFromTotals(progress, 1000);
    const progress = { sent: 10, failed: 2, skipped: 3, unsettled: [14, 16] };
    expect(read(progress)).to.include({ next: 17, failed: 2, skipped: 3 });
    expect(numbersIn(read(progress))).to.deep.equal([14, 16]);
    expect(read({ ...progress, sent: 1e15 }).next).to.equal(0);
    expect(read({ ...progress, unsettled: [16, 14] }).next).to.equal(0);
  });
});

describe('anchors, versions 2 and 3', () => {
  const anchors = [2, 3].flatMap(
    (version) => JSON.parse(readFileSync(new URL(`stored-formats-v${version}.json`, import.meta.url), 'utf8')).anchors,
  );

  // If an update of the zone rules fails this, see src/sample/schedule/earlier-offsets.ts.
  it('keep their zone offsets if they were stored with no record of them', () => {
    const [fromMs, untilMs] = [Date.UTC(2026, 0), Date.UTC(2033, 0)];
    const names = [...zoneEntries().values()].map(({ name }) => name).sort();
    const records = names.map((name) => recordOffsets(earlierOffsetsOf(TimeZone.named(name)), fromMs, untilMs));
    expect(hash('sha256', records.join('\n')).slice(0, 16)).to.equal('8446a44c8afef9d7');
  });

  it('give the same ticks', () => {
    for (const { anchor, ticks } of anchors) {
      const schedule = new Schedule(anchor);
      for (const [sequence, time] of Object.entries<string>(ticks)) {
        expect(schedule.timeMs(Number(sequence)), time).to.equal(Date.parse(time));
      }
    }
  });

  it('are written only for ticks that an older version cannot hold', () => {
    for (const { anchor } of [...fixture.anchors, ...anchors]) {
      const { version, ...rest } = anchor;
      expect(withRecordedRules(rest, Date.parse(anchor.time)).version).to.equal(version);
    }
  });
});

describe('checkpoints in a Lease, version 2', () => {
  const state = fc.oneof(
    fc.record({ attempts: fc.nat(300), retryAtMs: fc.nat().map((seconds) => seconds * 1000) }),
    fc.record({ attempts: fc.nat(300), retryAtMs: fc.constant(0), refusal: fc.record({ status: fc.nat(599) }) }),
  );
  const cursor = fc
    .tuple(fc.nat(), fc.array(fc.tuple(fc.nat(5), fc.integer({ min: 1, max: 9 }), state), { maxLength: 40 }))
    .map(([start, rows]) => {
      let next = start;
      const unsettled = rows.map(([gap, length, rest]) => ({ from: (next += gap), to: (next += length), ...rest }));
      return { next, unsettled, failed: start >> 1, skipped: start >> 2 };
    });
  const checkpoint = fc.record({
    position: fc.record({ epoch: fc.maxSafeNat(), cursor, resumeMs: fc.constantFrom(undefined, Infinity, 0, 19e11) }),
    busyUntilMs: fc.constantFrom(0, 19e11),
    requests: fc.array(fc.tuple(fc.nat(), cursor), { maxLength: 2 }).map((entries) => new Map(entries)),
  });
  const lease = fc
    .array(fc.tuple(fc.uuid(), checkpoint), { maxLength: 4 })
    .map((rows) => new Map(rows.map(([uid, each]) => [checkpointId(uid), each])));
  const byId = ([a]: any, [b]: any) => a.localeCompare(b);
  const write = (all) => encodeCheckpoints(new Map([...all].map(([id, each]) => [id, encodeCheckpoint(each, 4096)])));
  const read = (text) =>
    new Map([...(decodeCheckpoints(text) ?? [])].map(([id, bytes]) => [id, decodeCheckpoint(bytes)]));

  it('keep the bytes that were released', () => {
    const unsettled = [
      { from: 4, to: 10, attempts: 6, retryAtMs: 0, refusal: { status: 503 } },
      { from: 12, to: 300, attempts: 2, retryAtMs: 1_893_492_060_000 },
    ];
    const position = {
      epoch: 1_893_492_000_000,
      resumeMs: 1_893_492_004_000,
      cursor: { next: 301, unsettled, failed: 1, skipped: 2 },
    };
    const requests = new Map([[0xdead_beef, { next: 1, unsettled: [], failed: 0, skipped: 0 }]]);
    const runs = [
      { time: '2030-01-01T10:00:03.000Z', outcome: 'dead_lettered', attempts: 6, code: 503, manual: 'backfill' },
      { time: '2030-01-01T10:00:02.000Z', outcome: 'skipped', attempts: 0 },
    ];
    const unreported = { runs, lastSuccessMs: 1_893_492_001_000 };
    const all = new Map([['0123456789ab', { position, busyUntilMs: 1_893_492_300_000, unreported, requests }]]);
    const annotation =
      '2:ASNFZ4mrSYCKrOeNN6KprOeNN60CAQICAaACBNzK8YYHAgYN9wPMzPGGBwLokaznjTe4oaznjTcBBvcDAtCZrOeNNwMAAADv/bb1DQEAAAA=';
    expect(write(all)).to.equal(annotation);
    expect(read(annotation)).to.deep.equal(all);
  });

  it('come back as they went in', () => {
    fc.assert(
      fc.property(lease, (all) => void expect([...read(write(all))].sort(byId)).to.deep.equal([...all].sort(byId))),
      { seed: 1, numRuns: 200 },
    );
  });

  it('are left out, never altered, when the text is cut short', () => {
    const property = fc.property(lease, fc.nat(600), (all, length) => {
      for (const [id, each] of read(write(all).slice(0, length))) expect(each).to.deep.equal(all.get(id));
    });
    fc.assert(property, { seed: 2, numRuns: 200 });
  });

  it('are not read from an unknown version', () => {
    expect([decodeCheckpoints('3:AAAAAAAAAA=='), migrateCursors('3:AAAAAAAAAAAA').size]).to.deep.equal([undefined, 0]);
  });

  it('shrink to their share of a Lease, and forget no unsettled tick', () => {
    const maxBytes = fairCheckpointBytes(2500);
    const property = fc.property(cursor, (exact) => {
      const position = { epoch: 19e11, resumeMs: 19e11, cursor: exact };
      const bytes = encodeCheckpoint({ position, busyUntilMs: 0, requests: new Map() }, maxBytes);
      expect(bytes.length).to.be.at.most(maxBytes);
      expect(numbersIn(decodeCheckpoint(bytes)!.position.cursor)).to.include.members(numbersIn(exact));
    });
    fc.assert(property, { seed: 3, numRuns: 200 });
  });

  it('always fit in an annotation', () => {
    const all = range(1000).map((index): any => [index.toString(16).padStart(12, '0'), Buffer.alloc(1024)]);
    expect(encodeCheckpoints(checkpointsThatFit(new Map(all))).length).to.be.within(200_000, 256 * 1024);
  });

  it('agree with the totals in the status', () => {
    const property = fc.property(cursor, (exact) => {
      const fromStatus = cursorFromTotals(totalsOf(exact), Infinity);
      expect({ ...fromStatus, unsettled: numbersIn(fromStatus) }).to.deep.equal({
        ...exact,
        unsettled: numbersIn(exact),
      });
    });
    fc.assert(property, { seed: 4, numRuns: 200 });
  });
});

describe('shares of the buckets', () => {
  it('add up, and differ by at most one', () => {
    for (const count of range(20, 1)) {
      const shares = range(count).map((rank) => shareOf(rank, count));
      expect(shares.reduce((a, b) => a + b)).to.equal(BUCKET_COUNT);
      expect(Math.max(...shares) - Math.min(...shares)).to.be.at.most(1);
    }
  });
});
