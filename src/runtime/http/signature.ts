// Signs a request as the Standard Webhooks specification says: an HMAC of the event's id, the time and the body.
import { createHmac } from 'node:crypto';
import { toHeaderValue } from './http-binding.ts';

/** The specification asks for 24, but some services issue keys of 18. */
const MIN_KEY_BYTES = 16;
const SIGNATURE_HEADER = 'webhook-signature';

/** Undefined unless the text is `whsec_` and then a key in base64. */
export function signingKeyOf(text: string): Buffer | undefined {
  const [, base64 = ''] = /^whsec_([A-Za-z0-9+/]+={0,2})$/.exec(text) ?? [];
  const key = Buffer.from(base64, 'base64');
  return key.length >= MIN_KEY_BYTES ? key : undefined;
}

/** Names and values in turn. A receiver refuses an old signature, so `nowMs` is the time of the attempt. */
export function signatureHeaders(key: Buffer, eventId: string, body: string | Buffer, nowMs: number): string[] {
  // Full stops separate the parts that are signed, so the specification allows none in the id.
  const id = toHeaderValue(eventId).replaceAll('.', '%2E');
  const timestamp = String(Math.floor(nowMs / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64');
  return ['webhook-id', id, 'webhook-timestamp', timestamp, SIGNATURE_HEADER, `v1,${signature}`];
}

/** The signatures among a request's headers. For some minutes, whoever knows one can repeat the request. */
export function signaturesIn(headers: string[]): string[] {
  return headers.filter((_, index) => index % 2 === 1 && headers[index - 1] === SIGNATURE_HEADER);
}
