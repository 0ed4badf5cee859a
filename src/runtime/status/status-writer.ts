// Stores each source's status, at a pace that the API server can bear, and announces what changed in Events and the log.
//
// A status that a user is waiting for, after creating or editing a source, is written at once. Any other waits for the
// source's turn, which brings a reconcile and allows it one write. So what is written is always fresh. Changes and mere
// progress have a queue and a rate each.
import { isDeepStrictEqual } from 'node:util';
import { FairQueue, namespaceOf } from '../fairness/fair-queue.ts';
import {
  PROGRESS_REPORTS_PER_SECOND,
  STATUS_BYTES_PER_NAMESPACE_PER_SECOND,
  STATUS_CHANGES_PER_SECOND,
} from '../fairness/limits.ts';
import { ApiError, keyOf } from '../kube/api.ts';
import type { Recorder } from '../kube/recorder.ts';
import { isObserved, pathOfSource, type SourceObject } from '../kube/source-object.ts';
import type { Cluster } from '../kube/watch.ts';
import { accountNameOf } from '../resolve/identity.ts';
import { apiVersionOf } from '../schema/names.ts';
import { type Condition, findCondition, type SourceStatus } from '../schema/source-status.ts';
import { redactUrls } from '../telemetry/redact.ts';
import { differsInSubstance, type Report, type StatusRules, statusOf } from './status.ts';

export interface StatusListener {
  /** False while this replica cannot be sure that the source is still its own. */
  mayWrite(key: string): boolean;
  onTurn(key: string): void;
  onWritten(object: SourceObject): void;
}

const MIN_MS_BETWEEN_CHANGES = 1000;
const MIN_MS_BEFORE_PROGRESS = 10_000;
/** Most lookups end sooner than this, and a new source then costs one write. */
const QUICK_LOOKUP_MS = 2000;

export class StatusWriter {
  readonly #changes: FairQueue<string>;
  readonly #progress: FairQueue<string>;
  readonly #hasTurn = new Set<string>();
  readonly #lastWrites = new Map<string, { atMs: number; hadTurn: boolean }>();

  constructor(
    private readonly kind: StatusRules,
    private readonly cluster: Cluster,
    private readonly recorder: Recorder,
    private readonly listener: StatusListener,
  ) {
    const work = (key: string): void => {
      this.#hasTurn.add(key);
      listener.onTurn(key);
    };
    this.#changes = new FairQueue(cluster.clock, { namespaceOf, work, perSecond: STATUS_CHANGES_PER_SECOND });
    this.#progress = new FairQueue(cluster.clock, { namespaceOf, work, perSecond: PROGRESS_REPORTS_PER_SECOND });
  }

  /** Rejects if nothing was stored, as when the object has changed since it was read. */
  write(report: Report): Promise<void> {
    return this.#put(report.inputs.object, statusOf(this.kind, report, this.cluster.clock.nowMs()));
  }

  /** Writes the status if it answers an edit, or if it is the source's turn. Otherwise it asks for a turn. */
  async writeIfDue(report: Report): Promise<void> {
    const { object } = report.inputs;
    const key = keyOf(object);
    const status = statusOf(this.kind, report, this.cluster.clock.nowMs());
    if (isDeepStrictEqual(object.status, status)) this.#hasTurn.delete(key);
    else if (!isObserved(object) || this.#hasTurn.has(key)) await this.#put(object, status);
    else this.requestTurn(key, differsInSubstance(this.kind, object.status, status));
  }

  /** An EventPolicy that names the source does not apply until `status.auth` is there, so that waits for no lookup. */
  async writeWhileLoading(object: SourceObject): Promise<void> {
    const key = keyOf(object);
    const auth = { serviceAccountName: accountNameOf(object, true) };
    if (isDeepStrictEqual(object.status?.auth, auth)) return;
    if (this.#hasTurn.has(key)) await this.#put(object, { ...object.status, auth });
    else this.#changes.addAfter(key, QUICK_LOOKUP_MS);
  }

  /** An urgent turn comes within seconds, and any other whenever there is time. */
  requestTurn(key: string, isUrgent: boolean): void {
    const { atMs = -Infinity, hadTurn = false } = this.#lastWrites.get(key) ?? {};
    const sinceMs = this.cluster.clock.monotonicMs() - atMs;
    if (isUrgent) this.#changes.addAfter(key, hadTurn ? MIN_MS_BETWEEN_CHANGES - sinceMs : 0);
    else this.#progress.addAfter(key, MIN_MS_BEFORE_PROGRESS - sinceMs);
  }

  forget(key: string): void {
    for (const keys of [this.#changes, this.#progress, this.#hasTurn, this.#lastWrites]) keys.delete(key);
  }

  stop(): void {
    this.#changes.stop();
    this.#progress.stop();
  }

  async #put(object: SourceObject, status: SourceStatus): Promise<void> {
    const key = keyOf(object);
    const hadTurn = this.#hasTurn.has(key);
    this.forget(key);
    this.#lastWrites.set(key, { atMs: this.cluster.clock.monotonicMs(), hadTurn });
    if (!this.listener.mayWrite(key)) throw new ApiError(409, 'another replica may have taken the source over');

    const { names } = this.kind;
    const { name, namespace, uid, resourceVersion } = object.metadata;
    // With the version that was read, the server refuses the write if anybody has changed the object since.
    const metadata = { name, namespace, uid, resourceVersion };
    const body = { apiVersion: apiVersionOf(names), kind: names.kind, metadata, status };
    const stored = await this.cluster.api.request<SourceObject>('PUT', `${pathOfSource(names, key)}/status`, { body });
    if (hadTurn) this.#holdBackForSize(stored);
    this.listener.onWritten(stored);
    for (const condition of status.conditions ?? []) this.#announce(object, condition);
  }

  #holdBackForSize(object: SourceObject): void {
    const durationMs = (1000 * JSON.stringify(object).length) / STATUS_BYTES_PER_NAMESPACE_PER_SECOND;
    for (const queue of [this.#changes, this.#progress]) queue.holdBack(object.metadata.namespace, durationMs);
  }

  #announce(object: SourceObject, { type, status, reason = type, message }: Condition): void {
    const before = findCondition(object.status?.conditions, type);
    const changed = before?.status !== status || before.message !== message;
    // Each write while sends fail raises the count of one Event.
    const isWarning = status === 'False' && ((type === 'Ready' && changed) || type === 'Delivering');
    const isNews = status === 'True' && changed && (type === 'Ready' || type === 'Completed');
    if (!isWarning && !isNews) return;

    const { name, namespace, uid } = object.metadata;
    this.recorder.record(
      { namespace, name, uid },
      { type: isWarning ? 'Warning' : 'Normal', reason, message: message ?? 'the source is ready' },
    );
    if (before?.status !== status || before.reason !== reason) {
      const fields = { source: keyOf(object), condition: type, status, reason, cause: message && redactUrls(message) };
      this.cluster.log[isWarning ? 'info' : 'debug'](fields, 'condition changed');
    }
  }
}
