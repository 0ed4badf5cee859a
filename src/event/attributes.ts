// The attributes that all events of a source have in common. Their headers are worked out once, not for each event.
// The SDK writes the core attributes. Extensions are added beside it, because it mistakes one named `validate` or
// `constructor` for a member of its own.
import { HTTP } from 'cloudevents';

export interface CoreAttributes {
  source: string;
  type: string;
  datacontenttype: string;
}

/** What HTTP would alter or refuse in a header: anything but printable ASCII, and blanks at either end. */
const UNFIT_FOR_HEADER = /[^\x20-\x7e]|^ | $/;

export function fitsHeader(value: string): boolean {
  return !UNFIT_FOR_HEADER.test(value);
}

export class SharedAttributes {
  /** For binary mode: names and values in turn, not yet percent-encoded. */
  readonly headers: readonly string[];
  readonly fitHeaders: boolean;

  constructor(
    readonly core: CoreAttributes,
    readonly extensions: Readonly<Record<string, string>>,
  ) {
    const { 'ce-id': _, ...headers } = HTTP.binary({ specversion: '1.0', id: '', ...core }).headers;
    for (const [name, value] of Object.entries(extensions)) headers[`ce-${name}`] = value;
    // The copy drops the spare capacity of an array that grew.
    this.headers = Object.entries(headers).flat().slice() as string[];
    this.fitHeaders = this.headers.every(fitsHeader);
  }

  with(extensions: Record<string, string>): SharedAttributes {
    return new SharedAttributes(this.core, { ...this.extensions, ...extensions });
  }
}
