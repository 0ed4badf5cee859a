// Resolves a source's sink and dead-letter sink to endpoints, and follows the objects and credentials behind them.
import { type Address, type Endpoint, endpointAt } from '../http/endpoint.ts';
import { type Size, sizeOf } from '../fairness/size.ts';
import { trustBytes } from '../http/connections.ts';
import type { KubeObject } from '../kube/api.ts';
import { type ObjectRef, Referents } from '../kube/referents.ts';
import type { Tracker } from '../kube/tracker.ts';
import type { Cluster } from '../kube/watch.ts';
import type { KindNames } from '../schema/names.ts';
import { Problem } from '../schema/problem.ts';
import {
  type KindFields,
  secretFieldsOf,
  type SecretPath,
  secretPathsOf,
  type SecretTexts,
} from '../schema/secret-fields.ts';
import type { SourceSpec } from '../schema/source-fields.ts';
import { allowFromAnnotationOf, allows, noConsent, untrustedAudience } from './consent.ts';
import { CredentialCache } from './credentials.ts';
import { type Addressable, addressOfRef, addressOfUri, type DestinationField, destinationsOf } from './destination.ts';
import { webhookOf } from './webhook.ts';
import type { SourceObject } from '../kube/source-object.ts';

export interface ResolvedSink {
  address: Address;
  endpoint: Endpoint;
}

export interface ResolvedSinks {
  sink: ResolvedSink;
  deadLetterSink: ResolvedSink | undefined;
}

export interface SinkSettings {
  /** The one namespace served, if not all. */
  namespace: string | undefined;
  systemNamespace: string;
  clusterDomain: string;
}

type SinkObject = KubeObject & { status?: Addressable };

export class Sinks {
  readonly #local: Tracker<ObjectRef, Addressable>;
  /** Objects in other namespaces are looked up apart, so that naming many of them cannot delay that namespace's own. */
  readonly #foreign: Tracker<ObjectRef, Addressable & { allowFrom: string | undefined }>;
  readonly #credentials: CredentialCache;
  readonly #secretPaths: SecretPath[];

  constructor(
    cluster: Cluster,
    private readonly settings: SinkSettings,
    private readonly kind: KindFields & { names: KindNames },
    onChange: (key: string) => void,
  ) {
    const pick = ({ status }: SinkObject): Addressable => ({ address: status?.address, addresses: status?.addresses });
    const pickWithConsent = (object: SinkObject): Addressable & { allowFrom: string | undefined } => ({
      ...pick(object),
      allowFrom: object.metadata.annotations?.[allowFromAnnotationOf(kind.names)],
    });
    this.#local = new Referents(cluster, settings.namespace, pick, onChange).tracker;
    this.#foreign = new Referents(cluster, undefined, pickWithConsent, onChange).tracker;
    this.#credentials = new CredentialCache(cluster, kind.names, settings.systemNamespace, onChange);
    this.#secretPaths = secretPathsOf(kind);
  }

  /** With 'loading', `onChange` follows. */
  resolve(key: string, object: SourceObject, spec: SourceSpec): ResolvedSinks | Problem | 'loading' {
    const { namespace } = object.metadata;
    const fields = destinationsOf(spec);
    const refs = fields.flatMap((field) => objectRef(field, namespace) ?? []);
    const localRefs = refs.filter((ref) => ref.namespace === namespace);
    const foreignRefs = refs.filter((ref) => ref.namespace !== namespace && this.#servesAllNamespaces);
    const loaded = [this.#local.track(key, localRefs), this.#foreign.track(key, foreignRefs)];
    const secretFields = secretFieldsOf(spec, this.#secretPaths);
    const secrets = this.#credentials.secrets(key, namespace, secretFields);
    if (loaded.includes(false) || secrets === 'loading') return 'loading';
    if (secrets instanceof Problem) return this.#failed(key, secrets);

    const addresses: Address[] = [];
    for (const field of fields) {
      const address = this.#addressOf(field, namespace, secrets);
      if (address instanceof Problem) return this.#failed(key, address);
      addresses.push(address);
    }
    const webhook = webhookOf(this.kind, spec, addresses[0]!, secrets);
    if (webhook instanceof Problem) return this.#failed(key, webhook);
    const tokens = this.#credentials.tokens(key, object, spec, addresses);
    if (tokens === 'loading' || tokens instanceof Problem) return tokens;

    // What comes from Secrets goes only to the sink, whose address is the first.
    const [sink, deadLetterSink] = addresses.map((address, index) => {
      const own = index === 0 ? secretFields : [];
      const endpoint = endpointAt(address, namespace, {
        token: tokens[index],
        webhook: index === 0 ? webhook : undefined,
        secrets: own.length > 0 ? secrets : undefined,
        onUnauthorized: this.#credentials.refresher(object, spec, address, own),
      });
      return { address, endpoint };
    });
    return { sink: sink!, deadLetterSink };
  }

  /** The Secrets that the kind's own fields name. `resolve` must have loaded them. */
  ownSecrets({ metadata }: SourceObject, spec: SourceSpec): SecretTexts | Problem | undefined {
    const { secretPaths } = this.kind;
    if (secretPaths === undefined) return undefined;
    const [all, own] = [secretFieldsOf(spec, this.#secretPaths), secretFieldsOf(spec, secretPaths)];
    return this.#credentials.loadedSecrets(metadata.namespace, all, own);
  }

  forget(key: string): void {
    this.#local.track(key, []);
    this.#foreign.track(key, []);
    this.#credentials.forget(key);
  }

  stop(): void {
    for (const part of [this.#local, this.#foreign, this.#credentials]) part.stop();
  }

  get #servesAllNamespaces(): boolean {
    return this.settings.namespace === undefined;
  }

  /** A source that cannot send needs no tokens. */
  #failed(key: string, problem: Problem): Problem {
    this.#credentials.forgetTokens(key);
    return problem;
  }

  #addressOf(field: DestinationField, namespace: string, secrets: SecretTexts): Address | Problem {
    const ref = objectRef(field, namespace);
    if (ref === undefined) return addressOfUri(field, secrets, { ...this.settings, namespace });
    return ref.namespace === namespace ? this.#localAddress(field, ref) : this.#foreignAddress(field, ref, namespace);
  }

  #localAddress(field: DestinationField, ref: ObjectRef): Address | Problem {
    const lookup = this.#local.get(ref);
    if ('value' in lookup) return addressOfRef(field, lookup.value, { ...this.settings, namespace: ref.namespace });
    if (lookup.failure === 'NamespaceFull') return Problem.at([...field.path, 'ref'], lookup.failure, lookup.message);
    const remedy = '; a ClusterRole labelled duck.knative.dev/addressable: "true" must allow get, list and watch on it';
    const message = lookup.message + (lookup.failure === 'Forbidden' ? remedy : '');
    const reason = lookup.failure === 'NotFound' ? 'SinkNotFound' : 'SinkUnreadable';
    return Problem.at([...field.path, 'ref'], reason, message);
  }

  #foreignAddress(field: DestinationField, ref: ObjectRef, sourceNamespace: string): Address | Problem {
    if (!this.#servesAllNamespaces) {
      const message =
        `this controller runs with --namespace ${sourceNamespace}, so it cannot follow the annotation ` +
        `${allowFromAnnotationOf(this.kind.names)} in another namespace; use a uri`;
      return Problem.at([...field.path, 'ref', 'namespace'], 'InvalidSink', message);
    }
    const lookup = this.#foreign.get(ref);
    if ('failure' in lookup || !allows(lookup.value.allowFrom, sourceNamespace)) {
      return noConsent(field, sourceNamespace, this.kind.names);
    }
    const address = addressOfRef(field, lookup.value, { ...this.settings, namespace: ref.namespace });
    return address instanceof Problem ? address : (untrustedAudience(field, address.audience) ?? address);
  }
}

/** Sources with the same certificates share what is parsed from them. */
export function sizeOfSinks(sinks: ResolvedSinks | undefined): Size {
  const endpoints = [sinks?.sink, sinks?.deadLetterSink].flatMap((resolved) => resolved?.endpoint ?? []);
  return {
    bytes: sizeOf(endpoints.map(({ url, path, headers }) => [url, path, headers])),
    shared: new Map(endpoints.flatMap(({ caCerts }) => (caCerts ? [[caCerts, trustBytes(caCerts)]] : []))),
  };
}

function objectRef({ destination: { ref } }: DestinationField, namespace: string): ObjectRef | undefined {
  return (
    ref && {
      apiVersion: ref.apiVersion,
      kind: ref.kind,
      namespace: ref.namespace || namespace,
      name: ref.name,
      referrer: namespace,
    }
  );
}
