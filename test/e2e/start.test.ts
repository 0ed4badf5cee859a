import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'chai';
import { ROOT } from '../../hack/install.ts';
import { until } from '../support/wait.ts';

describe('npm start', () => {
  it('shows events, takes every example through the kubectl that it prints, and leaves nothing after Ctrl-C', async function () {
    this.timeout(600_000);
    const child = spawn(process.execPath, ['--import', 'tsx', 'hack/start.ts'], {
      cwd: ROOT,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const exited = once(child, 'exit');
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    let kubectl = '';
    try {
      await until(() => output.includes('this is event 1') || child.exitCode !== null, 540_000);
      kubectl = /(\S+) get samplesources/.exec(output)![1]!;
      execFileSync(kubectl, ['apply', '-f', 'examples'], { cwd: ROOT });
      // The webhook has no Secret here, so it never calls its host. The nightly job is Ready, but has sent nothing.
      const others = '--field-selector=metadata.name!=daily-report';
      execFileSync(kubectl, ['wait', '--for=condition=Ready', 'samplesources', others]);
      execFileSync(kubectl, [
        'wait',
        '--for=condition=Delivering',
        'samplesources',
        `${others},metadata.name!=billing`,
      ]);
      await until(() => output.includes('samplesources/orders'));

      const setPath = /export PATH=.*/.exec(output)![0];
      for (const program of ['kubectl samplesource', 'sample-source']) {
        const status = execFileSync('sh', ['-c', `${setPath}; ${program} status billing`], { encoding: 'utf8' });
        expect(status).to.include('default/billing');
      }
    } finally {
      child.kill('SIGINT');
    }
    expect((await exited)[0]).to.equal(0);
    expect(existsSync(dirname(kubectl))).to.equal(false);
    await until(() => !execFileSync('ps', ['-A', '-ww', '-o', 'args']).includes(dirname(kubectl)));
  });
});
