// An event as HTTP headers and a body, in CloudEvents' binary or structured mode.
// The SDK writes the core attributes. Extensions and data are added beside it, because it mistakes an extension named
// `validate` or `constructor` for its own members, and would encode a JSON body a second time.
import { CloudEvent, type CloudEventV1, HTTP } from 'cloudevents';
import type { DeliverySpec } from '../api/spec.ts';
import type { Event } from './event.ts';

export interface HttpMessage {
  headers: Record<string, string>;
  body: string;
}

/** What HTTP would alter or refuse in a header: anything but printable ASCII, and blanks at either end. */
const UNFIT_FOR_HEADER = /[^\x20-\x7e]|^ | $/;
const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;

/** With no format, binary mode unless a header would need percent-encoding, which Knative's Go SDK does not undo. */
export function toHttp(event: Event, format: DeliverySpec['format']): HttpMessage {
  if (format === 'json') return structured(event);
  const headers = HTTP.binary(coreAttributes(event)).headers as Record<string, string>;
  for (const name in event.extensions) headers[`ce-${name}`] = event.extensions[name]!;
  for (const name in headers) {
    if (!UNFIT_FOR_HEADER.test(headers[name]!)) continue;
    if (format === undefined) return structured(event);
    headers[name] = headers[name]!.replaceAll(/[^\x21\x23\x24\x26-\x7e]+/g, percentEncode);
  }
  return { headers, body: event.body };
}

/** The event in CloudEvents' JSON format. A JSON body is in it byte for byte. */
export function toJson(event: Event): string {
  const attributes = JSON.stringify({ ...new CloudEvent(coreAttributes(event), false).toJSON(), ...event.extensions });
  const data = JSON_TYPE.test(event.datacontenttype) ? event.body : JSON.stringify(event.body);
  return `${attributes.slice(0, -1)},"data":${data}}`;
}

function structured(event: Event): HttpMessage {
  return { headers: { 'content-type': 'application/cloudevents+json; charset=utf-8' }, body: toJson(event) };
}

function coreAttributes({ id, source, type, time, subject, datacontenttype }: Event): CloudEventV1<undefined> {
  return { specversion: '1.0', id, source, type, time, subject, datacontenttype };
}

function percentEncode(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replaceAll(/../g, '%$&');
}
