import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { type Binaries, findBinaries } from '../../hack/control-plane/binaries.ts';
import { type ControlPlane, startControlPlane } from '../../hack/control-plane/control-plane.ts';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';

/** The command lines that name a folder. */
const processesUsing = (dir: string) =>
  execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(dir));

async function until(condition: () => boolean) {
  const signal = AbortSignal.timeout(30_000);
  while (!condition()) await sleep(50, undefined, { signal });
}

describe('the local control plane', () => {
  let binaries: Binaries;
  let scratch: string;

  before(async function () {
    this.timeout(600_000); // The first run may install the programs.
    binaries = await findBinaries();
  });
  beforeEach(() => (scratch = mkdtempSync(join(tmpdir(), 'plane-'))));
  afterEach(() => rmSync(scratch, { recursive: true }));

  describe('once started', () => {
    let plane: ControlPlane;
    before(async () => (plane = await startControlPlane({ binaries })));
    after(() => plane.stop());

    it('shows the same objects to kubectl and to requests', async () => {
      const input = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { x: '1' } });
      await plane.kubectl(['apply', '-f', '-'], { input });
      const { body } = await plane.request('PATCH', `${CONFIG_MAPS}/a`, { data: { y: 'é' } });
      expect(body.data).to.deep.equal({ x: '1', y: 'é' });
      expect(await plane.kubectl(['get', 'configmap', 'missing']).catch(String)).to.include('"missing" not found');
      expect(readdirSync(plane.dir)).to.include('kubectl-cache');
    });

    it('lets a service account in as itself, with no rights', async () => {
      await plane.kubectl(['create', 'serviceaccount', 'guest']);
      const kubeconfig = await plane.kubeconfigFor('default', 'guest');
      expect(await plane.kubectl(['get', 'configmaps'], { kubeconfig }).catch(String)).to.include(
        'User "system:serviceaccount:default:guest" cannot list',
      );
      expect(await plane.kubeconfigFor('default', 'nobody').catch(String)).to.include('"nobody" not found');
      expect((await plane.request('GET', CONFIG_MAPS, undefined, { token: 'wrong' })).status).to.equal(401);
    });

    it('keeps its address, data and credentials across a restart of the API server', async () => {
      await plane.request('POST', CONFIG_MAPS, { metadata: { name: 'kept' } });
      await plane.stopApiServer();
      expect(await plane.request('GET', CONFIG_MAPS).catch(String)).to.include('ECONNREFUSED');
      await plane.startApiServer();
      expect(await plane.kubectl(['get', 'configmaps', '-o', 'name'])).to.include('configmap/kept');
    });

    it('leaves no process and no folder when stopped', async () => {
      expect(processesUsing(plane.dir)).not.to.be.empty;
      await plane.stop();
      expect(existsSync(plane.dir)).to.equal(false);
      await until(() => processesUsing(plane.dir).length === 0);
    });
  });

  it('fails with the log of a program that cannot start', async () => {
    const etcd = join(scratch, 'etcd');
    writeFileSync(etcd, '#!/bin/sh\necho out of disk; exit 1\n', { mode: 0o755 });
    const failure = await startControlPlane({ binaries: { ...binaries, etcd } }).catch(String);
    expect(failure).to.include('etcd ended').and.include('out of disk');
  });

  const endings: Record<string, (parent: ReturnType<typeof spawn>) => void> = {
    'gets Ctrl-C': (parent) => parent.kill('SIGINT'),
    'is killed': (parent) => parent.kill('SIGKILL'),
    throws: (parent) => parent.stdin!.write('now'),
  };
  for (const [ending, end] of Object.entries(endings)) {
    it(`leaves nothing behind when its parent ${ending} during start-up`, async () => {
      const script = `
        import { startControlPlane } from './hack/control-plane/control-plane.ts';
        process.stdin.on('data', () => { throw new Error('on purpose'); });
        await startControlPlane({ binaries: ${JSON.stringify(binaries)} });`;
      const parent = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', script], {
        env: { ...process.env, TMPDIR: scratch },
      });
      const exited = once(parent, 'exit');
      try {
        await until(() => processesUsing(scratch).some((line) => line.startsWith(binaries.kubeApiserver)));
      } finally {
        end(parent);
        await exited;
      }
      await until(() => processesUsing(scratch).length === 0);
      expect(readdirSync(scratch).filter((name) => name.startsWith('sample-source'))).to.deep.equal([]);
    });
  }
});
