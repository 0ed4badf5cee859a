// A resolved destination, in the form that a request needs.
import { unescape } from 'node:querystring';
import { isDeepStrictEqual } from 'node:util';
import { VERSION } from '../../version.ts';
import type { SecretTexts } from '../schema/secret-fields.ts';
import type { Method } from '../schema/webhook-fields.ts';

export interface Address {
  url: string;
  /** The URL comes from a Secret, so only its origin may be shown. */
  isSecret?: boolean;
  caCerts?: string;
  audience?: string;
}

/** How to call a sink that may know nothing of CloudEvents. */
export interface Webhook {
  method?: Method;
  /** Names and values in turn. */
  headers?: readonly string[];
  attributeHeaders?: { name: string; prefix: string; attribute: string }[];
  signingKey?: Buffer;
}

export interface EndpointOptions {
  /** An OIDC token for the address's audience. */
  token?: string;
  webhook?: Webhook;
  /** All that the source has read from Secrets. */
  secrets?: SecretTexts;
  /** Called when the endpoint answers 401, so that newer credentials can be fetched. */
  onUnauthorized?: () => void;
}

export interface Endpoint extends EndpointOptions {
  /** As the status shows it. Its path and query may still hold a key, so logs and Events show only `origin`. */
  url: string;
  origin: string;
  path: string;
  caCerts: string | undefined;
  /** Those that are the same for every request, credentials included: names and values in turn. */
  headers: readonly string[];
  /** From the URL, as `USER:PASSWORD`. */
  login?: string;
}

const USER_AGENT = `sample-source/${VERSION}`;
/** The first characters of a token are enough to recognise it, also in a body that was cut off. */
const RECOGNISABLE_LENGTH = 16;

/** Credentials in the URL become Basic authentication, unless there is a token. */
export function endpointAt(address: Address, namespace: string, options: EndpointOptions = {}): Endpoint {
  const { token, webhook, secrets, onUnauthorized } = options;
  const { origin, pathname, search, username, password } = new URL(address.url);
  const login = username || password ? unescape(`${username}:${password}`) : undefined;
  const headers = ['Kn-Namespace', namespace].concat(
    webhook && setsUserAgent(webhook) ? [] : ['user-agent', USER_AGENT],
    webhook?.headers ?? [],
    token ? ['authorization', `Bearer ${token}`] : login ? ['authorization', `Basic ${toBase64(login)}`] : [],
  );
  const [url, path] = [shownUrlOf(address), pathname + search];
  return { url, origin, path, caCerts: address.caCerts, headers, login, token, webhook, secrets, onUnauthorized };
}

/** Without credentials, and without the path and query of a URL from a Secret. */
export function shownUrlOf({ url, isSecret }: Address): string {
  return isSecret ? new URL(url).origin : url.replace(/^([^/]*\/\/)[^/?#]*@/, '$1');
}

/** A renewed token does not count as a difference, because it proves the same identity as the one before. */
export function hasSameCredentials(first: Endpoint, second: Endpoint): boolean {
  return first.login === second.login && isDeepStrictEqual(first.webhook, second.webhook);
}

/** For those who may see where events go, but not a key in the query. */
export function urlWithoutQuery({ url }: Endpoint): string {
  return url.replace(/[?#].*/s, '');
}

/** What `masker` must hide of an endpoint. */
export function credentialsOf({ origin, login, token, secrets }: Endpoint): string[] {
  // The origin of a URL from a Secret is shown anyway, and a message is of more use with it.
  const texts = (secrets?.values() ?? []).flatMap((text) => {
    const url = URL.parse(text);
    return url?.origin === origin ? secretPartsOf(url) : text;
  });
  return [...texts, ...(login ? [login, login.replace(/^[^:]*:(?=.)/, '')] : []), ...(token ? [token] : [])];
}

/**
 * True if the endpoint may have repeated credentials in this body. A dead letter carries the body's bytes, which may
 * be in any encoding, so no search would be safe for a webhook's keys: there, every body counts.
 */
export function mayRevealCredentials({ webhook, token, login, path }: Endpoint, body: Buffer): boolean {
  if (webhook !== undefined) return true;
  const sent = [token ?? (login && toBase64(login)), ...likelyKeysInQuery(path)];
  return sent.some((text) => text && body.includes(text.slice(0, RECOGNISABLE_LENGTH)));
}

/** The query's values, both as sent and decoded, but for those that are too short to be a key. */
function likelyKeysInQuery(path: string): string[] {
  const values = path.split(/[?&](?:[^=&]*=)?/).slice(1);
  return values.flatMap((value) => [value, unescape(value)]).filter(({ length }) => length > 3);
}

/** A key may be too short to be recognised as a part of the URL, so the likely places of one are also listed alone. */
function secretPartsOf({ username, password, pathname, search, hash, searchParams }: URL): string[] {
  const likelyKeys = [password || username, pathname.slice(pathname.lastIndexOf('/') + 1), ...searchParams.values()];
  return [pathname + search + hash, ...likelyKeys].filter(({ length }) => length > 3);
}

function setsUserAgent({ headers = [], attributeHeaders = [] }: Webhook): boolean {
  const names = [...headers.filter((_, index) => index % 2 === 0), ...attributeHeaders.map(({ name }) => name)];
  return names.some((name) => name.toLowerCase() === 'user-agent');
}

function toBase64(text: string): string {
  return Buffer.from(text).toString('base64');
}
