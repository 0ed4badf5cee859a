// Replicas, an API server, a sink and a dead-letter sink on one virtual clock. All chance comes from the seed.
// It records what a user could see: requests, stored objects, log lines and counts of outcomes.
import { hash } from 'node:crypto';
import { VirtualClock } from '../support/virtual-clock.ts';
import { ApiModel } from './api-model.ts';
import { Random } from './random.ts';
import { SimulatedReplica, THIS_BUILD } from './replica.ts';

/** One request, as the sink saw it. */
export interface Attempt {
  /** Of the source. */
  name: string;
  id: string;
  sequence: number;
  body: string;
  timeMs: number;
  /** 'trigger' or 'backfill', on a run made by hand. */
  manual: string | undefined;
  arrivedMs: number;
  /** The sink took the event, whether or not its answer got back. */
  accepted: boolean;
  reply: Reply;
  /** What the replica heard: 0 for a refused connection or a timeout, and undefined if it broke the request off. */
  status: number | undefined;
  timeoutMs: number;
  /** When the request was answered or broken off. Infinity while it is open. */
  endedMs: number;
  replica: SimulatedReplica;
}

export interface Reply {
  /** 0 refuses the connection. */
  status: number;
  /** Infinity never answers. */
  delayMs: number;
  retryAfter?: string;
  body?: string;
}

export type Responder = (attempt: Attempt) => number | (Partial<Reply> & { status: number });

/** For a source's `delivery.deadLetterSink`. */
export const deadLetterSinkOf = (name: string) => ({ uri: `http://dead-letters.test/${name}` });

export class World extends Random {
  readonly clock = new VirtualClock();
  readonly api = new ApiModel(this.clock);
  readonly attempts: Attempt[] = [];
  readonly deadLetters: Attempt[] = [];
  readonly logs: { level: string; atMs: number; msg: string; [field: string]: any }[] = [];
  /** The events metric, summed over all replicas. */
  readonly outcomes = { sent: 0, dead_lettered: 0, failed: 0, skipped: 0 };
  readonly #replicas: SimulatedReplica[] = [];
  /** For the replicas that start from now on, in place of their usual ones. */
  settings = {};
  apiDownUntilMs = 0;
  /** Every request to the API server takes this much longer, and succeeds if its sender waits. */
  apiDelayMs = 0;
  /** The share of writes that are refused, lose their answer, or land after their timeout. */
  writeFaultRate = 0;
  /** The share of Lease writes that get a 429. */
  leaseRefusalRate = 0;
  /** How the sink answers, unless a test replaces `respond`. */
  sink = { failureRate: 0, delayMs: 5 };
  respond: Responder = () => (this.chance(this.sink.failureRate) ? 503 : 202);
  respondToDeadLetter: Responder = () => 202;

  constructor(
    readonly seed: number,
    private readonly build = THIS_BUILD,
  ) {
    super(seed);
  }

  get replicas() {
    return this.#replicas.filter(({ alive, stopping }) => alive && !stopping);
  }

  get dead() {
    return this.#replicas.filter(({ alive }) => !alive);
  }

  startReplica(skewMs = 0, build = this.build) {
    const identity = `replica-${this.between(100, 999)}-${this.#replicas.length}`;
    this.#replicas.push(new SimulatedReplica(this, identity, skewMs, build));
    return this.#replicas.at(-1)!;
  }

  create(name: string, spec: object, namespace = `team-${this.between(1, 2)}`) {
    const digest = hash('md5', `${this.seed}/${name}/${this.api.history.length}`);
    const uid = digest.replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');
    // Kubernetes keeps this time in whole seconds.
    const creationTimestamp = new Date(this.clock.nowMs()).toISOString().replace(/\.\d+/, '');
    const metadata = { name, namespace, uid, generation: 1, creationTimestamp };
    const object = { metadata, spec: { sink: { uri: `http://sink.test/${name}` }, ...spec } };
    this.api.put('samplesources', this.api.touch(object, 'create', object.spec), 'ADDED');
  }

  source(name: string) {
    return this.api.get('samplesources', name);
  }

  deleteLeases() {
    for (const lease of this.api.list('leases')) this.api.put('leases', lease, 'DELETED');
  }

  /** A field that is undefined in `change` is removed. */
  edit(name: string, change: object, manager = 'patch') {
    const changed = Object.entries(change).filter(([field, value]) => value !== this.source(name).spec[field]);
    const source = this.api.touch(this.source(name), manager, Object.fromEntries(changed));
    const metadata = { ...source.metadata, generation: source.metadata.generation + 1 };
    const spec = JSON.parse(JSON.stringify({ ...source.spec, ...change }));
    this.api.put('samplesources', { ...source, metadata, spec });
  }

  annotate(name: string, added: Record<string, string>) {
    const source = this.source(name);
    const annotations = { ...source.metadata.annotations, ...added };
    this.api.put('samplesources', { ...source, metadata: { ...source.metadata, annotations } });
  }

  wipeStatus(name: string) {
    const { metadata, spec } = this.source(name);
    this.api.put('samplesources', { metadata, spec });
  }

  delete(name: string) {
    this.api.put('samplesources', this.source(name), 'DELETED');
  }

  createConfigMap(name: string, namespace: string, data: Record<string, string>) {
    this.api.put('configmaps', { metadata: { name, namespace, uid: `uid-${name}` }, data }, 'ADDED');
  }

  receive({ endpoint, message: { headers, body }, timeoutMs }, replica: SimulatedReplica) {
    const header = (name: string) => (headers.includes(name) ? headers[headers.indexOf(name) + 1] : undefined);
    const [id, sequence, time, manual] = ['ce-id', 'ce-sequence', 'ce-time', 'ce-manual'].map(header);
    const attempt: Attempt = {
      name: endpoint.path.slice(1),
      id,
      sequence: Number(sequence),
      body: String(body),
      timeMs: Date.parse(time),
      manual,
      arrivedMs: this.clock.nowMs(),
      accepted: false,
      reply: { status: 0, delayMs: this.between(1, this.sink.delayMs) },
      status: undefined,
      timeoutMs,
      endedMs: Infinity,
      replica,
    };
    const isDeadLetter = endpoint.url === deadLetterSinkOf(attempt.name).uri;
    const answer = isDeadLetter ? this.respondToDeadLetter(attempt) : this.respond(attempt);
    const reply = Object.assign(attempt.reply, typeof answer === 'number' ? { status: answer } : answer);
    attempt.accepted = reply.status >= 200 && reply.status < 300 && reply.delayMs < timeoutMs;
    (isDeadLetter ? this.deadLetters : this.attempts).push(attempt);
    return { attempt, reply };
  }
}
