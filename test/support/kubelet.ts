// Plays the Deployment controller and the kubelet for a controller's Deployment, with a process in place of its pods.
import { freePort } from '../../hack/control-plane/ports.ts';
import { Replica, type TestCluster } from './cluster.ts';

const NAME = 'sample-source-controller';
const REVISION = 'deployment.kubernetes.io/revision';

export class Kubelet {
  /** By namespace. */
  readonly #pods = new Map<string, Replica>();
  #revision = 0;

  constructor(
    private readonly cluster: TestCluster,
    /** The program that an image runs. */
    private readonly programOf: (image: string) => string,
  ) {}

  /** Starts a pod with the Deployment's own account, arguments and environment, less the arguments that match. */
  async startPod(deployment, leftOut = /^$/) {
    const { serviceAccountName, containers } = deployment.spec.template.spec;
    const fieldAt = (path: string) => path.split('.').reduce((object, key) => object[key], deployment);
    const env = Object.fromEntries(
      containers[0].env.map(({ name, value, valueFrom }) => [name, value ?? fieldAt(valueFrom.fieldRef.fieldPath)]),
    );
    // A pod listens on all its interfaces, but a test must stay on loopback.
    const address = `127.0.0.1:${await freePort()}`;
    const args = containers[0].args
      .filter((arg) => !leftOut.test(arg))
      .map((arg) => arg.replace(/(?<=^--metrics-address=).*/, address).replace(/\$\((\w+)\)/, (_, name) => env[name]));
    const { plane, replicas } = this.cluster;
    const KUBECONFIG = await plane.kubeconfigFor(deployment.metadata.namespace, serviceAccountName);
    replicas.push(new Replica(plane.dir, args, { ...env, KUBECONFIG }, this.programOf(containers[0].image)));
    return replicas.at(-1)!.ready();
  }

  /** Replaces the namespace's pod, and leaves the ReplicaSet and the status that `kubectl rollout` reads. */
  async rollOut(namespace: string) {
    const path = `/apis/apps/v1/namespaces/${namespace}`;
    const deployment = await this.cluster.call('GET', `${path}/deployments/${NAME}`);
    const { apiVersion, kind, metadata, spec } = deployment;
    // The tests' sinks are on loopback.
    const pod = await this.startPod(deployment, /^--deny-cidr/);
    await this.stopPod(namespace);
    this.#pods.set(namespace, pod);

    await this.cluster.call('POST', `${path}/replicasets`, {
      metadata: {
        generateName: NAME,
        labels: spec.template.metadata.labels,
        annotations: { [REVISION]: String(++this.#revision) },
        ownerReferences: [{ apiVersion, kind, name: NAME, uid: metadata.uid, controller: true }],
      },
      spec: { selector: spec.selector, template: spec.template },
    });
    const { replicas } = spec;
    const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
    const status = { observedGeneration: metadata.generation, ...counts };
    await this.cluster.call('PATCH', `${path}/deployments/${NAME}/status`, { status });
  }

  async stopPod(namespace: string) {
    await this.#pods.get(namespace)?.stop();
  }
}
