// `npm start`: a real API server on loopback, the controller, the display and one example source.
// Nothing here touches the user's own kubeconfig, and nothing outlives this process.
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type ControlPlane, startControlPlane } from './control-plane/control-plane.ts';
import { freePort } from './control-plane/ports.ts';
import { spawnTethered, type TetheredProcess } from './control-plane/tether.ts';
import { addressable, install, PROGRAM, ROOT } from './install.ts';

const programs: TetheredProcess[] = [];

async function start(plane: ControlPlane): Promise<void> {
  const displayAddress = `127.0.0.1:${await freePort()}`;
  run(['display', '--address', displayAddress], undefined);

  console.log('Installing config/, and stand-ins for a Knative Service and Broker');
  const kubeconfig = await install(plane);
  const logPath = join(plane.dir, 'controller.log');
  run(['controller', '--kubeconfig', kubeconfig], logPath);

  const address = { url: `http://${displayAddress}` };
  const items = [addressable('Service', 'event-display', address), addressable('Broker', 'default', address)];
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  await plane.kubectl(['apply', '-f', '-', '-f', join(ROOT, 'examples', 'hello.yaml')], { input });

  await writeScripts(plane);
  console.log(`
Applied examples/hello.yaml. From another terminal, this kubectl talks to the local API server:

  ${plane.dir}/kubectl get samplesources
  ${plane.dir}/kubectl apply -f examples/orders.yaml

To follow the guides, put it on your PATH, with sample-source and the plugin kubectl samplesource:

  export PATH=${quoted(plane.dir)}:"$PATH"

The Service event-display and the Broker default both print here.
The controller logs to ${logPath}. Ctrl-C stops everything.
`);
}

function run(args: string[], logPath: string | undefined): void {
  const program = spawnTethered(process.execPath, [PROGRAM, ...args], { logPath, env: process.env });
  programs.push(program);
  void program.exited.then(() => stop(program.failure(`${args[0]} ended`)));
}

/** Programs that use the local API server, whatever cluster the user's own kubeconfig names. */
async function writeScripts({ dir, kubectlPath, adminKubeconfig }: ControlPlane): Promise<void> {
  // Variables and not flags, because kubectl refuses flags before the name of a plugin.
  const variables = `KUBECONFIG=${quoted(adminKubeconfig)} KUBECACHEDIR=${quoted(join(dir, 'cache'))}`;
  for (const [name, program] of Object.entries({ kubectl: kubectlPath, 'sample-source': PROGRAM })) {
    await writeFile(join(dir, name), `#!/bin/sh\nexport ${variables}\nexec ${quoted(program)} "$@"\n`, { mode: 0o755 });
  }
  await symlink(PROGRAM, join(dir, 'kubectl-samplesource'));
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

let plane: ControlPlane | undefined;
let stopping = false;

async function stop(error?: Error): Promise<void> {
  if (stopping) return;
  stopping = true;
  if (error) console.error(error.message);
  await Promise.all(programs.map((program) => program.kill()));
  await plane?.stop();
  process.exit(error ? 1 : 0);
}

for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => void stop());
try {
  console.log('Starting etcd and kube-apiserver on loopback');
  plane = await startControlPlane();
  await start(plane);
} catch (error) {
  await stop(error as Error);
}
