// The shipped PrometheusRule, run by the real promtool. Each case spoils some series of a healthy cluster, and names
// all the alerts that must then fire, each with the namespace by which an AlertmanagerConfig would route it.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { ROOT } from '../../hack/install.ts';
import { findPrometheus } from '../../hack/prometheus.ts';

const { spec } = parse(readFileSync(join(ROOT, 'config/monitoring/prometheus-rule.yaml'), 'utf8'));

const series = (name: string, labels: object) =>
  `${name}{${Object.entries(labels)
    .map(([label, value]) => `${label}="${value}"`)
    .join()}}`;
const replica = (name: string, labels = {}) =>
  series(name, { job: 'controller', instance: 'a', pod: 'a', namespace: 'system', ...labels });
const job = (name: string, labels = {}) =>
  replica(`sample_source_${name}`, { namespace: 'team', name: 'job', ...labels });
const failingSince = (labels = {}) => job('job_failing_since_timestamp_seconds', labels);
const givenUpAt = (labels = {}) => job('job_given_up_timestamp_seconds', labels);

const HELD = replica('sample_source_buckets_held');
const SKIPPED = replica('sample_source_events_total', { namespace: 'team', outcome: 'skipped' });
const NOT_READY = replica('sample_source_sources_not_ready');
const NOT_DELIVERING = replica('sample_source_sources_not_delivering');
const WITHIN_A_SECOND = replica('sample_source_lateness_seconds_bucket', { le: '1' });
const CPU = replica('process_cpu_seconds_total');
const ERRORS = replica('sample_source_reconciles_total', { result: 'error' });
const LABELLED_LOSSES = job('source_events_total', { outcome: 'dead_lettered' });
const NEXT_REPLICA = { instance: 'b', pod: 'b' };

/** One value a minute for an hour, from the time 0. `5+2x60` starts at 5 and adds 2 each minute, and `_` is no value. */
const HEALTHY = {
  [HELD]: '16x60',
  [replica('sample_source_events_total', { namespace: 'team', outcome: 'sent' })]: '0+600x60',
  [SKIPPED]: '0x60',
  [NOT_READY]: '0x60',
  [NOT_DELIVERING]: '0x60',
  [WITHIN_A_SECOND]: '0+600x60',
  [replica('sample_source_lateness_seconds_bucket', { le: '5' })]: '0+600x60',
  [replica('sample_source_lateness_seconds_bucket', { le: '+Inf' })]: '0+600x60',
  [CPU]: '0+20x60',
  'process_cpu_seconds_total{job="another",instance="b"}': '0+60x60',
  [ERRORS]: '0x60',
  [LABELLED_LOSSES]: '0x60',
};

const CASES: [string, Record<string, string>, string[]][] = [
  ['a healthy cluster', {}, []],
  ['a lost replica', { [HELD]: '16x50 8x9' }, ['BucketsUnheld system']],
  ['no replica at all', { [HELD]: '16x40 stale' }, ['BucketsUnheld system']],
  ['a controller that was never scraped', { [HELD]: '_' }, ['BucketsUnheld knative-samples']],
  [
    "a tenant's controller beside another",
    { [replica('sample_source_buckets_held', { namespace: 'shop' })]: '16x60' },
    [],
  ],
  [
    'the same, once it has gone',
    { [replica('sample_source_buckets_held', { namespace: 'shop' })]: '16x40 stale' },
    ['BucketsUnheld shop'],
  ],
  ['a handover', { [HELD]: '16x59 8' }, []],
  ['a skipped tick', { [SKIPPED]: '0x55 1x4' }, ['TicksDropped team']],
  ['a tick skipped before the first scrape', { [SKIPPED]: '_x56 1x4' }, ['TicksDropped team']],
  ['the same, on a replica that has gone', { [SKIPPED]: '_x56 1 stale' }, ['TicksDropped team']],
  ['a tick skipped after a long crash loop', { [SKIPPED]: '0x30 _x25 1x4' }, ['TicksDropped team']],
  ['the same, with more skipped before the crash', { [SKIPPED]: '5x30 _x25 1x4' }, ['TicksDropped team']],
  ['a long gap in scraping', { [SKIPPED]: '5x30 _x25 5x4' }, []],
  ['a restart', { [SKIPPED]: '5x55 0x4' }, []],
  ['a tick skipped long ago', { [SKIPPED]: '_x20 1x40' }, []],
  ['a broken source', { [NOT_READY]: '0x30 1x29' }, ['NotReady system']],
  ['a source that waits a few minutes for its sink', { [NOT_READY]: '0x55 1x4' }, []],
  ['a sink that has been down for 3 minutes', { [NOT_DELIVERING]: '0x57 1x2' }, ['NotDelivering system']],
  ['a sink that was down for a minute', { [NOT_DELIVERING]: '0x58 1x1' }, []],
  ['late ticks', { [WITHIN_A_SECOND]: '0+500x60' }, ['TicksLate system']],
  ['a busy replica', { [CPU]: '0+57x60' }, ['ReplicaOverloaded system']],
  ['failing reconciles', { [ERRORS]: '0+1x60' }, ['ReconcilesFailing system']],
  ['one failed reconcile', { [ERRORS]: '0x56 1x3' }, []],
  ['a job that has failed for 16 minutes', { [failingSince()]: '_x44 2640x16' }, ['RunMissed team job']],
  ['a job that has failed for 14 minutes', { [failingSince()]: '_x46 2760x14' }, []],
  ['a failing job that has just succeeded', { [failingSince()]: '60x59 0' }, []],
  ['a failing job that is between replicas', { [failingSince()]: '60x56 stale' }, ['RunMissed team job']],
  [
    'the same, on its next replica',
    { [failingSince()]: '60x50 stale', [failingSince(NEXT_REPLICA)]: '_x53 60x7' },
    ['RunMissed team job'],
  ],
  [
    'the same, once it has succeeded there',
    { [failingSince()]: '60x57 stale', [failingSince(NEXT_REPLICA)]: '_x59 60 0' },
    [],
  ],
  ['a failing job that was deleted', { [failingSince()]: '60x50 stale' }, []],
  ['a run that was given up an hour ago', { [failingSince()]: '1x60', [givenUpAt()]: '1x60' }, ['RunFailed team job']],
  ['the same, between replicas', { [givenUpAt()]: '1x56 stale' }, ['RunFailed team job']],
  ['the same, after the next success', { [givenUpAt()]: '1x59 0' }, []],
  ["a labelled source's dead letter", { [LABELLED_LOSSES]: '0x55 1x4' }, ['RunFailed team job']],
  [
    'jobs of one name, where honorLabels is overridden',
    Object.fromEntries(
      ['a', 'b'].map((each) => [givenUpAt({ namespace: 'system', exported_namespace: each }), '1x60']),
    ),
    ['RunFailed a job', 'RunFailed b job'],
  ],
];

describe('the alerts', () => {
  let promtool: string;
  let dir: string;
  before(async function () {
    this.timeout(600_000);
    ({ promtool } = await findPrometheus());
    dir = mkdtempSync(join(tmpdir(), 'alerts-'));
    writeFileSync(join(dir, 'rules.json'), JSON.stringify(spec));
  });
  after(() => rmSync(dir, { recursive: true }));

  function expectPass(...args: string[]) {
    const { status, stdout, stderr } = spawnSync(promtool, args, { cwd: dir, encoding: 'utf8' });
    expect(status, stdout + stderr).to.equal(0);
  }

  it('are valid, and each has a case here and a row in the manual', () => {
    expectPass('check', 'rules', 'rules.json');
    const names = spec.groups[0].rules.map(({ alert }) => alert);
    expect([
      ...new Set(CASES.flatMap(([, , firing]) => firing.map((alert) => `SampleSource${alert.split(' ')[0]}`))),
    ]).to.have.members(names);
    const manual = readFileSync(join(ROOT, 'docs/monitoring.md'), 'utf8');
    expect(manual.match(/(?<=^\| `)SampleSource\w+/gm)).to.have.members(names);
  });

  for (const [what, faults, firing] of CASES) {
    it(`${firing.length > 0 ? `fire ${firing.join()}` : 'stay quiet'} for ${what}`, () => {
      const check = {
        expr: 'count by (alertname, namespace, name) (ALERTS{alertstate="firing"})',
        eval_time: '60m',
        exp_samples: firing.map((alert) => {
          const [alertname, namespace, name] = `SampleSource${alert}`.split(' ');
          return { labels: series('', { alertname, namespace, ...(name && { name }) }), value: 1 };
        }),
      };
      const input = Object.entries({ ...HEALTHY, ...faults }).map(([name, values]) => ({ series: name, values }));
      const tests = [{ interval: '1m', input_series: input, promql_expr_test: [check] }];
      writeFileSync(join(dir, 'test.json'), JSON.stringify({ rule_files: ['rules.json'], tests }));
      expectPass('test', 'rules', 'test.json');
    });
  }
});
