// `spec.headers`: HTTP headers for the sink, such as a webhook's key. No message here quotes a value.
import { z } from 'zod';
import { namedList, text } from './fields.ts';
import { celMatches, hasNoBraces, matches, withRules } from './rules.ts';
import { MAX_HEADERS, MAX_SECRET_BYTES, secretKeyRefSchema } from './secret-fields.ts';

/** HTTP cannot carry control characters, and receivers disagree on the encoding of anything outside ASCII. */
export const PRINTABLE_ASCII = /^[ -~]*$/;

/** These frame the request, describe the event, or are set by the controller. In lower case. */
const RESERVED_NAME = new RegExp(
  '^(ce-|proxy-|(connection|content-encoding|content-length|content-type|expect|host|http2-settings|keep-alive|' +
    'kn-namespace|te|traceparent|tracestate|trailer|transfer-encoding|upgrade)$)',
);

const isPrintableAscii = matches(PRINTABLE_ASCII, 'must be printable ASCII, with no line break or control character');

const isLiteral = hasNoBraces('for a value that differs from event to event, use valueFrom.attribute');

const valueSource = withRules(
  z.object({
    secretKeyRef: secretKeyRefSchema
      .describe("A key of a Secret in the source's namespace. Trailing white space is dropped.")
      .optional(),
    attribute: text(
      63,
      'An attribute of the event, such as `id`. An event that lacks it is sent without the header.',
      matches(/^[a-z0-9]+$/, 'must be the name of an attribute in lower case, such as id'),
    ).optional(),
  }),
  {
    cel: 'has(self.secretKeyRef) != has(self.attribute)',
    check: ({ secretKeyRef, attribute }) => (secretKeyRef === undefined) !== (attribute === undefined),
    message: 'must have either a secretKeyRef or an attribute',
  },
);

const header = withRules(
  z.object({
    name: text(
      128,
      'The name of the header, such as `Authorization`.',
      matches(/^[\w!#$%&'*+.^`|~-]+$/, 'must be the name of an HTTP header, such as X-Api-Key'),
      {
        cel: `!${celMatches('self.lowerAscii()', RESERVED_NAME)}`,
        check: (self) => !RESERVED_NAME.test(self.toLowerCase()),
        message: 'must not be a header that belongs to HTTP or CloudEvents, such as Host, Content-Type or Ce-Id',
      },
    ),
    value: text(
      MAX_SECRET_BYTES,
      'The value, which anyone who may read the source can see.',
      isPrintableAscii,
      isLiteral,
    ).optional(),
    prefix: text(
      256,
      "Text to put before the value from `valueFrom`, such as `'Bearer '`.",
      isPrintableAscii,
      isLiteral,
    ).optional(),
    valueFrom: valueSource.describe('Where the value comes from.').optional(),
  }),
  {
    cel: `(has(self.value) && self.value != '') != has(self.valueFrom)`,
    check: ({ value, valueFrom }) => Boolean(value) !== (valueFrom !== undefined),
    message: 'must have either a value or a valueFrom',
  },
  {
    field: 'prefix',
    cel: `!has(self.prefix) || self.prefix == '' || has(self.valueFrom)`,
    check: ({ prefix, valueFrom }) => !prefix || valueFrom !== undefined,
    message: 'needs a valueFrom',
  },
);

export const headersSchema = withRules(
  namedList(header, MAX_HEADERS, 'HTTP headers for each request to the sink. The dead-letter sink gets none of them.'),
  {
    // The list's own type refuses names that are exactly equal.
    cel: 'self.all(a, self.all(b, a.name == b.name || a.name.lowerAscii() != b.name.lowerAscii()))',
    check: (self) =>
      new Set(self.map(({ name }) => name)).size === new Set(self.map(({ name }) => name.toLowerCase())).size,
    message: 'must not have names that differ only in case',
  },
);

export type HeaderSpec = z.output<typeof header>;
