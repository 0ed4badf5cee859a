// What Knative and Flux read from our CRD, roles and status, and what we read from Knative's objects. Neither runs
// here: the stand-ins of hack/stand-ins.yaml have the fields that Knative's controllers would write.
import { expect } from 'chai';
import { parse } from 'yaml';
import { blocksOf } from '../docs/pages.ts';
import { cli } from '../cli/program.ts';
import { configMap, sampleSource, useCluster } from '../support/cluster.ts';
import { selfSigned } from '../support/certificates.ts';
import { useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';

const BROKER = { apiVersion: 'eventing.knative.dev/v1', kind: 'Broker', name: 'default' };
const SOURCE_LABEL = 'duck.knative.dev/source=true';

describe('beside Knative', () => {
  const cluster = useCluster();
  const startSink = useSinks();
  before(() => cluster.startReplica());

  const labelled = async (collection: string, label: string) =>
    (await cluster.call('GET', `${collection}?labelSelector=${encodeURIComponent(label)}`)).items;
  const applyBroker = (status: object) =>
    cluster.apply({ apiVersion: BROKER.apiVersion, kind: BROKER.kind, metadata: { name: BROKER.name }, status });

  it('Knative finds the CRD by its label, and the types of its events in an annotation', async () => {
    const [{ metadata, spec }] = await labelled(
      '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
      SOURCE_LABEL,
    );
    const types = JSON.parse(metadata.annotations['registry.knative.dev/eventTypes']);
    expect(types.map(({ type }) => type)).to.deep.equal(['dev.knative.sample']);
    expect(spec.names.categories).to.include.members(['knative', 'sources']);
    // Its duck-type clients guess the plural from the kind.
    expect(spec.names.plural).to.equal(`${spec.names.kind.toLowerCase()}s`);
  });

  // Each row: a label by which a role gathers others, and the verbs that it must gain.
  for (const [label, verbs] of [
    [SOURCE_LABEL, ['get', 'list', 'watch']],
    ['rbac.authorization.k8s.io/aggregate-to-view=true', ['get', 'list', 'watch']],
    ['rbac.authorization.k8s.io/aggregate-to-edit=true', ['create', 'update', 'patch', 'delete']],
    ['rbac.authorization.k8s.io/aggregate-to-admin=true', ['create', 'update', 'patch', 'delete']],
  ] as const) {
    it(`a role that gathers ${label} covers SampleSources`, async () => {
      const roles = await labelled('/apis/rbac.authorization.k8s.io/v1/clusterroles', label);
      const rules = roles
        .flatMap((role) => role.rules ?? [])
        .filter(({ resources }) => resources.includes('samplesources'));
      expect(rules.flatMap((rule) => rule.verbs)).to.include.members([...verbs]);
    });
  }

  it('a source has the fields of the Source duck type, which match the events that a Broker gets', async () => {
    const sink = await startSink();
    await applyBroker({ address: { url: `${sink.url}/team/default` } });
    await cluster.create('duck', { sink: { ref: BROKER }, ceOverrides: { extensions: { team: 'blue' } } });
    const { sinkUri, ceAttributes, Ready, SinkProvided } = await cluster.ready('duck');
    const { headers } = await until(() => sink.at('/team/default')[0]);
    expect(sinkUri).to.equal(`${sink.url}/team/default`);
    // Knative makes an EventType of each of these.
    expect(ceAttributes).to.deep.equal([{ type: headers['ce-type'], source: headers['ce-source'] }]);
    expect(headers).to.include({ 'ce-specversion': '1.0', 'ce-team': 'blue', 'kn-namespace': cluster.namespace });
    for (const { status, lastTransitionTime } of [Ready, SinkProvided]) {
      expect(status).to.equal('True');
      expect(lastTransitionTime).to.match(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
    }
  });

  it('Knative may make an EventType that blocks the deletion of its source', async () => {
    // A ConfigMap stands in for the EventType, and a Role for Knative's own right to create those.
    for (const command of [
      'create serviceaccount knative',
      'create role event-types --verb create --resource configmaps',
      `create rolebinding event-types --role event-types --serviceaccount ${cluster.namespace}:knative`,
      `create rolebinding observer --clusterrole sample-source-observer --serviceaccount ${cluster.namespace}:knative`,
    ])
      await cluster.kubectl(command.split(' '));
    const { apiVersion, kind, metadata } = await cluster.create('owner', { suspend: true, sink: { ref: BROKER } });
    const owner = { apiVersion, kind, name: 'owner', uid: metadata.uid, controller: true, blockOwnerDeletion: true };
    const input = JSON.stringify({ ...configMap('', {}), metadata: { name: 'type', ownerReferences: [owner] } });
    const kubeconfig = await cluster.plane.kubeconfigFor(cluster.namespace, 'knative');
    expect(await cluster.kubectl(['create', '-f', '-'], { input, kubeconfig })).to.include('created');
  });

  it('kubectl and validate warn of a name that is too long for the label on an EventType', async () => {
    const warning = 'metadata.name: is over 63 characters, so Knative will make no EventType';
    for (const [length, sink, warns] of [
      [64, { ref: BROKER }, true],
      [63, { ref: BROKER }, false],
      [64, { uri: 'http://127.0.0.1' }, false],
    ] as const) {
      const input = JSON.stringify(sampleSource('a'.repeat(length), { sink }));
      const args = ['create', '--dry-run=server', '--warnings-as-errors', '-f', '-'];
      const applied = await cluster.kubectl(args, { input }).catch(({ message }) => message);
      const { stderr } = await cli(['validate', '-f', '-'], input);
      expect([applied.includes(warning), stderr.includes(warning)], applied + stderr).to.eql([warns, warns]);
    }
  });

  it("Flux's health check waits for a source's sink, and fails for an incomplete one", async () => {
    const { text } = blocksOf('docs/gitops.md').find((block) => block.text.includes('healthCheckExprs'))!;
    const [{ failed, current }] = parse(text).spec.healthCheckExprs;
    // The API server has the same CEL as Flux, and a policy's refusal shows what an expression gives.
    const health = `[object.status].map(status, ${failed} ? 'Failed' : ${current} ? 'Current' : 'InProgress')[0]`;
    const metadata = { name: 'flux' };
    const rule = { apiGroups: ['*'], apiVersions: ['*'], resources: ['brokers'], operations: ['CREATE'] };
    const admission = '/apis/admissionregistration.k8s.io/v1';
    await cluster.call('POST', `${admission}/validatingadmissionpolicies`, {
      metadata,
      spec: {
        matchConstraints: { resourceRules: [{ ...rule, resourceNames: ['flux'] }] },
        validations: [{ expression: 'false', messageExpression: health }],
      },
    });
    const binding = { metadata, spec: { policyName: 'flux', validationActions: ['Deny'] } };
    await cluster.call('POST', `${admission}/validatingadmissionpolicybindings`, binding);

    // A stand-in Broker takes any status when it is created.
    const path = `/apis/${BROKER.apiVersion}/namespaces/${cluster.namespace}/brokers?dryRun=All`;
    for (const [word, ready, expected] of [
      ['Pending', 'False', 'InProgress'],
      ['Running', 'True', 'Current'],
      ['Suspended', 'True', 'Current'],
      ['Completed', 'False', 'Current'],
      ['Incomplete', 'True', 'Failed'],
    ]) {
      const status = { status: word, conditions: [{ type: 'Ready', status: ready }] };
      const object = { apiVersion: BROKER.apiVersion, kind: BROKER.kind, metadata, status };
      const refusal = await until(async () => (await cluster.plane.request('POST', path, object)).body.message);
      expect(refusal, word).to.match(new RegExp(`: ${expected}$`));
    }
  });

  it("a Broker's addresses give the CA and the audience, and an EventPolicy finds the token's account", async () => {
    const tls = selfSigned('broker');
    const [plain, secure] = [await startSink(), await startSink(undefined, tls)];
    const http = { name: 'http', url: plain.url };
    const https = { name: 'https', url: secure.url, CACerts: tls.cert, audience: 'broker/team/default' };
    await applyBroker({ address: http, addresses: [https, http] });
    const grant = 'create rolebinding tokens --clusterrole sample-source-token-requester';
    await cluster.kubectl([...grant.split(' '), '--serviceaccount', 'knative-samples:sample-source-controller']);
    await cluster.kubectl(['create', 'serviceaccount', 'sender']);
    await cluster.create('first', { serviceAccountName: 'sender', sink: { ref: BROKER } });
    await cluster.create('named', { sink: { ref: { ...BROKER, address: 'http' } } });

    const { auth, sinkCACerts, sinkAudience } = await cluster.ready('first');
    expect([sinkCACerts, sinkAudience]).to.deep.equal([tls.cert, https.audience]);
    const token = (await until(() => secure.requests[0])).headers.authorization!;
    const { sub, aud } = JSON.parse(Buffer.from(token.split('.')[1]!, 'base64url').toString());
    expect(sub).to.equal(`system:serviceaccount:${cluster.namespace}:${auth.serviceAccountName}`);
    expect(aud).to.deep.equal([https.audience]);
    expect((await until(() => plain.requests[0])).headers).not.to.have.property('authorization');
  });

  it("a trust bundle in knative-eventing serves every source, and one in a source's namespace serves none", async () => {
    const [knatives, tenants] = [selfSigned('knative'), selfSigned('tenant')];
    const [trusted, untrusted] = [await startSink(undefined, knatives), await startSink(undefined, tenants)];
    const metadata = { name: 'bundle', labels: { 'networking.knative.dev/trust-bundle': 'true' } };
    await cluster.apply({ ...configMap('', { 'ca.crt': tenants.cert }), metadata });
    await cluster.call('POST', '/api/v1/namespaces', { metadata: { name: 'knative-eventing' } });
    const binaryData = { 'ca.crt': btoa(knatives.cert) };
    await cluster.call('POST', '/api/v1/namespaces/knative-eventing/configmaps', { metadata, binaryData });

    await cluster.create('trusted', { sink: { uri: trusted.url } });
    await until(() => trusted.requests.length > 0);
    await cluster.create('untrusted', { sink: { uri: untrusted.url } });
    const { Delivering } = await cluster.status('untrusted', (status) => status.Delivering.status === 'False');
    expect(Delivering.message).to.match(/self.signed/);
  });

  it("a bare host name is a Service in the source's namespace", async () => {
    // It is suspended, so the name is never looked up.
    await cluster.create('bare', { suspend: true, sink: { uri: 'http://event-display' } });
    const { sinkUri } = await cluster.status('bare', (status) => status.sinkUri);
    expect(sinkUri).to.match(new RegExp(`^http://event-display\\.${cluster.namespace}\\.svc\\.[\\w.]+$`));
  });
});
