// Runs one source in a test: the real worker and outbox, with a sink, Secrets and a status that are kept in memory.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { systemClock as clock } from '../runtime/clock.ts';
import { openOutbound, type Outbound } from '../runtime/command/outbound.ts';
import type { SourceKind } from '../runtime/controller/kind.ts';
import { LocalRun } from '../runtime/controller/local-run.ts';
import type { Services } from '../runtime/controller/supervisor.ts';
import { Scheduler } from '../runtime/delivery/scheduler.ts';
import { DEFAULT_DENIED_CIDRS } from '../runtime/http/deny-list.ts';
import type { SourceObject } from '../runtime/kube/source-object.ts';
import { unknownFields } from '../runtime/manifests/object-faults.ts';
import type { Inputs } from '../runtime/resolve/inputs.ts';
import { readSecretTexts } from '../runtime/resolve/secret-texts.ts';
import { Problem } from '../runtime/schema/problem.ts';
import { secretFieldsOf } from '../runtime/schema/secret-fields.ts';
import type { SourceSpec } from '../runtime/schema/source-fields.ts';
import { type Condition, findCondition } from '../runtime/schema/source-status.ts';
import { statusOf } from '../runtime/status/status.ts';
import { createLog } from '../runtime/telemetry/log.ts';
import { defineSource, namesOf } from './define-source.ts';
import type { SourceDefinition } from './definition.ts';
import { kindOf, specJsonSchemaOf } from './kind.ts';
import { checkpointJson } from './saved-state.ts';
import type { KitStatus } from './status.ts';
import { type TestAnswer, type TestEvent, TestSink } from './test-sink.ts';
import type { KitTypes } from './worker.ts';

/** By the name of the Secret, and then by key. */
export type TestSecrets = Record<string, Record<string, string>>;

export interface TestOptions<Spec> {
  /** It needs no `sink`. Whatever it names, events go to `events`, and dead letters to `deadLetters`. */
  spec: Spec & Partial<SourceSpec>;
  secrets?: TestSecrets;
  /** As an earlier version of the source may have stored it. */
  checkpoint?: unknown;
}

const POLL_MS = 5;
const PATIENCE_MS = 15_000;

/** Creates the source, and resolves once `run` has been called or the status says why not. Rejects for an invalid spec. */
export async function testSource<Spec extends z.ZodObject, Checkpoint, Own extends z.ZodObject>(
  definition: SourceDefinition<Spec, Checkpoint, Own>,
  options: TestOptions<z.input<Spec>>,
): Promise<TestSource<z.input<Spec>, Checkpoint, z.output<Own>>> {
  const { component } = namesOf(defineSource(definition));
  const outbound = await openOutbound(DEFAULT_DENIED_CIDRS, {}, { serviceName: component, warn() {} });
  const source = new TestSource<z.input<Spec>, Checkpoint, z.output<Own>>(definition, outbound, options);
  await source
    .until(() => source.condition('Ready').status !== 'Unknown')
    .catch(async (error: unknown) => {
      await source.stop();
      throw error;
    });
  return source;
}

export class TestSource<Spec, Checkpoint, Own> {
  /** The lines of the log, at every level. */
  readonly logs: Record<string, unknown>[] = [];
  readonly #kind: SourceKind<KitTypes>;
  readonly #sink = new TestSink();
  readonly #services: Services;
  #secrets: TestSecrets;
  #inputs: Inputs<KitTypes>;
  #run: LocalRun<KitTypes>;
  #status: KitStatus;
  #hasFinalizer = false;
  #isStopped = false;

  constructor(
    private readonly definition: SourceDefinition,
    private readonly outbound: Outbound,
    { spec, secrets = {}, checkpoint }: TestOptions<Spec>,
  ) {
    this.#kind = kindOf(definition);
    this.#services = {
      clock,
      log: createLog('debug', { write: (line) => void this.logs.push(JSON.parse(line)) }),
      scheduler: new Scheduler(clock),
      fetch: outbound.fetch,
      onChange: () => void clock.after(0, () => this.#reconcile()),
      onProgress() {},
      onFirstAttempt() {},
      onSettled() {},
    };
    const names = { name: 'test', namespace: 'default', uid: randomUUID() };
    const metadata = { ...names, creationTimestamp: new Date().toISOString(), generation: 1, resourceVersion: '1' };
    const stored = checkpoint === undefined ? {} : { checkpoint: checkpointJson(checkpoint), revision: 1 };
    this.#status = { progress: { sent: 0, failed: 0, ...stored } };
    this.#secrets = secrets;
    this.#inputs = this.#resolve({ metadata, spec: { sink: { uri: 'http://sink.test' }, ...spec } });
    this.#run = this.#newRun();
  }

  /** The events that the sink has accepted, in the order of their arrival. */
  get events(): TestEvent[] {
    return this.#sink.events;
  }

  get deadLetters(): TestEvent[] {
    return this.#sink.deadLetters;
  }

  /** As the controller would write it at this moment. */
  get status(): KitStatus & Partial<Own> {
    this.#reconcile();
    return this.#status as KitStatus & Partial<Own>;
  }

  /** The last value whose `save` has taken effect. */
  get checkpoint(): Checkpoint | undefined {
    const json = this.status.progress?.checkpoint;
    return json === undefined ? undefined : (JSON.parse(json) as Checkpoint);
  }

  condition(type: 'Ready' | 'Delivering' | 'Completed'): Condition {
    return findCondition(this.status.conditions, type) ?? { type, status: 'Unknown' };
  }

  /** Sets the HTTP status that the sink answers with from now on. It starts with 202, and 0 refuses the connection. */
  answerWith(answer: TestAnswer): void {
    this.#sink.answer = answer;
  }

  /** Resolves with the first truthy result of `check`. If none comes in time, it rejects with the source's state. */
  async until<T>(check: () => T | Promise<T>, timeoutMs: number = PATIENCE_MS): Promise<NonNullable<T>> {
    const giveUpAtMs = clock.monotonicMs() + timeoutMs;
    do {
      const result = await check();
      if (result) return result;
      await sleep(POLL_MS);
    } while (clock.monotonicMs() < giveUpAtMs);
    const { status, progress } = this.status;
    const cause = this.condition('Ready').message ?? progress?.lastError;
    const state = `the source is ${status}, and the sink has ${this.events.length} events${cause ? `: ${cause}` : ''}`;
    throw new Error(`timed out waiting for ${String(check)}; ${state}`);
  }

  /** Replaces the given fields of the spec, and the given Secrets. Rejects for an invalid spec. */
  async edit({ spec, secrets }: { spec?: Partial<Spec & SourceSpec>; secrets?: TestSecrets }): Promise<void> {
    const { metadata, spec: before } = this.#inputs.object;
    const generation = (metadata.generation ?? 1) + (spec === undefined ? 0 : 1);
    this.#secrets = { ...this.#secrets, ...secrets };
    this.#inputs = this.#resolve({ metadata: { ...metadata, generation }, spec: { ...(before as object), ...spec } });
    this.#reconcile();
  }

  /** Drops the events that are not settled, and starts again from `checkpoint`, as another replica would. */
  async crash(): Promise<void> {
    this.#reconcile();
    this.#run.worker.stop();
    // A killed process would lose its connections. Here the old call has only its signal, and gets a turn to close them.
    await sleep(POLL_MS);
    this.#run = this.#newRun();
    this.#reconcile();
  }

  /** Resolves once `run` has ended and `finalize` has succeeded. A source that never could start is not finalized. */
  async delete(): Promise<void> {
    if (!this.#hasFinalizer) return this.stop();
    const { metadata, spec } = this.#inputs.object;
    this.#inputs = this.#resolve({ metadata: { ...metadata, deletionTimestamp: new Date().toISOString() }, spec });
    const isDeleted = (): boolean => (this.#reconcile(), !this.#hasFinalizer);
    await this.until(isDeleted);
    await this.stop();
  }

  /** Aborts `run`, and waits for it to end. Call it after each test. It does not call `finalize`. */
  async stop(): Promise<void> {
    if (this.#isStopped) return;
    this.#reconcile();
    this.#isStopped = true;
    const { worker } = this.#run;
    // Without a source, the worker ends its call and makes no other.
    this.#run.reconcile({ object: this.#inputs.object, problems: {} });
    while (worker.handoverDelayMs > 0) await sleep(POLL_MS);
    worker.stop();
    await this.outbound.close();
  }

  #newRun(): LocalRun<KitTypes> {
    const object = { ...this.#inputs.object, status: this.#status };
    return new LocalRun(this.#kind, { ...this.#inputs, object }, this.#services, () => true);
  }

  #reconcile(): void {
    if (this.#isStopped) return;
    const plan = this.#run.reconcile(this.#inputs);
    this.#hasFinalizer = plan.needsFinalizer ?? this.#hasFinalizer;
    this.#status = statusOf(this.#kind, plan, clock.nowMs()) as KitStatus;
  }

  #resolve(object: SourceObject<KitStatus>): Inputs<KitTypes> {
    const unknown = unknownFields(object.spec, specJsonSchemaOf(this.definition), ['spec']);
    const source = unknown.length > 0 ? new Problem('InvalidSpec', unknown) : this.#kind.parse(object);
    if (source instanceof Problem) throw new Error(`the spec is invalid: ${source.message}`);
    const secrets = readSecretTexts(secretFieldsOf(source.spec, this.#kind.secretPaths ?? []), (name, path) => {
      const values = this.#secrets[name];
      if (values === undefined) return Problem.at(path, 'SecretNotFound', `Secret ${name} is not among the secrets`);
      return new Map(Object.entries(values).map(([key, value]) => [key, Buffer.from(value)]));
    });
    const found = { object, source, prepared: true as const, secrets };
    if (secrets instanceof Problem) return { ...found, problems: { sink: secrets } };
    return { ...found, sink: this.#sink.for(source.spec), problems: {} };
  }
}
