// What reconciling does, as a table. A row gives the world before, perhaps a change to it, and the world after.
// The real controller runs against a model of the API server on a virtual clock. To add a case, copy the nearest row.
import { expect } from 'chai';
import { World } from '../../simulation/world.ts';
import { checkStatusInvariants } from '../../support/status-invariants.ts';

interface Row {
  name: string;
  /** The source's spec, and the data of the ConfigMap `words` if it exists. The sink has a default. */
  before: { spec: object; configMap?: Record<string, string> };
  /** Happens once the controller has dealt with the world before. */
  change?: (world: World) => void | Promise<void>;
  after: {
    /** `status.status`. Leave it out if the source no longer exists. */
    status?: string;
    /** By type: True, Unknown, or the reason why it is False. Those that are left out can be anything. */
    conditions?: Record<string, string>;
    sinkUri?: string;
    /** Whether events arrive at the sink in the end. */
    sends: boolean;
    /** The reasons of all Warning Events. Default: none. */
    warnings?: string[];
  };
}

const EVERY_SECOND = { interval: '1s' };
const FROM_CONFIG_MAP = { ...EVERY_SECOND, configMapRef: { name: 'words' }, messageTemplate: 'Hello {{who}}' };

const ROWS: Row[] = [
  {
    name: 'starts a new source',
    before: { spec: EVERY_SECOND },
    after: { status: 'Running', conditions: { Ready: 'True' }, sinkUri: 'http://sink.test/a', sends: true },
  },
  {
    name: 'makes a daily source Ready long before it sends',
    before: { spec: { schedule: '0 3 * * *' } },
    after: { status: 'Running', conditions: { Ready: 'True', Delivering: 'Unknown' }, sends: false },
  },
  {
    name: 'goes no further than an invalid spec',
    before: { spec: { interval: 'often' } },
    after: {
      status: 'Pending',
      conditions: { Ready: 'InvalidSpec', SinkProvided: 'Unknown' },
      sends: false,
      warnings: ['InvalidSpec'],
    },
  },
  {
    name: 'waits for a sink that does not exist',
    before: { spec: { ...EVERY_SECOND, sink: { ref: { apiVersion: 'example.com/v1', kind: 'Sink', name: 'later' } } } },
    after: {
      status: 'Pending',
      conditions: { SinkProvided: 'SinkNotFound', TemplateReady: 'True' },
      sends: false,
      warnings: ['SinkNotFound'],
    },
  },
  {
    name: 'starts a source when its ConfigMap appears',
    before: { spec: FROM_CONFIG_MAP },
    change: (world) => world.createConfigMap('words', 'team', { who: 'World' }),
    after: { status: 'Running', conditions: { TemplateReady: 'True' }, sends: true, warnings: ['ConfigMapNotFound'] },
  },
  {
    name: 'stops a source when an edit breaks its template',
    before: { spec: FROM_CONFIG_MAP, configMap: { who: 'World' } },
    change: (world) => world.edit('a', { messageTemplate: 'Hello {{whom}}' }),
    after: { status: 'Pending', conditions: { Ready: 'InvalidTemplate' }, sends: false, warnings: ['InvalidTemplate'] },
  },
  {
    name: 'keeps a source running whose template no longer suits its first ticks',
    before: { spec: EVERY_SECOND },
    change: async (world) => {
      await world.clock.run(30_000);
      world.edit('a', { messageTemplate: '{{if lt .sequence 2}}{{fail "long past"}}{{end}}' });
    },
    after: { status: 'Running', conditions: { Ready: 'True' }, sends: true },
  },
  {
    name: 'stops a source at an edit that would fail one of its coming ticks',
    before: { spec: EVERY_SECOND },
    change: (world) => world.edit('a', { messageTemplate: '{{if eq (mod .sequence 10) 9}}{{fail "bad row"}}{{end}}' }),
    after: { status: 'Pending', conditions: { Ready: 'InvalidTemplate' }, sends: false, warnings: ['InvalidTemplate'] },
  },
  {
    name: 'follows an edit of the sink',
    before: { spec: EVERY_SECOND },
    change: (world) => world.edit('a', { sink: { uri: 'http://other.test/a' } }),
    after: { status: 'Running', sinkUri: 'http://other.test/a', sends: true },
  },
  {
    name: 'stays Ready while the sink fails, and says that it does',
    before: { spec: EVERY_SECOND },
    change: (world) => (world.respond = () => 503),
    after: {
      status: 'Running',
      conditions: { Ready: 'True', Delivering: 'SendFailed' },
      sends: false,
      warnings: ['SendFailed'],
    },
  },
  {
    name: 'suspends a source',
    before: { spec: EVERY_SECOND },
    change: (world) => world.edit('a', { suspend: true }),
    after: { status: 'Suspended', conditions: { Ready: 'True' }, sends: false },
  },
  {
    name: 'completes a source whose ticks are all sent',
    before: { spec: { ...EVERY_SECOND, count: 2 } },
    after: { status: 'Completed', conditions: { Completed: 'True' }, sends: false },
  },
  {
    name: 'writes a status again that someone has wiped',
    before: { spec: EVERY_SECOND },
    change: (world) => world.wipeStatus('a'),
    after: { status: 'Running', conditions: { Ready: 'True' }, sends: true },
  },
  {
    name: 'stops a source that is deleted',
    before: { spec: EVERY_SECOND },
    change: (world) => world.delete('a'),
    after: { sends: false },
  },
];

const SETTLE_MS = 5000;

describe('reconcile', () => {
  for (const { name, before, change, after } of ROWS) {
    it(name, async () => {
      const world = new World(1);
      if (before.configMap) world.createConfigMap('words', 'team', before.configMap);
      world.create('a', before.spec, 'team');
      world.startReplica();
      await world.clock.run(SETTLE_MS);
      await change?.(world);
      await world.clock.run(SETTLE_MS);
      const earlierAttempts = world.attempts.length;
      await world.clock.run(SETTLE_MS);

      const source = world.source('a');
      if (source) checkStatusInvariants(source);
      const { status, conditions = [], sinkUri } = source?.status ?? {};
      const states = conditions.map((each) => [each.type, each.status === 'False' ? each.reason : each.status]);
      const warnings = world.api.events.filter(({ type }) => type === 'Warning').map(({ reason }) => reason);

      expect(status).to.equal(after.status);
      expect(Object.fromEntries(states)).to.include(after.conditions ?? {});
      if (after.sinkUri) expect(sinkUri).to.equal(after.sinkUri);
      expect(world.attempts.slice(earlierAttempts).some(({ accepted }) => accepted)).to.equal(after.sends);
      expect([...new Set(warnings)]).to.deep.equal(after.warnings ?? []);
    });
  }
});
