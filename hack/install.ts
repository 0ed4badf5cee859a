// Installs the project on a local control plane, for `npm start`, the tests and the benchmark.
import { join } from 'node:path';
import type { ControlPlane } from './control-plane/control-plane.ts';

export const ROOT = join(import.meta.dirname, '..');
export const PROGRAM = join(ROOT, 'dist', 'main.js');

/** Applies config/ and the stand-ins for Knative. Resolves with a kubeconfig for the controller's own account. */
export async function install(plane: ControlPlane, root: string = ROOT): Promise<string> {
  await Promise.all([
    plane.kubectl(['apply', '-k', join(root, 'config')]),
    plane.kubectl(['apply', '-f', join(ROOT, 'hack', 'stand-ins.yaml')]),
  ]);
  await plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  return plane.kubeconfigFor('knative-samples', 'sample-source-controller');
}

/** A stand-in Knative Service or Broker that has this address. */
export function addressable(kind: 'Service' | 'Broker', name: string, address: object): object {
  const apiVersion = kind === 'Service' ? 'serving.knative.dev/v1' : 'eventing.knative.dev/v1';
  return { apiVersion, kind, metadata: { name }, status: { address } };
}
