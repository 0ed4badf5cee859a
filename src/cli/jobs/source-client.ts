// Reads and annotates SampleSources with the Kubernetes client library. The library's calls have no deadline, and
// its errors quote whole responses, so this adds a deadline and rewords the errors.
import { once } from 'node:events';
import { ApiException, type ConfigurationOptions, CustomObjectsApi, Observable } from '@kubernetes/client-node';
import type { Invocation } from '../../runtime/command/invocation.ts';
import { ApiError, hasStatus } from '../../runtime/kube/api.ts';
import { kubeConfigFor, type KubeFlags, type KubeTarget, loadKubeTarget } from '../../runtime/kube/kubeconfig.ts';
import type { SourceObject } from '../../runtime/kube/source-object.ts';
import { checkNamespaceOption } from '../../runtime/manifests/manifest-set.ts';
import { redactUrls } from '../../runtime/telemetry/redact.ts';
import { GROUP, KIND, NAMES, PLURAL, VERSION } from '../../sample/api/resource.ts';
import type { Status } from '../../sample/api/status.ts';

export type StoredSource = SourceObject<Status>;

interface Page {
  items: StoredSource[];
  metadata: { continue?: string };
}

const PAGE_SIZE = 500;
const CALL_TIMEOUT_MS = 10_000;
/** A credential plugin may be waiting for its user to log in. */
const LOGIN_TIMEOUT_MS = 120_000;
/** The Date header has whole seconds, so a smaller difference may be no error of our clock. */
const MAX_SKEW_MS = 2000;

export class SourceClient {
  readonly namespace: string;
  #skewMs = 0;
  #hasAnswered = false;

  private constructor(
    private readonly api: CustomObjectsApi,
    private readonly target: KubeTarget,
    private readonly signal: AbortSignal,
  ) {
    this.namespace = target.namespace;
  }

  static async open(flags: KubeFlags, { env, signal }: Invocation): Promise<SourceClient> {
    if (flags.namespace) checkNamespaceOption(flags.namespace);
    const target = loadKubeTarget(flags, env);
    const config = await kubeConfigFor(target, LOGIN_TIMEOUT_MS);
    return new SourceClient(config.makeApiClient(CustomObjectsApi), target, signal);
  }

  /** The time on the API server's clock, as of its last answer. A laptop's can be hours off. */
  nowMs(): number {
    return Date.now() + this.#skewMs;
  }

  /** Rejects with an ApiError if the API server refuses. */
  get(name: string): Promise<StoredSource> {
    return this.#call((options) => this.api.getNamespacedCustomObject({ ...this.#place, name }, options));
  }

  /** Fetches a page at a time, so that the caller need not hold every source. */
  async *list(allNamespaces: boolean): AsyncGenerator<StoredSource> {
    let next: string | undefined;
    do {
      const query = { ...this.#place, limit: PAGE_SIZE, _continue: next };
      const page = await this.#call<Page>((options) =>
        allNamespaces
          ? this.api.listClusterCustomObject(query, options)
          : this.api.listNamespacedCustomObject(query, options),
      );
      yield* page.items;
      next = page.metadata.continue;
    } while (next);
  }

  /** Resolves with false if the source has changed since it was read, and so nothing was written. */
  async annotate({ metadata }: StoredSource, annotation: string, value: string): Promise<boolean> {
    const body = { metadata: { resourceVersion: metadata.resourceVersion, annotations: { [annotation]: value } } };
    // Flux removes whatever a manager named kubectl wrote, and leaves the fields of any other alone.
    const patch = { ...this.#place, name: metadata.name, body, fieldManager: NAMES.component };
    try {
      await this.#call((options) => this.api.patchNamespacedCustomObject(patch, options));
      return true;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      throw error;
    }
  }

  get #place(): Record<'group' | 'version' | 'plural' | 'namespace', string> {
    return { group: GROUP, version: VERSION, plural: PLURAL, namespace: this.namespace };
  }

  async #call<T>(send: (options: ConfigurationOptions) => Promise<T>): Promise<T> {
    const timeoutMs = this.target.user.exec && !this.#hasAnswered ? LOGIN_TIMEOUT_MS : CALL_TIMEOUT_MS;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    const signal = AbortSignal.any([this.signal, deadline.signal]);
    try {
      signal.throwIfAborted();
      // The library gets credentials before it looks at the signal.
      const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason as Error));
      return await Promise.race([send(this.#optionsFor(signal)), aborted]);
    } catch (error) {
      if (error instanceof ApiException) throw new ApiError(error.code, this.#refusalOf(error));
      const { message, code } = error as NodeJS.ErrnoException;
      let cause = message.replace(/^request to \S+ failed, reason:/, '').trim() || code;
      if (signal.aborted) cause = this.signal.aborted ? 'interrupted' : `no answer within ${timeoutMs / 1000} s`;
      throw new Error(`cannot reach ${this.#server}: ${cause}`, { cause: error });
    } finally {
      clearTimeout(timer);
    }
  }

  #optionsFor(signal: AbortSignal): ConfigurationOptions {
    const middleware: NonNullable<ConfigurationOptions['middleware']>[number] = {
      pre: (request) => {
        request.setSignal(signal);
        if (request.getBody()) request.setHeaderParam('Content-Type', 'application/merge-patch+json');
        return new Observable(Promise.resolve(request));
      },
      post: (response) => {
        const skewMs = Date.parse(response.headers.date ?? '') - Date.now();
        this.#skewMs = Math.abs(skewMs) > MAX_SKEW_MS ? skewMs : 0;
        this.#hasAnswered = true;
        return new Observable(Promise.resolve(response));
      },
    };
    return { middleware: [middleware] };
  }

  #refusalOf({ code, body }: ApiException<unknown>): string {
    const { message, details } = statusIn(body);
    if (code === 401) return `${this.#server} does not accept the credentials of ${this.target.user.name}`;
    if (code !== 404) return message ?? `${this.#server} answered HTTP ${code}`;
    // The API server names a missing object, and has only a plain page for a kind that it does not know.
    return details?.name
      ? `there is no ${KIND} ${details.name} in the namespace ${this.namespace}`
      : `${this.#server} does not know ${KIND}s: install ${NAMES.component} there, or choose another --context`;
  }

  get #server(): string {
    return `the API server at ${redactUrls(this.target.cluster.server)}`;
  }
}

/** A Kubernetes Status object. A proxy may answer with anything else. */
function statusIn(body: unknown): { message?: string; details?: { name?: string } } {
  try {
    return JSON.parse(String(body)) ?? {};
  } catch {
    return {};
  }
}
