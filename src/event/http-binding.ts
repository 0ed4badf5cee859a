// An event as HTTP headers and a body, in CloudEvents' binary or structured mode.
import { CloudEvent } from 'cloudevents';
import type { DeliverySpec } from '../api/spec.ts';
import { fitsHeader } from './attributes.ts';
import type { Event } from './event.ts';

export interface HttpMessage {
  /** Names and values in turn. */
  headers: string[];
  body: string;
}

const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;

/** With no format, binary mode unless a header would need percent-encoding, which Knative's Go SDK does not undo. */
export function toHttp(event: Event, format: DeliverySpec['format']): HttpMessage {
  const { id, time, sequence, subject, shared, body } = event;
  const fits = shared.fitHeaders && (subject === undefined || fitsHeader(subject));
  if (format === 'json' || (format === undefined && !fits)) {
    return { headers: ['content-type', 'application/cloudevents+json; charset=utf-8'], body: toJson(event) };
  }
  const headers = ['ce-id', id, 'ce-time', time, 'ce-sequence', sequence, ...shared.headers];
  if (subject !== undefined) headers.push('ce-subject', subject);
  return { headers: fits ? headers : headers.map(percentEncodeIfUnfit), body };
}

/** The event in CloudEvents' JSON format. A JSON body is in it byte for byte: the SDK would encode it a second time. */
export function toJson({ id, time, sequence, subject, shared, body }: Event): string {
  const core = new CloudEvent({ id, time, subject, ...shared.core }, false).toJSON();
  const attributes = JSON.stringify({ ...core, ...shared.extensions, sequence });
  const data = JSON_TYPE.test(shared.core.datacontenttype) ? body : JSON.stringify(body);
  return `${attributes.slice(0, -1)},"data":${data}}`;
}

function percentEncodeIfUnfit(value: string): string {
  if (fitsHeader(value)) return value;
  return value.replaceAll(/[^\x21\x23\x24\x26-\x7e]+/g, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replaceAll(/../g, '%$&'),
  );
}
