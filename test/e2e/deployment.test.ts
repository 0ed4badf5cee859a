// The release as an operator installs it, on an empty cluster. No kubelet runs here, so the tests play its part.
import { delimiter, dirname } from 'node:path';
import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { startControlPlane } from '../../hack/control-plane/control-plane.ts';
import { freePort } from '../../hack/control-plane/ports.ts';
import { ROOT } from '../../hack/install.ts';
import { Replica, TestCluster } from '../support/cluster.ts';
import { useScratch } from '../support/scratch.ts';
import { useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';

const IMAGE = `registry.example.com:5000/team/source:1.2@sha256:${'ab'.repeat(32)}`;
const NAMESPACE = 'knative-samples';

describe('a release', () => {
  const scratch = useScratch();
  const startSink = useSinks();
  const cluster = new TestCluster();
  let objects;
  let deployment;

  function release(image: string) {
    const PATH = [dirname(cluster.plane.kubectlPath), scratch.env.PATH].join(delimiter);
    return scratch.attempt('"$ROOT/hack/release.sh" "$IMAGE"', scratch.dir, { ROOT, IMAGE: image, PATH });
  }

  before(async function () {
    this.timeout(600_000); // The first run may install the programs.
    cluster.plane = await startControlPlane();
    cluster.namespace = 'default';
    const { ok, output } = await release(IMAGE);
    expect(ok, output).to.equal(true);
    objects = parseAllDocuments(output).map((document) => document.toJS());
    await cluster.plane.kubectl(['apply', '--warnings-as-errors', '-f', '-'], { input: output });
    await cluster.plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    const deployments = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments`;
    deployment = await cluster.call('GET', `${deployments}/sample-source-controller`);
  });
  after(() => cluster.stopReplicas().finally(() => cluster.plane?.stop()));

  it('names the given image', () => {
    expect(deployment.spec.template.spec.containers.map(({ image }) => image)).to.deep.equal([IMAGE]);
  });

  it('holds every object of config/, in order', async () => {
    const report = await cluster.plane.kubectl(['apply', '--dry-run=client', '-k', `${ROOT}/config`, '-o', 'json']);
    const names = (items) => items.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
    expect(names(objects)).to.deep.equal(names(JSON.parse(report).items));
  });

  it('gives Knative its role before the CRD appears', () => {
    const ducks = objects.filter(({ metadata }) => metadata.labels['duck.knative.dev/source'] === 'true');
    expect(ducks.map(({ kind }) => kind)).to.deep.equal(['ClusterRole', 'CustomResourceDefinition']);
  });

  it('is not made for something that is no image reference', async () => {
    for (const image of ['', '--help', 'two words', 'a|b', "a'b"]) {
      const { ok, output } = await release(image);
      expect(ok, image).to.equal(false);
      expect(output, image).to.match(/^usage: /);
    }
  });

  describe('has a pod that', () => {
    const admit = (spec: object) =>
      cluster.plane.request('POST', `/api/v1/namespaces/${NAMESPACE}/pods?dryRun=All`, {
        metadata: { name: 'controller' },
        spec,
      });

    it('passes the restricted Pod Security level, which refuses it once spoiled', async () => {
      const { spec } = deployment.spec.template;
      // Admission reads the namespace and the account from caches, which can lag.
      await until(async () => {
        const { body } = await admit({ ...spec, securityContext: { ...spec.securityContext, runAsNonRoot: false } });
        return expect(body.message).to.include('violates PodSecurity "restricted').and.include('runAsNonRoot');
      });
      const { status, body } = await admit(spec);
      expect(status, body.message).to.equal(201);
    });

    it('has a read-only root, and asks for its resources', () => {
      const [{ securityContext, resources }] = deployment.spec.template.spec.containers;
      expect(securityContext.readOnlyRootFilesystem).to.equal(true);
      expect(resources.requests).to.have.all.keys('cpu', 'memory');
      expect(resources.limits).to.have.property('memory');
    });

    it('starts with its own arguments and environment, answers its probes and will not send to loopback', async () => {
      const { serviceAccountName, containers } = deployment.spec.template.spec;
      const [{ args, env, ports, startupProbe, livenessProbe, readinessProbe }] = containers;
      const [{ name: portName, containerPort }] = ports;

      // A pod listens on all its interfaces. This machine's are not ours to use.
      const listen = `--metrics-address=:${containerPort}`;
      const address = `127.0.0.1:${await freePort()}`;
      expect(args).to.include(listen);
      const localArgs = args.map((arg) => (arg === listen ? `--metrics-address=${address}` : arg));

      const fieldAt = (path: string) => path.split('.').reduce((object, key) => object[key], deployment);
      const variables = env.map(({ name, value, valueFrom }) => [name, value ?? fieldAt(valueFrom.fieldRef.fieldPath)]);
      const KUBECONFIG = await cluster.plane.kubeconfigFor(NAMESPACE, serviceAccountName);
      const replica = new Replica(cluster.plane.dir, localArgs, { ...Object.fromEntries(variables), KUBECONFIG });
      cluster.replicas.push(replica);
      await replica.ready();

      for (const { httpGet } of [startupProbe, livenessProbe, readinessProbe]) {
        expect(httpGet.port).to.be.oneOf([portName, containerPort]);
        expect((await fetch(`http://${address}${httpGet.path}`)).status, httpGet.path).to.equal(200);
      }

      const sink = await startSink();
      await cluster.create('inward', { sink: { uri: sink.url } });
      const { Delivering } = await cluster.status('inward', (status) => status.Delivering.status !== 'Unknown');
      expect(Delivering.message).to.include('denied by --deny-cidr');
      expect(sink.connectionCount).to.equal(0);
    });
  });
});
