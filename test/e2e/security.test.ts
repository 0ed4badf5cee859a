// A tenant who may write SampleSources and nothing else must gain nothing by it.
import { expect } from 'chai';
import { addressable } from '../../hack/install.ts';
import { selfSigned } from '../support/certificates.ts';
import { configMap, sampleSource, serviceRef, useCluster } from '../support/cluster.ts';
import { useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';

describe('no borrowed rights', () => {
  const cluster = useCluster();
  const startSink = useSinks();
  const uri = 'http://127.0.0.1:1/';
  let tenant: string;

  /** Resolves with 'accepted', or with the API server's refusal. */
  const applyAsTenant = (spec, ...flags) =>
    cluster
      .kubectl(['apply', '-f', '-', ...flags], {
        kubeconfig: tenant,
        input: JSON.stringify(sampleSource('mine', spec)),
      })
      .then(
        () => 'accepted',
        (error) => error.message,
      );
  const tryAsTenant = (spec) => applyAsTenant(spec, '--dry-run=server');
  const bind = (name, role) =>
    cluster.kubectl(['create', 'rolebinding', name, role, `--serviceaccount=${cluster.namespace}:tenant`]);
  const grant = async (name, ...rule) => {
    await cluster.kubectl(['create', 'role', name, ...rule]);
    await bind(name, `--role=${name}`);
  };

  before(() => cluster.startReplica(['--deny-cidr', '127.0.0.2/32'], { LOG_LEVEL: 'debug' }));
  beforeEach(async () => {
    for (const name of ['tenant', 'default', 'sender']) {
      await cluster.call('POST', `/api/v1/namespaces/${cluster.namespace}/serviceaccounts`, { metadata: { name } });
    }
    await bind('edit', '--clusterrole=sample-source-edit');
    tenant = await cluster.plane.kubeconfigFor(cluster.namespace, 'tenant');
    // Policies and bindings take a moment to come into force.
    await until(async () =>
      (await tryAsTenant({ serviceAccountName: 'sender', sink: { uri } })).includes('create tokens'),
    );
  });

  it('gives the controller no Secrets, no tokens and no say in a spec', async () => {
    for (const right of [
      'get secrets',
      'list secrets',
      'create serviceaccounts --subresource=token',
      'patch samplesources',
      'create leases',
    ]) {
      const asked = cluster.kubectl(['auth', 'can-i', ...right.split(' ')], { kubeconfig: cluster.kubeconfig });
      expect(await asked.catch(() => 'no'), right).to.equal('no');
    }
  });

  it('lets an author send only a ConfigMap that they may read', async () => {
    const spec = (name) => ({ configMapRef: { name }, sink: { uri } });
    expect(await tryAsTenant({ serviceAccountName: 'default', sink: { uri } })).to.equal('accepted');
    expect(await tryAsTenant(spec('public'))).to.include(
      'spec.configMapRef: you must be allowed to get ConfigMap public',
    );
    await grant('read', '--verb=get', '--resource=configmaps', '--resource-name=public');
    await until(async () => (await tryAsTenant(spec('public'))) === 'accepted');
    expect(await tryAsTenant(spec('private'))).to.include('ConfigMap private');
  });

  it("does not let them redirect another author's source, though they may label it", async () => {
    await cluster.create('theirs', { suspend: true, configMapRef: { name: 'private' }, sink: { uri } });
    const patch = [
      'patch',
      'samplesource/theirs',
      '--type=merge',
      '-p',
      JSON.stringify({ spec: { sink: { uri: `${uri}mine` } } }),
    ];
    expect(await cluster.kubectl(patch, { kubeconfig: tenant }).catch((error) => error.message)).to.include(
      'ConfigMap private',
    );
    expect(await cluster.kubectl(['label', 'samplesource/theirs', 'a=b'], { kubeconfig: tenant })).to.include(
      'labeled',
    );
  });

  it('lets them choose an audience only if they may create tokens', async () => {
    const specs = [
      { sink: { uri, audience: 'vault' } },
      { sink: { uri }, delivery: { deadLetterSink: { uri, audience: 'vault' } } },
    ];
    for (const spec of specs) expect(await tryAsTenant(spec)).to.include('create tokens for default');
    await grant('mint', '--verb=create', '--resource=serviceaccounts/token', '--resource-name=default');
    for (const spec of specs) await until(async () => (await tryAsTenant(spec)) === 'accepted');
  });

  it('refuses a ref into another namespace, and a uri that changes the host', async () => {
    const ref = { ...serviceRef('display'), namespace: 'kube-system' };
    expect(await tryAsTenant({ sink: { ref } })).to.include('spec.sink.ref.namespace');
    expect(await tryAsTenant({ sink: { uri }, delivery: { deadLetterSink: { ref } } })).to.include('ref.namespace');
    expect(await tryAsTenant({ sink: { ref: { ...ref, namespace: cluster.namespace } } })).to.equal('accepted');
    expect(await tryAsTenant({ sink: { ref: serviceRef('display'), uri: '//other/' } })).to.include(
      'cannot name a host',
    );
  });

  it('mints a token only once the namespace allows it, for the right account and audience', async () => {
    const tls = selfSigned('broker');
    const sink = await startSink(undefined, tls);
    await cluster.apply(addressable('Service', 'secure', { url: sink.url, CACerts: tls.cert, audience: 'the-broker' }));
    await cluster.create('signed', {
      interval: '50ms',
      serviceAccountName: 'sender',
      sink: { ref: serviceRef('secure') },
    });
    const { Ready } = await cluster.notReady('signed', 'TokenUnavailable');
    expect(sink.requests).to.have.length(0);

    await cluster.plane.kubectl(Ready.message.split('Run: kubectl ')[1].split(' '));
    expect(await cluster.ready('signed')).to.deep.include({
      sinkAudience: 'the-broker',
      auth: { serviceAccountName: 'sender' },
    });
    const [token, ...others] = new Set(
      (await sink.next(5)).map(({ headers }) => headers.authorization!.replace('Bearer ', '')),
    );
    const review = async (audiences) =>
      (await cluster.call('POST', '/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token, audiences } }))
        .status;
    expect(others).to.have.length(0);
    expect((await review(['the-broker'])).user.username).to.equal(`system:serviceaccount:${cluster.namespace}:sender`);
    expect((await review(undefined)).authenticated).to.not.equal(true);
    expect(cluster.replicas[0]!.log).to.not.include(token);
  });

  it('does not dial a denied address', async () => {
    expect(await applyAsTenant({ sink: { uri: 'http://127.0.0.2:1/' } })).to.equal('accepted');
    expect((await cluster.status('mine', ({ Delivering }) => Delivering.message)).Delivering.message).to.include(
      'denied by --deny-cidr',
    );
  });

  it('keeps credentials, paths, queries and response bodies out of logs, metrics and Events', async () => {
    const sink = await startSink((_, response) => void response.writeHead(500).end('hush-body'));
    const secret = `http://hush-user:hush-word@127.0.0.1:${sink.port}/hush-path?key=hush-query`;
    await cluster.apply(configMap('words', { link: `${secret}\n` }));
    await cluster.create('checked', {
      configMapRef: { name: 'words' },
      variables: [{ name: 'link', format: 'uri' }],
      sink: { uri },
    });
    expect(await applyAsTenant({ sink: { uri: secret } })).to.equal('accepted');

    const { sinkUri } = await cluster.status('mine', ({ Delivering }) => Delivering.message);
    await until(async () => (await cluster.events()).filter(({ type }) => type === 'Warning').length === 2);
    const replica = cluster.replicas[0]!;
    expect(sinkUri).to.not.include('hush-word');
    expect(replica.log + (await replica.get('/metrics')).text + JSON.stringify(await cluster.events())).to.not.include(
      'hush',
    );
  });

  it('refuses a ref into another namespace even without the policy', async () => {
    await cluster.kubectl(['delete', 'validatingadmissionpolicybinding', 'sample-source-author-rights']);
    const spec = { sink: { ref: { ...serviceRef('display'), namespace: 'kube-system' } } };
    await until(async () => (await applyAsTenant(spec)) === 'accepted');
    expect((await cluster.notReady('mine', 'InvalidSink')).Ready.message).to.match(/^spec.sink.ref.namespace/);
  });
});
