// The `uri` format: whatever Go accepts as the target of an HTTP request. Node's URL class cannot stand in, because
// it repairs what Go refuses (blanks, backslashes) and refuses what Go accepts (`/path`, port 99999).
// Unlike Go's messages, these quote no part of the value, which may hold a password.

import { isIPv6 } from 'node:net';

const CONTROL_CHARACTER = /[^ -~\P{ASCII}]/u;
const SCHEME = /^[A-Za-z][A-Za-z0-9+.-]*:/;
const BROKEN_ESCAPE = /%(?![0-9A-Fa-f]{2})/;
const USERINFO = /^[\w.:~!$&'()*+,;=%@-]*$/;
const HOST = /^[\w.:~!$&'()*+,;=%<>"[\]\P{ASCII}-]*$/u;
/** A host may escape only the percent sign and bytes outside ASCII. */
const BROKEN_HOST_ESCAPE = /%(?!25|[89A-Fa-f][0-9A-Fa-f])/;

export function checkUri(value: string): string[] {
  const fault = uriFault(value);
  return fault === undefined ? [] : [fault];
}

function uriFault(value: string): string | undefined {
  if (value === '') return 'empty url';
  if (value === '*') return undefined;
  if (CONTROL_CHARACTER.test(value)) return 'invalid control character in URL';
  if (value.startsWith(':')) return 'missing protocol scheme';

  // The query is never looked at, and `#` is an ordinary character: a request carries no fragment.
  const scheme = SCHEME.exec(value)?.[0] ?? '';
  const [target = ''] = value.slice(scheme.length).split('?', 1);
  if (!target.startsWith('/')) return scheme === '' ? 'invalid URI for request' : undefined;

  const authority = scheme === '' ? undefined : /^\/\/([^/]*)/.exec(target)?.[1];
  return authorityFault(authority ?? '') ?? (BROKEN_ESCAPE.test(target) ? 'invalid URL escape' : undefined);
}

function authorityFault(authority: string): string | undefined {
  const at = authority.lastIndexOf('@');
  const host = authority.slice(at + 1);
  const fault = host.includes('[') ? bracketedHostFault(host) : plainHostFault(host);
  return fault ?? (USERINFO.test(authority.slice(0, at + 1)) ? undefined : 'invalid userinfo');
}

function plainHostFault(host: string): string | undefined {
  const colon = host.lastIndexOf(':');
  if (colon >= 0 && !isOptionalPort(host.slice(colon))) return 'invalid port after host';
  if (BROKEN_HOST_ESCAPE.test(host)) return 'invalid URL escape';
  return HOST.test(host) ? undefined : 'invalid character in host name';
}

function bracketedHostFault(host: string): string | undefined {
  const close = host.lastIndexOf(']');
  if (close < 0) return "missing ']' in host";
  if (!isOptionalPort(host.slice(close + 1))) return 'invalid port after host';

  const literal = host.slice(host.lastIndexOf('[') + 1, close);
  const zoneStart = literal.indexOf('%25');
  const address = zoneStart < 0 ? literal : literal.slice(0, zoneStart);
  if (address.includes('%') || !isIPv6(address)) return 'invalid IP-literal';
  return zoneStart < 0 || isZone(literal.slice(zoneStart + '%25'.length)) ? undefined : 'invalid IPv6 zone';
}

/** A zone may escape a blank, or a character that it could also hold as it is. */
function isZone(zone: string): boolean {
  const unescaped = zone.replace(/%([0-7][0-9A-Fa-f])/g, (escape, hex: string) =>
    hex === '20' || hex === '25' ? '_' : decodeURIComponent(escape),
  );
  return zone !== '' && !unescaped.includes('%') && HOST.test(unescaped);
}

function isOptionalPort(text: string): boolean {
  return /^(:\d*)?$/.test(text);
}
