// The life of an install, on one cluster and in order, by the commands of docs/operations.md exactly as they are shown.
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { startControlPlane } from '../../hack/control-plane/control-plane.ts';
import { PROGRAM, ROOT } from '../../hack/install.ts';
import { buildRelease } from '../../hack/released.ts';
import { blocksOf, fileNameOf, read } from '../docs/pages.ts';
import { TestCluster } from '../support/cluster.ts';
import { Kubelet } from '../support/kubelet.ts';
import { useScratch } from '../support/scratch.ts';
import { range, sequences, type Sink, useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';

const PAGE = 'docs/operations.md';
const OLD_IMAGE = `registry.example.com:5000/team/source:1.2@sha256:${'ab'.repeat(32)}`;
const NAMESPACE = 'knative-samples';
const DEPLOYMENT = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments/sample-source-controller`;
const CRD = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/samplesources.samples.knative.dev';
const SOURCE_LABEL = 'duck.knative.dev/source';

function blocksUnder(heading: string) {
  const lines = read(PAGE).split('\n');
  const headingAbove = (line: number) => lines.slice(0, line).findLast((text) => text.startsWith('## '));
  return blocksOf(PAGE).filter(({ line }) => headingAbove(line) === `## ${heading}`);
}

describe('an install, by the documented commands,', function () {
  this.timeout(120_000);
  const scratch = useScratch();
  const startSink = useSinks();
  const cluster = new TestCluster();
  let lastRelease: string;
  const kubelet = new Kubelet(cluster, (image) => (image === OLD_IMAGE ? join(lastRelease, 'dist/main.js') : PROGRAM));
  const install = blocksUnder('Install');

  const run = (command: string) => scratch.run(command, scratch.dir);

  async function follow(...blocks: ({ text: string } | undefined)[]) {
    for (const command of blocks.flatMap((block) => block!.text.trimEnd().split(/(?<!\|)\n/))) {
      // test/e2e/image.test.ts replays the Dockerfile.
      if (command.startsWith('docker '))
        expect(blocks[0]!.text).to.include(`release.sh ${/\S+:\S+/.exec(command)![0]} `);
      else await Promise.all([run(command), command.includes('rollout status') && kubelet.rollOut(NAMESPACE)]);
    }
  }

  /** Waits for a tick that is due after now, and for every tick before it. */
  async function expectEveryTickOnce(sink: Sink, path: string) {
    const nowMs = Date.now();
    const { sequence } = await until(() => sink.accepted(path).find(({ timeMs }) => timeMs > nowMs));
    const upToThat = () => sequences(sink.accepted(path)).filter((each) => each <= sequence);
    await until(() => upToThat().length > sequence);
    expect(upToThat()).to.have.members(range(sequence + 1));
  }

  before(async function () {
    this.timeout(600_000); // The first run may install the programs.
    [cluster.plane, lastRelease] = await Promise.all([startControlPlane(), buildRelease()]);
    cluster.namespace = 'default';
    for (const path of ['config', 'hack/release.sh'])
      cpSync(join(ROOT, path), join(scratch.dir, path), { recursive: true });
    // Only a rollback uses the program, and it takes the older one.
    scratch.write('bin/sample-source', `#!/bin/sh\nexec node '${lastRelease}/dist/main.js' "$@"\n`, 0o755);
    symlinkSync(cluster.plane.kubectlPath, join(scratch.dir, 'bin/kubectl'));
    Object.assign(scratch.env, {
      PATH: [join(scratch.dir, 'bin'), scratch.env.PATH].join(delimiter),
      KUBECONFIG: cluster.plane.adminKubeconfig,
      KUBECACHEDIR: join(scratch.dir, 'kubectl-cache'),
      KUBERC: 'off',
    });
    await follow(install[0]);
  });
  after(() => cluster.stopReplicas().finally(() => cluster.plane?.stop()));

  it('is a file with every object of config/, in order', async () => {
    const namesIn = (text: string) =>
      parseAllDocuments(text).map(
        (object) => `${String(object.get('kind'))}/${String(object.getIn(['metadata', 'name']))}`,
      );
    const files = await run('for file in config/[0-9]*.yaml; do echo ---; cat "$file"; done');
    expect(namesIn(readFileSync(join(scratch.dir, 'sample-source.yaml'), 'utf8'))).to.eql(namesIn(files));
  });

  it('names the given image, and is not made for something that is no image reference', async () => {
    expect(await run(`hack/release.sh ${OLD_IMAGE}`)).to.include(`image: '${OLD_IMAGE}'\n`);
    for (const IMAGE of ['', '--help', 'two words', 'a|b', "a'b"]) {
      const { ok, output } = await scratch.attempt('hack/release.sh "$IMAGE"', scratch.dir, { IMAGE });
      expect([ok, output.slice(0, 6)], IMAGE).to.eql([false, 'usage:']);
    }
  });

  it('shows Knative its CRD only once Knative can list the sources', async () => {
    await follow(install[1]);
    const ducks = `kubectl get clusterroles,crds -l ${SOURCE_LABEL}=true -o name`;
    expect(await run(ducks)).to.match(/^\S+\/sample-source-observer\n$/);
    await cluster.call('GET', cluster.sourcesPath);

    await run('kubectl apply --dry-run=server --warnings-as-errors -f sample-source.yaml');
    await follow(install[2]);
    expect((await cluster.call('GET', CRD)).metadata.labels).to.include({ [SOURCE_LABEL]: 'true' });
  });

  it('has a pod that passes the restricted Pod Security level, which refuses it once spoiled', async () => {
    const { spec } = (await cluster.call('GET', DEPLOYMENT)).spec.template;
    const admit = (podSpec: object) =>
      cluster.plane.request('POST', `/api/v1/namespaces/${NAMESPACE}/pods?dryRun=All`, {
        metadata: { name: 'controller' },
        spec: podSpec,
      });
    const spoiled = await admit({ ...spec, securityContext: { ...spec.securityContext, runAsNonRoot: false } });
    expect(spoiled.body.message).to.include('violates PodSecurity "restricted').and.include('runAsNonRoot');
    const { status, body } = await admit(spec);
    expect(status, body.message).to.equal(201);

    const [{ securityContext, resources }] = spec.containers;
    expect(securityContext.readOnlyRootFilesystem).to.equal(true);
    expect(resources.requests).to.have.all.keys('cpu', 'memory');
    expect(resources.limits).to.have.property('memory');
  });

  it('has a pod that answers its probes and will not send to loopback', async () => {
    const deployment = await cluster.call('GET', DEPLOYMENT);
    const [{ args, ports, startupProbe, livenessProbe, readinessProbe }] = deployment.spec.template.spec.containers;
    const [{ name: portName, containerPort }] = ports;
    expect(args).to.include(`--metrics-address=:${containerPort}`);
    await kubelet.stopPod(NAMESPACE);
    const pod = await kubelet.startPod(deployment);
    for (const { httpGet } of [startupProbe, livenessProbe, readinessProbe]) {
      expect(httpGet.port).to.be.oneOf([portName, containerPort]);
      expect((await pod.get(httpGet.path)).status, httpGet.path).to.equal(200);
    }

    const sink = await startSink();
    await cluster.create('inward', { sink: { uri: sink.url } });
    const { Delivering } = await cluster.status('inward', (status) => status.Delivering.status !== 'Unknown');
    expect(Delivering.message).to.include('denied by --deny-cidr');
    expect(sink.connectionCount).to.equal(0);
    await cluster.delete('inward');
    await pod.stop();
  });

  it('can be removed without its sources, which continue when it is back', async () => {
    const sink = await startSink();
    await kubelet.rollOut(NAMESPACE);
    // Even one in the controller's own namespace.
    cluster.namespace = NAMESPACE;
    await cluster.create('kept', { interval: '200ms', sink: { uri: `${sink.url}/kept` } });
    await expectEveryTickOnce(sink, '/kept');

    await kubelet.stopPod(NAMESPACE);
    await follow(blocksUnder('Uninstall')[0]);
    expect(await run('kubectl get deployments,clusterrolebindings,rolebindings -A')).to.not.include('sample-source');
    expect(await run('kubectl get validatingadmissionpolicybindings')).to.include('sample-source-author-rights');

    await follow(install[2]);
    await expectEveryTickOnce(sink, '/kept');
    await cluster.delete('kept');
  });

  it('can give each tenant a controller that has rights in one namespace, and runs only that one', async () => {
    await kubelet.stopPod(NAMESPACE);
    await follow(blocksUnder('Uninstall')[0]);
    const [kustomization, commands] = blocksUnder('A controller for each tenant');
    cpSync(join(ROOT, 'config'), join(scratch.dir, 'sample-source'), { recursive: true });
    const sink = await startSink();
    const tenants = ['shop', 'bank'];
    for (const name of [...tenants, 'unserved']) {
      await cluster.call('POST', '/api/v1/namespaces', { metadata: { name } });
      cluster.namespace = name;
      await cluster.call('POST', `/api/v1/namespaces/${name}/configmaps`, { metadata: { name }, data: { name } });
      const spec = { interval: '200ms', configMapRef: { name }, messageTemplate: '{{name}}' };
      await cluster.create('tick', { ...spec, sink: { uri: `${sink.url}/${name}` } });
    }
    for (const name of tenants) {
      const asTenant = (text: string) => text.replaceAll('shop', name);
      scratch.write(asTenant(fileNameOf(kustomization!)!), asTenant(kustomization!.text));
      await follow({ text: asTenant(commands!.text) });
    }
    await Promise.all(tenants.map((name) => kubelet.rollOut(name)));

    for (const name of tenants) {
      await expectEveryTickOnce(sink, `/${name}`);
      expect(sink.at(`/${name}`)[0]!.body).to.equal(name);
      cluster.namespace = name;
      await cluster.ready('tick');
    }
    expect(sink.at('/unserved')).to.eql([]);
    for (const pod of cluster.replicas.slice(-2))
      expect(pod.entries.filter(({ level }) => level !== 'info')).to.eql([]);
    const rightsInBank = (account: string) =>
      run(`kubectl auth can-i --list -n bank --as system:serviceaccount:${account}`);
    expect(await rightsInBank('shop:sample-source-controller')).to.equal(await rightsInBank('shop:nobody'));
    await cluster.stopReplicas();
  });

  it('can be removed with its sources', async () => {
    const namespace = `/api/v1/namespaces/${NAMESPACE}`;
    // kubectl waits for the namespace controller, which does not run here.
    async function finalizeNamespace() {
      await until(async () => (await cluster.call('GET', namespace)).metadata.deletionTimestamp);
      await cluster.call('DELETE', `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`);
      await cluster.call('PUT', `${namespace}/finalize`, { ...(await cluster.call('GET', namespace)), spec: {} });
    }
    await Promise.all([follow(blocksUnder('Uninstall')[1]), finalizeNamespace()]);
    expect(await run('kubectl get crds,clusterroles,validatingadmissionpolicies,namespaces')).to.not.include('sample');
  });

  it('can replace the last release, and be rolled back, with no tick lost or repeated', async () => {
    const sink = await startSink();
    cluster.namespace = 'default';
    await run(`'${lastRelease}/hack/release.sh' ${OLD_IMAGE} | kubectl apply -f -`);
    await run('kubectl wait --for=condition=Established crd --all');
    await kubelet.rollOut(NAMESPACE);
    await cluster.create('steady', { interval: '200ms', sink: { uri: `${sink.url}/steady` } });
    await expectEveryTickOnce(sink, '/steady');
    const image = async () => (await cluster.call('GET', DEPLOYMENT)).spec.template.spec.containers[0].image;

    await follow(...blocksUnder('Upgrade'));
    expect(await image()).to.not.equal(OLD_IMAGE);
    await expectEveryTickOnce(sink, '/steady');

    const [check, rollBack] = blocksUnder('Roll back');
    await follow(check);
    await cluster.create('newer', { method: 'PUT', suspend: true, sink: { uri: `${sink.url}/newer` } });
    expect((await scratch.attempt(check!.text, scratch.dir)).output).to.include('spec.method: unknown field');
    await follow(rollBack);
    expect(await image()).to.equal(OLD_IMAGE);
    await expectEveryTickOnce(sink, '/steady');
    await cluster.ready('steady');

    // The older controller writes its status, and the field outlives that.
    await cluster.edit('newer', { interval: '1s' });
    await cluster.status('newer', ({ status }) => status === 'Suspended');
    expect((await cluster.call('GET', `${cluster.sourcesPath}/newer`)).spec).to.include({ method: 'PUT' });
    expect(sink.at('/newer')).to.eql([]);
  });
});
