// Follows one kind of object: finds it through API discovery, and reports the names of those that change.
// A kind that is not served or not allowed is asked for again and again, so its CRD or its role may come late.
import { suggestion } from '../../formats/suggest.ts';
import { sleep } from '../clock.ts';
import { ApiError, delayAfterMs, hasStatus, pathOf, rootOf } from './api.ts';
import { lookupFailureOf, type Lookup } from './tracker.ts';
import { type Cluster, listAndWatch } from './watch.ts';

export interface ApiKind {
  apiVersion: string;
  kind: string;
}

export interface Resource {
  /** The plural, as it stands in paths. */
  name: string;
  kind: string;
  namespaced: boolean;
}

export interface KindListener {
  /** Any object of the kind may have changed, or the kind itself. */
  onReset(): void;
  onChange(namespace: string | undefined, name: string): void;
  /** Resolves when it is this kind's turn to be asked for. */
  waitForTurn(): Promise<void>;
}

const RETRY_AFTER_MS = 2000;
/** An API server that is starting briefly answers 403 or 404 to anything, so one such answer proves nothing. */
const REFUSALS_UNTIL_BELIEVED = 4;

/** The API version is served, but not this kind. */
class UnknownKindError extends ApiError {
  constructor(readonly servedKinds: string[]) {
    super(404, 'no such kind');
  }
}

export class KindWatch {
  /** Undefined until the first attempt has ended. */
  resource: Lookup<Resource> | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly kind: ApiKind,
    private readonly namespace: string | undefined,
    private readonly listener: KindListener,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.listener.waitForTurn();
      try {
        await this.#follow(await this.#discover(signal), signal);
      } catch (error) {
        this.#fail(error as Error);
        await sleep(this.cluster.clock, delayAfterMs(error, RETRY_AFTER_MS), signal);
      }
    }
  }

  async #discover(signal: AbortSignal): Promise<Resource> {
    const path = rootOf(this.kind.apiVersion);
    const { resources = [] } = await this.cluster.api.request<{ resources?: Resource[] }>('GET', path, { signal });
    const served = resources.filter(({ name }) => !name.includes('/'));
    const resource = served.find(({ kind }) => kind === this.kind.kind);
    if (resource === undefined) throw new UnknownKindError(served.map(({ kind }) => kind));
    return resource;
  }

  #follow(resource: Resource, signal: AbortSignal): Promise<void> {
    let listed = false;
    let refusals = 0;
    return listAndWatch(
      this.cluster,
      {
        path: pathOf(this.kind.apiVersion, resource.name, resource.namespaced ? this.namespace : undefined),
        namesOnly: true,
        onList: () => {
          listed = true;
          refusals = 0;
          this.resource = { value: resource };
          this.listener.onReset();
        },
        onChange: ({ metadata }) => this.listener.onChange(metadata.namespace, metadata.name),
        onError: (error) => {
          refusals = hasStatus(error, 403, 404) ? refusals + 1 : 0;
          if (!listed || refusals >= REFUSALS_UNTIL_BELIEVED) throw error;
        },
      },
      signal,
    );
  }

  #fail(error: Error): void {
    const { apiVersion, kind } = this.kind;
    const before = this.resource;
    const servedKinds = error instanceof UnknownKindError ? error.servedKinds : [];
    const hint = suggestion(kind, servedKinds) || '; is its CRD installed?';
    const message = hasStatus(error, 404)
      ? `the cluster serves no kind ${kind} in ${apiVersion}${hint}`
      : error.message;
    const failure = lookupFailureOf(error);
    this.resource = { failure, message };
    const isSameFailure = before !== undefined && 'failure' in before && before.failure === failure;
    // A new hint is worth a status write. The messages of other failures can differ on every attempt.
    if (!isSameFailure || (failure === 'NotFound' && before.message !== message)) this.listener.onReset();
  }
}
