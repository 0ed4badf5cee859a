// A tenant who may write SampleSources and nothing else must gain nothing by it.
import { expect } from 'chai';
import { Webhook } from 'standardwebhooks';
import { addressable } from '../../hack/install.ts';
import { selfSigned } from '../support/certificates.ts';
import { configMap, sampleSource, serviceRef, useCluster } from '../support/cluster.ts';
import { range, useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';

const CONTROLLER = 'knative-samples:sample-source-controller';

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

  /** Runs the command that a condition's message gives. */
  const follow = ({ message }) => cluster.plane.kubectl(message.split('Run: kubectl ')[1].split(' '));
  const core = (plural, namespace = cluster.namespace) => `/api/v1/namespaces/${namespace}/${plural}`;
  const claimsOf = ({ headers }) =>
    JSON.parse(Buffer.from(headers.authorization.split('.')[1], 'base64url').toString());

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
      'create serviceaccounts',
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
    const asDefault = specs.map((spec) => ({ ...spec, serviceAccountName: 'default' }));
    for (const spec of asDefault) expect(await tryAsTenant(spec)).to.include('create tokens for default');
    await grant('mint', '--verb=create', '--resource=serviceaccounts/token', '--resource-name=default');
    for (const spec of asDefault) await until(async () => (await tryAsTenant(spec)) === 'accepted');

    for (const spec of specs) expect(await tryAsTenant(spec)).to.include('create tokens for any service account');
    await grant('mint-all', '--verb=create', '--resource=serviceaccounts/token');
    for (const spec of specs) await until(async () => (await tryAsTenant(spec)) === 'accepted');
  });

  it("does not let them send as another source's account, or as default to another namespace", async () => {
    await cluster.create('theirs', { suspend: true, sink: { uri } });
    const { serviceAccountName } = (await cluster.ready('theirs')).auth;
    expect(await tryAsTenant({ serviceAccountName, sink: { uri } })).to.include(
      `create tokens for ${serviceAccountName}`,
    );

    const sink = { ref: { ...serviceRef('display'), namespace: 'other' } };
    expect(await tryAsTenant({ sink })).to.equal('accepted');
    expect(await tryAsTenant({ serviceAccountName: 'default', sink })).to.include('create tokens for default');
    const own = { ref: { ...sink.ref, namespace: cluster.namespace } };
    expect(await tryAsTenant({ serviceAccountName: 'default', sink: own })).to.equal('accepted');
  });

  it('lets them send only Secrets that they may read, in any field', async () => {
    const names = range(18).map((index) => `secret-${index}`);
    const from = (name) => ({ secretKeyRef: { name, key: 'key' } });
    const spec = (secrets) => ({
      configMapRef: { name: 'public' },
      serviceAccountName: 'sender',
      method: 'PUT',
      headers: secrets.slice(0, 16).map((name) => ({ name, valueFrom: from(name) })),
      sink: { uriFrom: from(secrets[16]) },
      signing: from(secrets[17]),
    });
    await grant('pods', '--verb=create', '--resource=pods');
    await grant('words', '--verb=get', '--resource=configmaps');
    await grant('mint', '--verb=create', '--resource=serviceaccounts/token');
    await grant('read', '--verb=get', '--resource=secrets', ...names.map((name) => `--resource-name=${name}`));
    await until(async () => (await tryAsTenant(spec(names))) === 'accepted');
    const fields = { 0: 'headers[0].valueFrom', 15: 'headers[15].valueFrom', 16: 'sink.uriFrom', 17: 'signing' };
    for (const [index, field] of Object.entries(fields)) {
      expect(await tryAsTenant(spec(names.with(Number(index), 'private')))).to.include(
        `spec.${field}.secretKeyRef: you must be allowed to get Secret private`,
      );
    }
    const headers = [
      { name: 'X-Team', value: 'shop' },
      { name: 'X-Id', valueFrom: { attribute: 'id' } },
    ];
    expect(await tryAsTenant({ sink: { uri }, headers })).to.equal('accepted');
  });

  it('lets them use a method other than POST only if they may create Pods', async () => {
    expect(await tryAsTenant({ method: 'POST', sink: { uri } })).to.equal('accepted');
    expect(await tryAsTenant({ method: 'GET', sink: { uri } })).to.include('allowed to create Pods here to use GET');
    await grant('pods', '--verb=create', '--resource=pods');
    await until(async () => (await tryAsTenant({ method: 'GET', sink: { uri } })) === 'accepted');
  });

  it('refuses a uri that changes the host of a ref', async () => {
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

    await follow(Ready);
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

  it('keeps an address that Knative cannot read out of the status', async () => {
    await cluster.apply(addressable('Service', 'odd', { url: `${uri}x?q=1#100%` }));
    await cluster.create('odd', { sink: { uri }, delivery: { deadLetterSink: { ref: serviceRef('odd') } } });
    expect(JSON.stringify(await cluster.notReady('odd', 'InvalidSink'))).to.not.include('100%');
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

  describe('identity', () => {
    const accounts = async () => (await cluster.call('GET', core('serviceaccounts'))).items;

    it('gives each source an account of its own, once it needs a token and the namespace allows that', async () => {
      const sink = await startSink();
      const longest = `${'a'.repeat(210)}.${'b'.repeat(42)}`;
      const fast = (path) => ({ interval: '100ms', sink: { uri: sink.url + path, audience: 'broker' } });
      await cluster.create('plain', { sink: { uri: `${sink.url}/plain` } });
      await cluster.create('daily', { ...fast('/daily'), interval: '24h' });
      await cluster.create('first', fast('/first'));
      const { metadata } = await cluster.create(longest, fast('/longest'));
      const waiting = await cluster.notReady('first', 'TokenUnavailable');
      expect(await accounts()).to.have.length(3);

      await follow(waiting.Ready);
      const names: string[] = [];
      for (const name of ['first', longest, 'daily', 'plain'])
        names.push((await cluster.ready(name)).auth.serviceAccountName);
      expect(new Set(names).size).to.equal(4);
      expect(names[0]).to.equal(waiting.auth.serviceAccountName);
      for (const [index, path] of ['/first', '/longest'].entries()) {
        const { sub } = claimsOf(await until(() => sink.at(path)[0]));
        expect(sub).to.equal(`system:serviceaccount:${cluster.namespace}:${names[index]}`);
      }
      const created = (await accounts()).filter((account) => account.metadata.ownerReferences);
      expect(created.map((account) => account.metadata.name)).to.have.members(names.slice(0, 3));
      expect(created.find((account) => account.metadata.name === names[1]).metadata.ownerReferences).to.deep.equal([
        {
          apiVersion: 'samples.knative.dev/v1alpha1',
          kind: 'SampleSource',
          name: longest,
          uid: metadata.uid,
          controller: true,
        },
      ]);

      // No garbage collector runs here, so the old account stays.
      await cluster.delete('first');
      await cluster.create('first', fast('/again'));
      const { serviceAccountName } = (await cluster.ready('first')).auth;
      expect(serviceAccountName).to.not.equal(names[0]);
      expect(claimsOf(await until(() => sink.at('/again')[0])).sub).to.include(serviceAccountName);

      await cluster.call('POST', core('serviceaccounts'), { metadata: { name: names[3] } });
      await cluster.edit('plain', { sink: { audience: 'broker' } });
      expect((await cluster.notReady('plain', 'TokenUnavailable')).Ready.message).to.include('does not own');
    });

    it('keeps status.auth whatever else is wrong', async () => {
      const invalid = { schedule: '61 * * * *' };
      const deadLetterSink = { ref: serviceRef('missing') };
      await cluster.create('own', { suspend: true, sink: { uri } });
      const { auth } = await cluster.ready('own');
      await cluster.edit('own', { delivery: { deadLetterSink } });
      expect((await cluster.notReady('own', 'SinkNotFound')).auth).to.deep.equal(auth);
      await cluster.edit('own', { ...invalid, serviceAccountName: 'sender' });
      expect((await cluster.notReady('own', 'InvalidSpec')).auth).to.deep.equal(auth);

      await cluster.create('named', { ...invalid, serviceAccountName: 'sender', sink: { uri } });
      expect((await cluster.notReady('named', 'InvalidSpec')).auth).to.deep.equal({ serviceAccountName: 'sender' });
    });

    it('publishes status.auth while a lookup hangs', async () => {
      const tls = selfSigned('webhook');
      const held: any[] = [];
      const webhook = await startSink((_, response) => void held.push(response), tls);
      const path = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
      await cluster.call('POST', path, {
        metadata: { name: 'slow' },
        webhooks: [
          {
            name: 'slow.example.com',
            clientConfig: { url: webhook.url, caBundle: btoa(tls.cert) },
            rules: [
              { apiGroups: [''], apiVersions: ['v1'], resources: ['serviceaccounts/token'], operations: ['CREATE'] },
            ],
            namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': cluster.namespace } },
            admissionReviewVersions: ['v1'],
            sideEffects: 'None',
            timeoutSeconds: 30,
          },
        ],
      });
      await cluster.kubectl([
        'create',
        'rolebinding',
        'tokens',
        '--clusterrole=sample-source-token-requester',
        `--serviceaccount=${CONTROLLER}`,
      ]);
      await until(() => {
        void cluster.plane.request('POST', `${core('serviceaccounts')}/sender/token`, { spec: {} }).catch(() => {});
        return held.length > 0;
      });
      await cluster.create('slow', { serviceAccountName: 'sender', sink: { uri, audience: 'broker' } });
      const status = await until(async () => (await cluster.call('GET', `${cluster.sourcesPath}/slow`)).status);
      expect(status).to.deep.equal({ auth: { serviceAccountName: 'sender' } });
      await cluster.call('DELETE', `${path}/slow`);
    });
  });

  describe('headers', () => {
    const headers = [
      { name: 'Authorization', prefix: 'Bearer ', valueFrom: { secretKeyRef: { name: 'webhook', key: 'token' } } },
      { name: 'X-Team', value: 'hush-literal' },
    ];
    const putSecret = (stringData) =>
      cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'webhook' }, stringData });

    it('come from a Secret once the namespace allows it, and go only to the sink', async () => {
      const sink = await startSink((request, response) => {
        if (request.path === '/dead') return 202;
        return void response.writeHead(400).end(JSON.stringify(request.headers));
      });
      const delivery = { deadLetterSink: { uri: `${sink.url}/dead` } };
      await cluster.create('hook', { interval: '100ms', headers, sink: { uri: `${sink.url}/in?key=query` }, delivery });
      await follow((await cluster.notReady('hook', 'SecretUnreadable')).Ready);
      await cluster.notReady('hook', 'SecretNotFound');
      await putSecret({ token: 'hush-token\n' });

      const status = await cluster.status('hook', ({ Delivering }) => Delivering.status === 'False');
      expect(sink.at('/in?key=query')[0]!.headers).to.include({
        authorization: 'Bearer hush-token',
        'x-team': 'hush-literal',
      });
      const dead = await until(() => sink.at('/dead')[0]);
      expect(atob(dead.headers['ce-knativeerrordata']!)).to.include('withheld').and.not.include('hush');
      const table = await cluster.kubectl(['get', 'samplesources']);
      expect(table).to.include(`${sink.url}/in`).and.not.include('query');
      expect(status.sinkUri).to.equal(`${sink.url}/in?key=query`);
      const replica = cluster.replicas[0]!;
      const seen = [dead, status, await cluster.events(), replica.log, await replica.get('/metrics')];
      expect(JSON.stringify(seen)).to.not.include('hush');
    });

    it('go with a signed call to a chat webhook whose URL shows nowhere, and is rotated with its key', async () => {
      const [oldKey, newKey] = ['a', 'b'].map((letter) => `whsec_hush${letter.repeat(28)}`);
      const sink = await startSink(async ({ path }, response) => {
        if (!path.includes('old')) return 202;
        const isSecond = sink.requests.length > 1;
        if (isSecond) await putSecret({ url: `${sink.url}/hush-new`, key: newKey });
        return void response.writeHead(isSecond ? 401 : 400).end(`no such hook: ${path}`);
      });
      await putSecret({ url: `${sink.url}/hush-old?key=hush-query\n`, key: oldKey });
      const from = (key) => ({ secretKeyRef: { name: 'webhook', key } });
      await cluster.create('chat', {
        interval: '500ms',
        messageTemplate: '{"text": "Hello"}',
        eventSubject: 'Büro',
        method: 'PUT',
        sink: { uriFrom: from('url') },
        signing: from('key'),
        headers: [{ name: 'Idempotency-Key', valueFrom: { attribute: 'id' } }],
        delivery: { deadLetterSink: { uri: `${sink.url}/dead` } },
      });
      await follow((await cluster.notReady('chat', 'SecretUnreadable')).Ready);

      const rotated = await until(() => sink.at('/hush-new')[0]);
      const [first, dead] = [sink.at('/hush-old?key=hush-query')[0]!, sink.at('/dead')[0]!];
      expect(new Webhook(oldKey!).verify(first.body, first.headers)).to.eql({ text: 'Hello' });
      expect(new Webhook(newKey!).verify(rotated.body, rotated.headers)).to.eql({ text: 'Hello' });
      expect([first.method, first.headers['idempotency-key']]).to.eql(['PUT', first.id]);
      expect(dead.method).to.equal('POST');
      expect(dead.headers).to.not.have.any.keys('webhook-signature', 'idempotency-key');
      const { knativeerrordest, knativeerrordata } = JSON.parse(dead.body);
      expect([knativeerrordest, (await cluster.ready('chat')).sinkUri]).to.eql([sink.url, sink.url]);

      const replica = cluster.replicas[0]!;
      const shown = [['get', '-o', 'wide'], ['get', '-o', 'yaml'], ['describe']].map((command) =>
        cluster.kubectl([...command, 'samplesource/chat']),
      );
      const seen = await Promise.all([...shown, cluster.events(), replica.get('/metrics')]);
      expect(JSON.stringify([seen, dead, atob(knativeerrordata), replica.log])).to.not.include('hush');
    });

    it('suggest the key of the Secret that was probably meant', async () => {
      await putSecret({ TOKEN: 'hush' });
      await cluster.create('hook', { headers, sink: { uri: (await startSink()).url } });
      await follow((await cluster.notReady('hook', 'SecretUnreadable')).Ready);
      const { Ready } = await cluster.notReady('hook', 'SecretNotFound');
      expect(Ready.message).to.include('has no key token; did you mean "TOKEN"?');
    });

    it('are read again after a 401, which ends a long backoff, with a Role for just that Secret', async () => {
      const sink = await startSink((request) => (request.headers.authorization === 'Bearer new' ? 202 : 401));
      await putSecret({ token: 'old' });
      await cluster.kubectl([
        'create',
        'role',
        'webhook',
        '--verb=get',
        '--resource=secrets',
        '--resource-name=webhook',
      ]);
      await cluster.kubectl(['create', 'rolebinding', 'webhook', '--role=webhook', `--serviceaccount=${CONTROLLER}`]);
      const delivery = { retry: 1, backoffDelay: 'PT1H' };
      const spec = { interval: '24h', headers, sink: { uri: sink.url }, delivery };
      // The key changes between the controller's read and the sink's answer.
      const check = sink.respond;
      sink.respond = async (request, response) => {
        if (sink.requests.length === 1) await putSecret({ token: 'new' });
        return check(request, response);
      };
      await cluster.create('daily', { ...spec, startAt: new Date().toISOString() });
      await until(() => sink.accepted()[0], 20_000);
      expect(sink.requests.map(({ sequence, status }) => [sequence, status])).to.deep.equal([
        [0, 401],
        [0, 202],
      ]);
    });

    it("cannot set Authorization beside an Addressable's audience", async () => {
      await cluster.apply(addressable('Service', 'secure', { url: uri, audience: 'broker' }));
      await cluster.create('both', {
        headers: [{ name: 'Authorization', value: 'a' }],
        sink: { ref: serviceRef('secure') },
      });
      expect((await cluster.notReady('both', 'InvalidHeader')).Ready.message).to.include('OIDC audience');
    });
  });

  describe('a sink in another namespace', () => {
    let other: string;
    beforeEach(async () => {
      other = `${cluster.namespace}-other`;
      await cluster.call('POST', '/api/v1/namespaces', { metadata: { name: other } });
    });
    const inOther = (args, input?) =>
      cluster.plane.kubectl(['--namespace', other, ...args], { input: JSON.stringify(input) });
    const allow = (object, list) =>
      inOther(['annotate', '--overwrite', object, `samples.knative.dev/allow-from=${list}`]);
    const ref = () => ({ ...serviceRef('shared'), namespace: other });
    const SHARED = 'services.serving.knative.dev/shared';

    it('is used only while it allows the namespace, and shows nothing of itself before', async () => {
      const sink = await startSink();
      const refusal = async (name) => {
        const status = await cluster.notReady(name, 'SinkNotFound');
        expect(status).to.not.have.any.keys('sinkUri', 'sinkAudience');
        return status.Ready.message;
      };
      await cluster.create('missing', { interval: '50ms', sink: { ref: ref() } });
      await cluster.create('no-kind', { sink: { ref: { ...ref(), apiVersion: 'example.com/v1' } } });
      const message = await refusal('missing');
      expect(message).to.include('samples.knative.dev/allow-from');
      expect(await refusal('no-kind')).to.equal(message);

      await inOther(['apply', '-f', '-'], addressable('Service', 'shared', { url: sink.url }));
      await allow(SHARED, `${cluster.namespace}x,x${cluster.namespace}`);
      await cluster.create('refused', { sink: { ref: ref() } });
      expect(await refusal('refused')).to.equal(message);
      expect(sink.requests).to.have.length(0);

      await allow(SHARED, `shop, ${cluster.namespace}`);
      expect((await sink.next())[0]!.headers).to.include({ 'kn-namespace': cluster.namespace });
      await cluster.ready('missing');
      await inOther(['annotate', SHARED, 'samples.knative.dev/allow-from-']);
      expect(await refusal('missing')).to.equal(message);
    });

    it('can be a core Service, and a dead-letter sink', async () => {
      await inOther(['create', 'service', 'clusterip', 'dead', '--tcp=80']);
      const deadLetterSink = { ref: { apiVersion: 'v1', kind: 'Service', name: 'dead', namespace: other } };
      await cluster.create('core', { suspend: true, sink: { uri }, delivery: { deadLetterSink } });
      expect((await cluster.notReady('core', 'SinkNotFound')).Ready.message).to.include('deadLetterSink.ref: found no');
      await allow('service/dead', '*');
      expect((await cluster.ready('core')).deadLetterSinkUri).to.include(`http://dead.${other}.svc.`);
    });

    it("gets a token only for an audience in its own namespace, or one that the source's author chose", async () => {
      const announce = (audience) =>
        inOther(['apply', '-f', '-'], addressable('Service', 'shared', { url: uri, audience }));
      const audience = `eventing.knative.dev/broker/${cluster.namespace}/default`;
      await announce(audience);
      await allow(SHARED, '*');
      await cluster.create('open', { suspend: true, sink: { ref: ref() } });
      await cluster.create('chosen', { suspend: true, sink: { ref: ref(), audience } });
      expect((await cluster.notReady('open', 'InvalidSink')).Ready.message).to.match(/^spec.sink.audience: /);
      await cluster.notReady('chosen', 'TokenUnavailable');
      await announce(`eventing.knative.dev/broker/${other}/default`);
      await cluster.notReady('open', 'TokenUnavailable');
    });

    it('is refused by a controller that serves one namespace', async () => {
      await cluster.stopReplicas();
      await cluster.startReplica(['--namespace', cluster.namespace]);
      await cluster.create('alone', { sink: { ref: ref() } });
      expect((await cluster.notReady('alone', 'InvalidSink')).Ready.message).to.include('--namespace');
    });
  });
});
