// The kit's examples as their authors would ship them: built from the packed tarball, far from the checkout, and
// installed beside SampleSource on a real API server.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { parse, parseAllDocuments } from 'yaml';
import { ROOT } from '../../hack/install.ts';
import { buildRelease } from '../../hack/released.ts';
import { installOf } from '../../src/kit/kind.ts';
import { statusSchema } from '../../src/kit/status.ts';
import { crdYaml } from '../../src/runtime/install/crd.ts';
import { definition, EXPRESSIBLE, SINK } from '../kit/definitions.ts';
import { Replica, serviceRef, useCluster } from '../support/cluster.ts';
import { replayDockerfile } from '../support/dockerfile.ts';
import { lock } from '../support/registry.ts';
import { useScratch } from '../support/scratch.ts';
import { range, useSinks } from '../support/sink.ts';
import { readPage } from '../support/tutorial.ts';
import { useValkey } from '../support/valkey.ts';
import { until } from '../support/wait.ts';

const API_VERSION = 'feeds.example.com/v1alpha1';
const ACCOUNT = 'system:serviceaccount:feed-source-system:feed-source-controller';
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];

describe('a source made with the kit', function () {
  this.timeout(240_000);
  const scratch = useScratch();
  let building: Promise<[string, string]>;
  // The build goes on while the control plane starts.
  before(() => void (building = buildExamples()).catch(() => {}));
  const cluster = useCluster();
  const startServer = useSinks();
  const valkey = useValkey();
  let app: string;
  let redisApp: string;
  let manifests: string;

  /** Resolves with the working folder of the feed's image, and the folder of the Redis example. */
  async function buildExamples(): Promise<[string, string]> {
    const copy = scratch.copyInstalledProject('packed');
    await scratch.run('npm pack', copy);
    const [feed, redis] = ['feed-source', 'redis-source'].map((name) => {
      const project = join(scratch.dir, name);
      cpSync(join(copy, 'examples', name), project, { recursive: true });
      cpSync(join(copy, `${lock.name}-${lock.version}.tgz`), join(project, 'sample-source.tgz'));
      // The lock file offers our versions, since newer ones are not in npm's cache. npm drops the unused.
      const packages = { ...lock.packages, '': {} };
      writeFileSync(join(project, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages }));
      return project;
    });
    return Promise.all([buildImage(feed!), scratch.run('npm install && npm run build', redis!).then(() => redis!)]);
  }

  async function buildImage(project: string) {
    await scratch.run('npm install --package-lock-only', project);
    const { root, workdir, entrypoint, user } = await replayDockerfile(scratch, project);
    expect([entrypoint, user]).to.eql([['node', `${workdir}/dist/main.js`], '1000:1000']);
    return join(root, workdir);
  }

  before(async () => {
    [app, redisApp] = await building;
    manifests = await scratch.run('node dist/main.js manifests --image registry.example/feed:1.0', app);
    await install(manifests);
  });

  async function install(input: string) {
    await cluster.plane.kubectl(['apply', '--warnings-as-errors', '-f', '-'], { input });
    await cluster.plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  }

  function compile(file: string) {
    const options = '--strict --skipLibCheck --module nodenext --target es2023 --types node';
    const env = { MODULES: join(ROOT, 'node_modules') };
    return scratch.run(`"$MODULES/.bin/tsc" ${options} --typeRoots "$MODULES/@types" ${file}`, app, env);
  }

  /** Under the account that its install gives it. */
  async function startController(program: string, component: string, ...flags: string[]) {
    const kubeconfig = await cluster.plane.kubeconfigFor(`${component}-system`, `${component}-controller`);
    const args = ['controller', '--kubeconfig', kubeconfig, '--metrics-address', '127.0.0.1:0', ...flags];
    cluster.replicas.push(new Replica(cluster.plane.dir, args, {}, program));
    return cluster.replicas.at(-1)!;
  }

  it('takes at most 100 lines of source, in each example', () => {
    for (const folder of ['feed-source', 'redis-source'].map((name) => join(ROOT, 'examples', name, 'src'))) {
      const texts = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
      expect(texts.join('').split('\n'), folder).to.have.length.at.most(100);
    }
  });

  it("compiles as docs/kit.md shows it, with the tarball's types", async () => {
    const [example] = readPage('kit.md').blocks;
    const rest = `declare function rowsAfter(id: number, url: string, password: string, signal: AbortSignal): AsyncIterable<{ id: number }>;
      import { CloudEvent } from 'cloudevents';
      defineSource({
        group: '', version: '', kind: '', eventTypes: [],
        spec: z.object({ n: z.int().default(1) }),
        checkpoint: z.string(),
        status: z.object({ lag: z.int() }),
        initialCheckpoint: async ({ uid }) => uid,
        async run({ spec, checkpoint, send, save, setStatus }) {
          setStatus({ lag: 1 });
          // @ts-expect-error
          setStatus({ lag: '1' });
          const typed: [number, boolean | undefined, string | undefined] = [spec.n, spec.suspend, checkpoint];
          await send(new CloudEvent({ type: 'a', source: 'b', data: typed }));
          // @ts-expect-error
          save(1);
          // @ts-expect-error
          spec.url;
          // @ts-expect-error
          await send({ type: 'a' });
        },
      });`;
    writeFileSync(join(app, 'check.ts'), example!.text + rest);
    await compile('check.ts');
  });

  it('has an install that Knative finds, with no right to read ConfigMaps or Secrets', async () => {
    const objects = parseAllDocuments(manifests).map((document) => document.toJS());
    const ofKind = (kind: string) => objects.filter((object) => object.kind === kind);
    const { labels, annotations } = ofKind('CustomResourceDefinition')[0].metadata;
    expect(labels).to.include({ 'duck.knative.dev/source': 'true' });
    expect(annotations['registry.knative.dev/eventTypes']).to.equal('[{"type":"com.example.feed.item"}]');
    expect(ofKind('ServiceAccount')).to.have.length(1);
    const images = ofKind('Deployment').map(({ spec }) => spec.template.spec.containers[0].image);
    expect(images).to.eql(['registry.example/feed:1.0']);

    // kubectl fails when its answer is no.
    const may = (verb: string, resource: string) =>
      cluster.kubectl(['auth', 'can-i', verb, resource, '--as', ACCOUNT]).then(
        () => true,
        () => false,
      );
    await until(() => may('list', 'feedsources'));
    for (const resource of ['configmaps', 'secrets', 'samplesources', 'leases']) {
      expect(await may('list', resource), resource).to.equal(false);
    }
    expect(await may('patch', 'feedsources'), 'a kind with no finalize').to.equal(false);
  });

  it("can be given Knative's trust bundles as docs/kit.md says", async () => {
    await cluster.call('POST', '/api/v1/namespaces', { metadata: { name: 'knative-eventing' } });
    const { text } = readPage('kit.md').blocks.find(({ language }) => language === 'sh')!;
    for (const line of text.replaceAll('\\\n', '').trim().split('\n'))
      await cluster.plane.kubectl(line.split(/ +/).slice(1));
    const question = ['auth', 'can-i', 'watch', 'configmaps', '--namespace', 'knative-eventing', '--as', ACCOUNT];
    expect(await cluster.plane.kubectl(question)).to.match(/^yes/);
    // The tests below are to run without it.
    await cluster.plane.kubectl(['delete', 'rolebinding', 'feed-source-trust', '--namespace', 'knative-eventing']);
  });

  it('gets the same defaults and verdicts from the API server as from zod', async () => {
    const input = crdYaml(installOf(definition({ spec: EXPRESSIBLE.spec }), 'unused'));
    await cluster.plane.kubectl(['apply', '--warnings-as-errors', '-f', '-'], { input });
    await cluster.plane.kubectl(['wait', '--for=condition=Established', '-f', '-'], { input });
    const create = (spec: object) =>
      cluster.plane.request('POST', '/apis/tests.example.com/v1/namespaces/default/testsources?dryRun=All', {
        apiVersion: 'tests.example.com/v1',
        kind: 'TestSource',
        metadata: { name: 'a' },
        spec: { sink: SINK, ...spec },
      });
    const { body } = await create(EXPRESSIBLE.valid);
    expect(body.spec, body.message).to.deep.equal({ ...EXPRESSIBLE.defaults, ...EXPRESSIBLE.valid, sink: SINK });
    for (const [spec, fault] of EXPRESSIBLE.invalid) {
      const { status, body: refusal } = await create(spec);
      expect([status, refusal.message.includes(fault.split(':')[0])], refusal.message).to.eql([422, true]);
    }
  });

  it('that was written for release 0.2.0 compiles and runs unchanged, from the checkpoint that it stored', async () => {
    const release = await buildRelease();
    cpSync(join(release, 'examples/feed-source/src/main.ts'), join(app, 'released.ts'));
    await compile('released.ts');
    const code = readFileSync(join(app, 'released.js'), 'utf8');
    const oldKit = pathToFileURL(join(release, 'dist/kit.js')).href;
    writeFileSync(join(app, 'on-old-kit.js'), code.replace('sample-source/kit', oldKit));

    let newestItem = 0;
    const feed = await startServer(({ path }, response) => {
      const after = Number(path.split('after=')[1]);
      response.end(JSON.stringify(range(newestItem - after, after + 1).map((id) => ({ id }))));
    });
    const sink = await startServer();
    const spec = { url: feed.url, pollSeconds: 0.1, sink: { uri: sink.url } };
    // An upgrade, and a rollback.
    for (const program of ['on-old-kit.js', 'released.js', 'on-old-kit.js']) {
      await install(await scratch.run(`node ${program} manifests`, app));
      await cluster.apply({ apiVersion: API_VERSION, kind: 'FeedSource', metadata: { name: 'old' }, spec });
      const replica = await startController(join(app, program), 'feed-source');
      newestItem += 5;
      await until(() => sink.accepted().at(-1)?.id === String(newestItem));
      await replica.stop();
    }
    expect(sink.accepted().map(({ id }) => Number(id))).to.eql(range(15, 1));
    await cluster.kubectl(['delete', 'feedsource', 'old']);
    await install(manifests);
  });

  it('gets a new version by listing the old one, and otherwise says why it cannot start', async () => {
    const write = (versions: string) => {
      const program = `import { defineSource, main, z } from 'sample-source/kit';
        await main(defineSource({ group: 'versions.example.com', ${versions}, kind: 'OnceSource', spec: z.object({}),
          eventTypes: ['once'], run: ({ name, send }) => send({ id: name, type: 'once' }) }));`;
      writeFileSync(join(app, 'once.js'), program);
      return scratch.run('node once.js manifests', app);
    };
    const sink = await startServer();
    const sourceIn = (version: string, name: string) => ({
      apiVersion: `versions.example.com/${version}`,
      kind: 'OnceSource',
      metadata: { name },
      spec: { sink: { uri: sink.url } },
    });
    await install(await write("version: 'v1alpha1'"));
    await cluster.apply(sourceIn('v1alpha1', 'stored'));

    expect(await install(await write("version: 'v1'")).catch(String)).to.include('storedVersions');
    const replica = await startController(join(app, 'once.js'), 'once-source');
    await until(async () => expect((await replica.get('/readyz')).text).to.include('previousVersions'));
    await until(() => expect(replica.log).to.include('the cluster serves no OnceSource in versions.example.com/v1'));

    await install(await write("version: 'v1', previousVersions: ['v1alpha1']"));
    await until(() => cluster.apply(sourceIn('v1alpha1', 'old'), sourceIn('v1', 'new')));
    await until(() => sink.accepted().length === 3);
    await replica.stop();
  });

  describe('that is deleted', () => {
    const read = async (name: string) => JSON.parse(await cluster.kubectl(['get', 'tidysource', name, '-o', 'json']));
    const readyOf = async (name: string) => (await read(name)).status.conditions[0];
    const remove = (name: string) => cluster.kubectl(['delete', 'tidysource', name, '--wait=false']);
    const isGone = (name: string) => async () =>
      (await cluster.kubectl(['get', 'tidysource', name, '--ignore-not-found'])) === '';
    /** By default with the finalizer, as if it had run before. */
    const create = (name: string, spec: object = {}, finalizers = ['tidy.example.com/finalizer']) =>
      cluster.apply({
        apiVersion: 'tidy.example.com/v1',
        kind: 'TidySource',
        metadata: { name, finalizers },
        spec: { sink: { uri: 'http://127.0.0.1:1' }, ...spec },
      });
    let replica: Replica;
    afterEach(() => replica.stop());

    async function start(finalize: string, ...flags: string[]) {
      const program = `import { cronSchedule, defineSource, main, z } from 'sample-source/kit';
        await main(defineSource({ group: 'tidy.example.com', version: 'v1', kind: 'TidySource', eventTypes: [],
          spec: z.object({ schedule: cronSchedule('When.').optional() }), run() {}, ${finalize} }));`;
      writeFileSync(join(app, 'tidy.js'), program);
      await install(await scratch.run('node tidy.js manifests', app));
      replica = await startController(join(app, 'tidy.js'), 'tidy-source', ...flags);
    }

    it('is cleaned up once its invalid spec is mended, and on a replica that is full', async () => {
      await start("finalize: ({ name, log }) => log.info('tidied ' + name)", '--max-sources', '1');
      await create('first');
      await until(async () => (await readyOf('first')).status === 'True');
      await Promise.all([create('second'), create('invalid', { schedule: '61 * * * *' })]);
      await until(async () => (await readyOf('second')).reason === 'ReplicaFull');
      await remove('invalid');
      await remove('second');
      await until(isGone('second'));

      await until(async () => expect(await readyOf('invalid')).to.include({ reason: 'InvalidSpec' }));
      await create('invalid', { schedule: '1 * * * *' });
      await until(isGone('invalid'));
      await until(() => expect(replica.log).to.include('tidied second').and.include('tidied invalid'));
    });

    it('is cleaned up if it was Completed or suspended before the definition gained its finalize', async () => {
      await start('');
      await Promise.all([create('done', {}, []), create('paused', { suspend: true }, [])]);
      await until(async () => (await read('done')).status.status === 'Completed');
      await replica.stop();

      await start("finalize: ({ name, log }) => log.info('tidied ' + name)");
      for (const name of ['done', 'paused']) {
        await until(async () => (await read(name)).metadata.finalizers);
        await remove(name);
        await until(() => replica.log.includes(`tidied ${name}`));
      }
    });

    it('says how to let it go if the definition has lost its finalize', async () => {
      await start('');
      await create('held');
      await remove('held');
      await until(async () => expect((await readyOf('held')).message).to.include('metadata.finalizers'));
    });
  });

  describe('for a Redis stream', () => {
    const ORDERS = parse(readFileSync(join(ROOT, 'examples/redis-source/orders.yaml'), 'utf8'));
    const ROLE = 'redis-source-secret-reader';
    const startReplica = async () => (await startController(join(redisApp, 'dist/main.js'), 'redis-source')).ready();
    const secret = (password: string) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'redis' },
      stringData: { password },
    });
    const orders = (spec: object) => ({ ...ORDERS, spec: { ...ORDERS.spec, url: valkey.url, ...spec } });
    const read = async () => JSON.parse(await cluster.kubectl(['get', 'redissource', 'orders', '-o', 'json']));
    const readyWhen = (check: (ready: any) => unknown) => until(async () => check((await read()).status.conditions[0]));
    const kubectl = (command: string) => cluster.kubectl(command.split(' '));
    const bind = () =>
      kubectl(
        `create rolebinding ${ROLE} --clusterrole ${ROLE} --serviceaccount redis-source-system:redis-source-controller`,
      );
    let replica: Replica;

    before(async () => {
      await install(await scratch.run('node dist/main.js manifests', redisApp));
      replica = await startReplica();
    });
    after(() => replica.stop());

    it('passes its own unit tests', async () => {
      const output = await scratch.run('node --test', redisApp, {
        REDIS_URL: valkey.url,
        REDIS_PASSWORD: valkey.password,
      });
      expect(output).to.match(/ pass [1-9]/);
    });

    it('is refused if its author may not read its Secret', async () => {
      await kubectl('create rolebinding author --clusterrole redis-source-edit --user author');
      const create = () =>
        cluster.kubectl(['create', '--dry-run=server', '--as', 'author', '-f', '-'], {
          input: JSON.stringify(orders({})),
        });
      await until(async () =>
        expect(await create().catch(String)).to.include('spec.password: you must be allowed to get Secret redis'),
      );
      await kubectl('create role one --verb get --resource secrets --resource-name redis');
      await kubectl('create rolebinding one --role one --user author');
      await until(create);
    });

    it('loses and reorders nothing through a rotated password, a sink outage and a kill -9, and cleans up', async () => {
      const sink = await startServer();
      let count = 0;
      const add = (more: number) =>
        Promise.all(
          range(more).map(() => valkey.client.xAdd('orders', '*', { key: `k${count % 8}`, n: String(count++) })),
        );
      const arrived = () => [...new Set(sink.accepted().map(({ body }) => Number(JSON.parse(body).n)))];
      /** Also waits for the acknowledgements, because a connection that breaks before them causes repeats. */
      async function catchUp() {
        await until(() => arrived().length === count, 60_000);
        await until(async () => (await valkey.client.xInfoGroups('orders'))[0]!.pending === 0);
      }

      await bind();
      await cluster.apply(secret(valkey.password), orders({ sink: { uri: sink.url } }));
      await add(200);
      await catchUp();
      expect(await cluster.apply(orders({ stream: 'other' })).catch(String)).to.include('cannot be changed');

      const passwords = [valkey.password, 'rotated-Passw0rd'];
      await cluster.apply(secret(passwords[1]!));
      await valkey.changePassword(passwords[1]!);
      await add(200);
      await catchUp();
      expect(sink.accepted(), 'no repeat').to.have.length(count);

      sink.respond = () => 503;
      await add(700);
      await until(async () => expect(await cluster.kubectl(['get', 'redissources'])).to.match(/ LAG .*\n.* 700 /));
      // The replica dies with some entries delivered, some in flight, and some not read.
      sink.respond = () => (sink.accepted().length < 600 ? 202 : undefined);
      await until(() => sink.accepted().length >= 600);
      await replica.process.kill();
      const killed = replica;
      sink.respond = () => 202;
      replica = await startReplica();
      await catchUp();
      for (const key of range(8)) {
        expect(arrived().filter((n) => n % 8 === key)).to.eql(range(count).filter((n) => n % 8 === key));
      }
      const shown = killed.log + replica.log + JSON.stringify(await read());
      for (const password of passwords) expect(shown).to.not.include(password);

      // Neither a sink that is gone nor a suspension keeps it from cleaning up.
      await cluster.apply(orders({ sink: { ref: serviceRef('gone') }, suspend: true }));
      await cluster.kubectl(['delete', 'redissource', 'orders', '--timeout', '30s']);
      expect(await valkey.client.xInfoGroups('orders')).to.eql([]);
    });

    it('is held while it cannot clean up, even with its Secret gone, until its namespace is deleted', async () => {
      await bind();
      await cluster.apply(secret('not-this-one'), orders({ sink: { uri: (await startServer()).url } }));
      await readyWhen(({ reason }) => reason === 'RunFailed');
      await cluster.kubectl(['delete', 'redissource', 'orders', '--wait=false']);
      await readyWhen(({ reason, message }) => reason === 'FinalizeFailed' && message.includes('WRONGPASS'));
      await cluster.kubectl(['delete', 'secret/redis', `rolebinding/${ROLE}`]);
      await readyWhen(({ reason, message }) => reason === 'FinalizeFailed' && message.includes('Secret redis'));
      expect(replica.log).to.not.include('finalize is given up');
      await cluster.kubectl(['delete', 'namespace', cluster.namespace, '--wait=false']);
      await until(async () => (await cluster.kubectl(['get', 'redissources', '-o', 'name'])) === '');
      await until(() => expect(replica.log).to.include('finalize is given up'));
    });
  });

  it('loses no item through a sink outage, an edit, a rolling restart and a kill -9', async () => {
    const startMs = Date.now();
    let lastItem = Infinity;
    const newestItem = () => Math.min(lastItem, Math.floor((Date.now() - startMs) / 200));
    const feed = await startServer(({ path }, response) => {
      const after = Number(new URL(path, 'http://feed').searchParams.get('after'));
      response.end(JSON.stringify(range(newestItem() - after, after + 1).map((id) => ({ id }))));
    });
    const sink = await startServer();
    const idsOf = (name: string) => sink.accepted(`/${name}`).map(({ id }) => Number(id));
    const catchUp = (item = newestItem() + 1) => until(() => NAMES.every((name) => idsOf(name).includes(item)), 60_000);

    const startReplica = async () => (await startController(join(app, 'dist/main.js'), 'feed-source')).ready();
    const total = async (replicas: Replica[], metric: string) =>
      (await Promise.all(replicas.map((each) => each.metric(`feed_source_${metric}`)))).reduce((a, b) => a + b);
    const shareEvenly = (...replicas: Replica[]) =>
      Promise.all(replicas.map((each) => until(async () => (await total([each], 'buckets_held')) === 8)));

    const path = `/apis/${API_VERSION}/namespaces/${cluster.namespace}/feedsources`;
    const editAll = (spec: object) =>
      Promise.all(NAMES.map((name) => cluster.call('PATCH', `${path}/${name}`, { spec })));
    const allStatuses = (check: (status: any, name: string) => void) =>
      until(async () => {
        for (const { metadata, status } of (await cluster.call('GET', path)).items) {
          expect(statusSchema.parse(status)).to.deep.equal(status);
          expect(status.observedGeneration).to.equal(metadata.generation);
          check(
            { ...status, ...Object.fromEntries(status.conditions.map((each) => [each.type, each])) },
            metadata.name,
          );
        }
        return true;
      });

    const [first, second] = await Promise.all([startReplica(), startReplica(), cluster.startReplica()]);
    await cluster.create('beside', { interval: '1s', sink: { uri: `${sink.url}/beside` } });
    for (const name of NAMES) {
      const spec = { url: feed.url, pollSeconds: 0.2, sink: { uri: `${sink.url}/${name}` } };
      await cluster.call('POST', path, { apiVersion: API_VERSION, kind: 'FeedSource', metadata: { name }, spec });
    }
    await shareEvenly(first, second);
    await catchUp();

    sink.respond = () => 503;
    await allStatuses(({ Ready, Delivering }) =>
      expect([Ready.status, Delivering.reason]).to.eql(['True', 'SendFailed']),
    );
    expect(await total([first, second], 'backlog_events')).to.equal(NAMES.length);
    sink.respond = () => 202;
    await catchUp();

    await editAll({ ceOverrides: { extensions: { Edited: 'yes' } } });
    await until(() => NAMES.every((name) => sink.accepted(`/${name}`).at(-1)!.headers['ce-edited'] === 'yes'));

    const third = await startReplica();
    await first.stop();
    const fourth = await startReplica();
    await second.stop();
    await shareEvenly(third, fourth);
    await catchUp();
    for (const name of NAMES) expect(idsOf(name), `${name} with no repeat`).to.eql(range(idsOf(name).length, 1));

    const [victim, survivor] = (await total([third], 'sources')) > 0 ? [third, fourth] : [fourth, third];
    await victim.process.kill();
    lastItem = newestItem() + 5;
    await catchUp(lastItem);
    await until(async () => (await total([survivor], 'sources')) === NAMES.length);
    await until(async () => (await total([survivor], 'backlog_events')) === 0);

    // An edit has the status written at once. The totals are stored with the checkpoint, so they count no repeat.
    await editAll({ pollSeconds: 1 });
    await allStatuses(({ status, progress, ceAttributes }, name) => {
      const { headers, body } = sink.accepted(`/${name}`)[0]!;
      expect([headers['content-type'], body]).to.eql(['application/json', '{"id":1}']);
      expect(ceAttributes).to.eql([{ type: headers['ce-type'], source: headers['ce-source'] }]);
      expect([...new Set(idsOf(name))]).to.eql(range(lastItem, 1));
      expect(progress).to.include({ sent: lastItem, failed: 0, checkpoint: String(lastItem) });
      expect(status).to.equal('Running');
    });
    expect(await total([survivor], `events_total{namespace="${cluster.namespace}",outcome="sent"}`)).to.be.at.least(5);
    const complaints = [first, second, survivor].flatMap(({ entries }) =>
      entries.filter(({ level }) => level !== 'info'),
    );
    expect(complaints).to.eql([]);
    await survivor.stop();
    await cluster.ready('beside');
  });

  it("can be deleted without touching SampleSource's install", async () => {
    const stateOfOther = () => cluster.plane.kubectl(['get', '-k', join(ROOT, 'config'), '-o', 'json']);
    await cluster.plane.kubectl(['delete', '--wait=false', '-f', '-'], { input: manifests });
    expect(await stateOfOther())
      .to.include('"knative-samples"')
      .and.not.match(/deletionTimestamp|feed-source/);
  });
});
