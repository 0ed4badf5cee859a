// Runs the examples of docs/gitops.md and docs/migration.md with the real kustomize, Helm and Lua.
import { cpSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect } from 'chai';
import { parse, parseAllDocuments } from 'yaml';
import { PROGRAM, ROOT } from '../../hack/install.ts';
import { findTool } from '../../hack/tools.ts';
import { useScratch } from '../support/scratch.ts';
import { useSinks } from '../support/sink.ts';
import { blocksOf } from './pages.ts';

const page = (name: string) => readFileSync(join(ROOT, 'docs', name), 'utf8');
/** The code blocks whose first line names a file. */
const filesIn = (text: string) =>
  new Map(Array.from(text.matchAll(/^```\w+\n# (\S+)\n([^]*?)^```/gm), ([, name, body]) => [name!, body!]));
const commandsIn = (text: string) => /^```sh\n([^]*?)\n```/m.exec(text)![1]!.split('\n');

describe('the GitOps and migration pages', () => {
  const scratch = useScratch();
  const startSink = useSinks();
  const [gitops, migration] = [page('gitops.md'), page('migration.md')];
  const [kustomizeCommand, helmCommand] = commandsIn(gitops);
  const run = (command: string) => scratch.run(command, scratch.dir);

  before(async function () {
    this.timeout(600_000);
    const tools = [await findTool('kustomize'), await findTool('helm', 'kubernetes-helm'), await findTool('lua')];
    scratch.write('bin/sample-source', `#!/bin/sh\nexec node '${PROGRAM}' "$@"\n`, 0o755);
    scratch.env.PATH = [join(scratch.dir, 'bin'), scratch.env.PATH, ...tools.map(dirname)].join(delimiter);
    scratch.env.KUBECONFIG = join(scratch.dir, 'no-cluster');
    for (const [name, text] of filesIn(gitops)) scratch.write(name, text);
    scratch.write('chart/Chart.yaml', 'apiVersion: v2\nname: example\nversion: 1.0.0\n');
    scratch.write('chart/message.txt', 'shop event {{.sequence}}');
    cpSync(join(ROOT, 'config'), join(scratch.dir, 'sample-source'), { recursive: true });
  });

  it('install the controller with its image and its alerts, and hide the CRD from Knative at first', async () => {
    const objects = parseAllDocuments(await run('kustomize build controller')).map((document) => document.toJS());
    const ducks = objects.filter(({ metadata }) => metadata.labels['duck.knative.dev/source']);
    expect(ducks.map(({ kind }) => kind)).to.eql(['ClusterRole']);
    const { Deployment, PodMonitor, PrometheusRule } = Object.fromEntries(objects.map((each) => [each.kind, each]));
    expect(Deployment.spec.template.spec.containers[0].image).to.match(/^registry\.example\.com\/sample-source:\d/);
    for (const { metadata } of [PodMonitor, PrometheusRule]) expect(metadata.labels).to.have.property('release');
  });

  it("install nothing that Flux's postBuild would take for a variable, or for an escape of one", async () => {
    expect(await run('kustomize build controller'))
      .to.include('$datasource')
      .and.not.match(/\$[{$]/);
  });

  it("carry kustomize's generated names into a source", async () => {
    const objects = parseAllDocuments(await run('kustomize build app')).map((document) => document.toJS());
    const { ConfigMap, Secret, SampleSource } = Object.fromEntries(objects.map((object) => [object.kind, object]));
    expect(SampleSource.spec.configMapRef.name)
      .to.equal(ConfigMap.metadata.name)
      .and.match(/^greeting-\w+$/);
    expect(SampleSource.spec.headers[0].valueFrom.secretKeyRef.name)
      .to.equal(Secret.metadata.name)
      .and.match(/^webhook-\w+$/);
    expect(await run(kustomizeCommand!)).to.equal('shop/hello: At 09:00, every day (UTC)\n1 SampleSource is valid\n');
  });

  it("carry a Secret's generated name into the sink's URL and the signing key too", async () => {
    const from = { secretKeyRef: { name: 'webhook', key: 'authorization' } };
    const patch = JSON.stringify([
      { op: 'replace', path: '/spec/sink', value: { uriFrom: from } },
      { op: 'add', path: '/spec/signing', value: from },
    ]);
    cpSync(join(scratch.dir, 'app'), join(scratch.dir, 'chat'), { recursive: true });
    const patches = JSON.stringify([{ target: { kind: 'SampleSource' }, patch }]);
    scratch.write('chat/kustomization.yaml', `${filesIn(gitops).get('app/kustomization.yaml')}patches: ${patches}\n`);
    const objects = parseAllDocuments(await run('kustomize build chat')).map((document) => document.toJS());
    const { Secret, SampleSource } = Object.fromEntries(objects.map((object) => [object.kind, object]));
    const { sink, signing } = SampleSource.spec;
    for (const field of [sink.uriFrom, signing]) expect(field.secretKeyRef.name).to.equal(Secret.metadata.name);
  });

  it('give a source whose generated Secret reaches the sink', async () => {
    const sink = await startSink();
    const built = await run('kustomize build app');
    scratch.write('built.yaml', built.replace(/schedule: .*/, 'count: 1\n  interval: 10ms'));
    await run(`sample-source run -f built.yaml --sink ${sink.url}`);
    expect(sink.requests[0]!.headers).to.include({ authorization: 'Bearer example' });
  });

  it('get a template past Helm in three ways', async () => {
    const bodies = (await run(helmCommand!)).match(/shop event.*/g);
    expect(bodies).to.eql([0, 1, 2, 0, 1, 2, 0, 1, 2].map((sequence) => `shop event ${sequence}`));
  });

  it('are right that Helm drops a variable and freezes the time', async () => {
    scratch.write('plain/Chart.yaml', 'apiVersion: v2\nname: plain\nversion: 1.0.0\n');
    scratch.write('plain/templates/a.yaml', "messageTemplate: '<{{.sequence}}> {{now}}'\n");
    expect(await run('helm template plain')).to.match(/messageTemplate: '<> \d{4}-/);
  });

  it("give Argo CD a source's health", async () => {
    const [script] = Object.values<string>(parse(filesIn(gitops).get('argocd-cm.yaml')!).data);
    const statusOf = (word: string, ready: string, reason = '', generation = 2) =>
      `{observedGeneration = ${generation}, status = "${word}", conditions = {{type = "Delivering", status = "False"}, {type = "Ready", status = "${ready}", reason = "${reason}"}}}`;
    // Only Healthy lets a later wave start, and Degraded fails the sync.
    const cases = [
      ['nil', 'Progressing'],
      [statusOf('Running', 'True', '', 1), 'Progressing'],
      [statusOf('Pending', 'Unknown'), 'Progressing'],
      [statusOf('Pending', 'False', 'SinkNotFound'), 'Progressing'],
      [statusOf('Pending', 'False', 'SinkNotAddressable'), 'Progressing'],
      [statusOf('Pending', 'False', 'InvalidTemplate'), 'Degraded'],
      [statusOf('Running', 'True'), 'Healthy'],
      [statusOf('Suspended', 'True'), 'Healthy'],
      [statusOf('Completed', 'False', 'SinkNotFound'), 'Healthy'],
      [statusOf('Incomplete', 'True'), 'Degraded'],
    ];
    const reasons = Array.from(script!.matchAll(/(\w+) = true/g), ([, reason]) => reason);
    expect(reasons).to.include('SinkNotFound');
    for (const reason of reasons) expect(page('operations.md')).to.include(`\`${reason}\``);
    const calls = cases.map(([status]) => `print(health({metadata = {generation = 2}, status = ${status}}).status)`);
    // Argo CD does not load Lua's string library.
    const sandbox = 'string = nil; getmetatable("").__index = nil';
    scratch.write('health.lua', [sandbox, `function health(obj)\n${script}\nend`, ...calls].join('\n'));
    expect((await run('lua health.lua')).trim().split('\n')).to.eql(cases.map(([, health]) => health));
  });

  it('convert a PingSource as shown', async () => {
    const name = 'base/report.yaml';
    scratch.write(name, filesIn(migration).get(name)!);
    for (const command of commandsIn(migration)) await run(command);
    const [, converted] = blocksOf('docs/migration.md').filter(({ language }) => language === 'yaml');
    expect(readFileSync(join(scratch.dir, name), 'utf8')).to.equal(converted!.text);
  });
});
