// Where one source's events go: its sink, and its dead-letter sink if it has one. It encodes an event and makes one
// request. Whether and when to do that is for the Outbox to decide.
import { shorten } from '../../formats/excerpt.ts';
import { parseIsoDurationMs } from '../../formats/iso-duration.ts';
import type { Cancel } from '../clock.ts';
import { Problem } from '../schema/problem.ts';
import { masker } from '../telemetry/mask.ts';
import type { DeliverySpec } from '../schema/source-fields.ts';
import { connectionBytes } from '../http/connections.ts';
import { credentialsOf, type Endpoint, mayRevealCredentials, urlWithoutQuery } from '../http/endpoint.ts';
import type { OutgoingEvent } from '../http/event.ts';
import { type HttpMessage, toHttp, toWebhookHttp } from '../http/http-binding.ts';
import { signaturesIn } from '../http/signature.ts';
import type { Refusal } from './ranges.ts';
import { describeAnswer } from './retry-policy.ts';
import type { Answer, Transport } from '../http/transport.ts';

export interface Posted {
  /** The memory that the request's headers and body take until it ends. */
  bytes: number;
  connectionBytes: number;
  cancel: Cancel;
}

/** A Knative Service may take this long, and Knative's default Broker answers only when all its subscribers have. */
const DEFAULT_TIMEOUT_MS = 300_000;
/** Base64 turns this many bytes into the 1,024 that Knative allows in `knativeerrordata`. */
const MAX_DETAIL_BYTES = 768;
const MAX_EXCERPT_LENGTH = 256;
const WITHHELD_BODY = Buffer.from("the sink's answer is withheld, because it may repeat credentials");

export class Sink {
  readonly timeoutMs: number;

  constructor(
    private readonly transport: Transport,
    readonly endpoint: Endpoint,
    readonly deadLetterEndpoint: Endpoint | undefined,
    readonly delivery: DeliverySpec | undefined,
    defaultTimeoutMs: number = DEFAULT_TIMEOUT_MS,
  ) {
    this.timeoutMs = timeoutMsOf(delivery, defaultTimeoutMs);
  }

  /** The same sink with another default timeout. That of the dead-letter sink stays. */
  withDefaultTimeout(timeoutMs: number): Sink {
    return new Sink(this.transport, this.endpoint, this.deadLetterEndpoint, this.delivery, timeoutMs);
  }

  post(event: OutgoingEvent, onAnswer: (answer: Answer) => void): Posted {
    return this.#post(this.endpoint, event, onAnswer);
  }

  /** The event keeps its id and body, and gains the extensions with which Knative says why it came. */
  postDeadLetter(event: OutgoingEvent, { status, detail }: Refusal, onAnswer: (answer: Answer) => void): Posted {
    const attributes = {
      ...event.attributes,
      // The query may hold a key, and the dead-letter sink may belong to somebody else.
      knativeerrordest: urlWithoutQuery(this.endpoint),
      // Knative reports a request that got no answer as 500.
      knativeerrorcode: String(status || 500),
      knativeerrordata: detail?.toString('base64') ?? '',
    };
    return this.#post(this.deadLetterEndpoint!, { ...event, attributes }, onAnswer);
  }

  /** A failed request, as the Delivering condition shows it. */
  problemOf(answer: Answer, isDeadLetter: boolean): Problem {
    const path = isDeadLetter ? ['spec', 'delivery', 'deadLetterSink'] : ['spec', 'sink'];
    const { origin } = isDeadLetter ? this.deadLetterEndpoint! : this.endpoint;
    return Problem.at(path, 'SendFailed', `${origin}: ${describeAnswer(answer)}`);
  }

  #post(endpoint: Endpoint, event: OutgoingEvent, onAnswer: (answer: Answer) => void): Posted {
    const format = this.delivery?.format;
    const message = endpoint.webhook ? toWebhookHttp(event, format, endpoint.webhook) : toHttp(event, format);
    message.headers.push(...endpoint.headers);
    const timeoutMs = endpoint === this.endpoint ? this.timeoutMs : timeoutMsOf(this.delivery, DEFAULT_TIMEOUT_MS);
    const cancel = this.transport({ endpoint, event, message, timeoutMs }, (answer) => {
      if (answer.status === 401) endpoint.onUnauthorized?.();
      onAnswer(answer.body ? this.#screen(endpoint, answer, answer.body, signaturesIn(message.headers)) : answer);
    });
    return { bytes: bytesHeld(event, message), connectionBytes: connectionBytes(endpoint), cancel };
  }

  /** Adds the excerpt, and drops a body that could carry the endpoint's credentials on to the dead-letter sink. */
  #screen(endpoint: Endpoint, answer: Answer, body: Buffer, signatures: string[]): Answer {
    const excerptOf = (): string => {
      const endpoints = [this.endpoint, this.deadLetterEndpoint].filter((each) => each !== undefined);
      const mask = masker([...endpoints.flatMap(credentialsOf), ...signatures]);
      return shorten(toPrintable(mask(body.toString())), MAX_EXCERPT_LENGTH).toWellFormed();
    };
    return {
      ...answer,
      body: mayRevealCredentials(endpoint, body) ? WITHHELD_BODY : body,
      // Masking takes longer than the request did, and most answers are never shown.
      get excerpt() {
        return excerptOf();
      },
    };
  }
}

function timeoutMsOf(delivery: DeliverySpec | undefined, defaultMs: number): number {
  return Math.max(1, parseIsoDurationMs(delivery?.timeout ?? '') ?? defaultMs);
}

/** One line, with nothing that a terminal would obey. */
function toPrintable(text: string): string {
  return text.replaceAll(/[\s\p{C}]+/gu, ' ').trim();
}

/** The HTTP client copies what it writes, and structured mode has made a copy of the event's body before that. */
function bytesHeld(event: OutgoingEvent, { headers, body }: HttpMessage): number {
  let bytes = Buffer.byteLength(body);
  for (const text of headers) bytes += text.length;
  return 2 * (body === event.body ? bytes : bytes + event.body.length);
}

export function refusalOf({ status, error = '', body }: Answer): Refusal {
  return { status, detail: (body ?? Buffer.from(error)).subarray(0, MAX_DETAIL_BYTES) };
}
