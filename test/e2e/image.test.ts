// What the Dockerfile's steps produce, run as its user would run it.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { ROOT } from '../../hack/install.ts';
import { useCluster } from '../support/cluster.ts';
import { replayDockerfile, type Stage } from '../support/dockerfile.ts';
import { useScratch } from '../support/scratch.ts';
import { useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';

describe('the image', () => {
  const scratch = useScratch();
  let building: Promise<Stage>;
  // The replay goes on while the control plane starts.
  before(() => void (building = replayDockerfile(scratch)).catch(() => {}));
  const cluster = useCluster();
  const startSink = useSinks();
  let image: Stage;
  let container: ChildProcess | undefined;

  before(async function () {
    this.timeout(300_000);
    image = await building;
    chmodSync(scratch.dir, 0o755);
  });
  afterEach(() => container?.kill('SIGKILL'));

  /** Only root can become the image's user. Anyone else is already as unprivileged. */
  function startContainer(args: string[], env: NodeJS.ProcessEnv) {
    const [program, ...words] = image.entrypoint!.map((word) => (word.startsWith('/') ? join(image.root, word) : word));
    expect(program).to.equal('node');
    const [uid, gid] = process.getuid!() === 0 ? image.user!.split(':').map(Number) : [];
    const options = { cwd: join(image.root, image.workdir), env: { ...image.env, ...env }, uid, gid };
    return (container = spawn(process.execPath, [...words, ...args], options));
  }

  it('is based on Node 24, and has a numeric user and group other than root', () => {
    expect(image.base).to.match(/^node:24\b/);
    expect(image.user).to.match(/^[1-9]\d*:[1-9]\d*$/);
  });

  it('holds the built program and its production dependencies, and nothing for development', () => {
    const app = join(image.root, image.workdir);
    expect(readdirSync(app)).to.have.members(['LICENSE', 'dist', 'node_modules', 'package.json']);
    const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
    const forDevelopment = Object.keys(packages).filter((path) => packages[path].dev);
    expect(forDevelopment).to.include('node_modules/typescript');
    expect(forDevelopment.filter((path) => existsSync(join(app, path)))).to.deep.equal([]);
  });

  it('runs the controller without root, and stops cleanly on SIGTERM', async () => {
    const [sink, collector] = [await startSink(), await startSink(() => 200)];
    const KUBECONFIG = join(scratch.dir, 'kubeconfig');
    writeFileSync(KUBECONFIG, readFileSync(cluster.kubeconfig), { mode: 0o644 });
    // Tracing and `fake` each load dependencies that nothing else does.
    const env = { KUBECONFIG, OTEL_EXPORTER_OTLP_ENDPOINT: collector.url };
    const child = startContainer([...image.cmd!, '--metrics-address=127.0.0.1:0'], env);
    const closed = once(child, 'close');
    let log = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (log += chunk));

    await cluster.create('hello', { messageTemplate: 'Hello {{fake "person.firstName"}}', sink: { uri: sink.url } });
    await until(() => sink.requests.length > 0 || child.exitCode !== null);
    expect(sink.requests[0]?.body, log).to.match(/^Hello \S/);

    child.kill('SIGTERM');
    expect(await closed, log).to.deep.equal([0, null]);
    expect(collector.at('/v1/traces')).to.not.have.length(0);
  });
});
