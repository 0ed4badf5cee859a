// Rules for what a spec puts into a CloudEvent's attributes. They keep out what would make the event invalid, or
// would let an extension pose as another attribute.

import { z } from 'zod';
import { map, text } from './fields.ts';
import { celMatches, matches, type Rule, withRules } from './rules.ts';

/** CloudEvents allows no control character in an attribute, and a Broker cannot forward an event that has one. */
export const isPrintable = matches(
  // oxlint-disable-next-line no-control-regex -- RE2 and JavaScript share no other way to name these characters.
  /^[^\x00-\x1f\x7f-\x9f]*$/,
  'must not hold line breaks or other control characters',
);

// RFC 9110's media type, less the blanks and bytes that a header cannot carry unchanged.
const TYPE_NAME = String.raw`[A-Za-z0-9][\w!#$&^.+-]*`;
const TOKEN = String.raw`[\w!#$%&'*+.^\x60|~-]+`;
const QUOTED = String.raw`"([ !#-[\]-~]|\\[ -~])*"`;

export const isMediaType = matches(
  new RegExp(`^${TYPE_NAME}/${TYPE_NAME}( *; *${TOKEN}=(${TOKEN}|${QUOTED}))*$`),
  'must be a media type, such as application/json or text/plain; charset=utf-8',
);

// RFC 3986's URI reference. The `uri` format will not do: it refuses `example.com/orders` and admits blanks.
const PLAIN = String.raw`\w.~!$&'()*+,;=`;
const uriCharacter = (others: string): string => `([${PLAIN}${others}-]|%[0-9A-Fa-f]{2})`;
const SCHEME = '[A-Za-z][A-Za-z0-9+.-]*:';
const AUTHORITY = String.raw`//(${uriCharacter(':')}*@)?(\[[0-9A-Fa-f:.]+\]|[${PLAIN}-]*)(:\d*)?`;
const MORE_SEGMENTS = `(/${uriCharacter(':@/')}*)?`;
const FIRST_SEGMENT = `(${SCHEME}/?|/)${uriCharacter(':@')}+|${uriCharacter('@')}+`;
const HIERARCHY = `((${SCHEME})?${AUTHORITY}|${FIRST_SEGMENT})${MORE_SEGMENTS}|(${SCHEME})?/`;

export const isUriReference = matches(
  new RegExp(String.raw`^(${HIERARCHY})(\?${uriCharacter(':@/?')}*)?(#${uriCharacter(':@/?')}*)?$`),
  'must be a URI reference, such as /orders, example.com/orders or urn:shop:orders, with other characters percent-encoded',
);

/** Names that no extension can have, each with the reason or with what to do instead. */
type ReservedNames = Record<string, string>;

const OF_VERSION_03 = 'CloudEvents 0.3 gave it a meaning, so the JavaScript SDK misreads an event that has it';
const CLOUDEVENTS_NAMES: ReservedNames = {
  ...Object.fromEntries(
    ['type', 'source', 'subject', 'datacontenttype', 'data', 'time', 'id', 'specversion', 'dataschema'].map((name) => [
      name,
      'CloudEvents defines it',
    ]),
  ),
  schemaurl: OF_VERSION_03,
  datacontentencoding: OF_VERSION_03,
};

export const MAX_ATTRIBUTE_LENGTH = 4096;
const MAX_EXTENSIONS = 64;
const EXTENSION_NAME = /^[A-Za-z0-9]{1,63}$/;

type Extensions = Record<string, string>;

interface NameRule {
  /** CEL over one `name`. */
  cel: string;
  check: (name: string, allNames: string[]) => boolean;
  message: string;
  /** What follows a quoted name that breaks the rule. */
  complaint: string;
}

/** Every name in the map keeps a rule. A refusal quotes one that does not. */
function everyName({ cel, check, message, complaint }: NameRule): Rule<Extensions> {
  const offender = (self: Extensions): string | undefined =>
    Object.keys(self).find((name, _, allNames) => !check(name, allNames));
  return {
    cel: `self.all(name, ${cel})`,
    check: (self) => offender(self) === undefined,
    message,
    detail: {
      cel: `'the name "%s" ${complaint}'.format([self.filter(name, !(${cel}))[0]])`,
      text: (self) => `the name ${JSON.stringify(offender(self))} ${complaint}`,
    },
  };
}

/** A map of extension attributes. `ownNames` are those that a kind of source reserves, or has better advice for. */
export function extensionsSchema(
  value: z.ZodString,
  description: string,
  ownNames: ReservedNames,
): z.ZodType<Extensions> {
  const reservedNames = { ...CLOUDEVENTS_NAMES, ...ownNames };
  return withRules(
    map(value, MAX_EXTENSIONS, `${description} Their names are sent in lower case.`),
    everyName({
      cel: celMatches('name', EXTENSION_NAME),
      check: (name) => EXTENSION_NAME.test(name),
      message: 'must have names of 1 to 63 letters and digits',
      complaint: 'must be 1 to 63 letters and digits',
    }),
    everyName({
      cel: 'self.exists_one(other, other.lowerAscii() == name.lowerAscii())',
      check: (name, allNames) => allNames.filter((other) => other.toLowerCase() === name.toLowerCase()).length === 1,
      message: 'cannot have two names that differ only by case',
      complaint: 'differs from another only by case, and names are sent in lower case',
    }),
    ...Object.entries(reservedNames).map(([reserved, advice]) =>
      everyName({
        cel: `name.lowerAscii() != '${reserved}'`,
        check: (name) => name.toLowerCase() !== reserved,
        message: `cannot set the reserved attribute ${reserved}`,
        complaint: `is reserved: ${advice}`,
      }),
    ),
  );
}

/** Knative's `ceOverrides`, with `ownNames` reserved as well. */
export function ceOverridesReserving(
  ownNames: ReservedNames,
): z.ZodObject<{ extensions: z.ZodOptional<z.ZodType<Extensions>> }> {
  const value = text(MAX_ATTRIBUTE_LENGTH, "The attribute's value, taken literally.", isPrintable);
  return z.object({
    extensions: extensionsSchema(value, 'Extension attributes to add to every event.', ownNames).optional(),
  });
}

export const ceOverridesSchema = ceOverridesReserving({});
