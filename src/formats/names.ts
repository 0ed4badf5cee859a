// The formats of Kubernetes' names and labels. Each check returns no messages when the value is valid. The messages
// follow the API server's, so that a refusal reads the same from `kubectl apply` and from the reconciler.

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const LETTER_FIRST_LABEL = '[a-z]([-a-z0-9]*[a-z0-9])?';
const NAME_PART = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';

type Check = (value: string) => string[];

function grammar(maxBytes: number, pattern: string, explanation: string, examples: string[]): Check {
  const whole = new RegExp(`^${pattern}$`);
  const shown = examples.map((example) => `'${example}', `).join(' or ');
  const mismatch = `${explanation} (e.g. ${shown}regex used for validation is '${pattern}')`;
  return (value) => [...checkLength(value, maxBytes), ...(whole.test(value) ? [] : [mismatch])];
}

function checkLength(value: string, maxBytes: number): string[] {
  return Buffer.byteLength(value) > maxBytes ? [`must be no more than ${maxBytes} characters`] : [];
}

export const checkDns1123Subdomain = grammar(
  253,
  SUBDOMAIN,
  "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character",
  ['example.com'],
);

const checkLabelGrammar = grammar(
  63,
  LABEL,
  "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and end with an alphanumeric character",
  ['my-name', '123-abc'],
);

export function checkDns1123Label(value: string): string[] {
  const onlyDotsAreWrong = value.includes('.') && checkDns1123Subdomain(value).length === 0;
  return onlyDotsAreWrong ? [...checkLength(value, 63), 'must not contain dots'] : checkLabelGrammar(value);
}

export const checkDns1035Label = grammar(
  63,
  LETTER_FIRST_LABEL,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  ['my-name', 'abc-123'],
);

/**
 * The check for a `generateName` prefix, which may end in a dash. Kubernetes puts one letter in place of the dash and
 * of the byte before it, so that byte goes unchecked: `a_-` passes.
 */
export function asPrefix(check: Check): Check {
  return (value) => check(value.replace(/\p{ASCII}-$/u, 'a'));
}

export const checkLabelValue = grammar(
  63,
  `(${NAME_PART})?`,
  "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character",
  ['MyValue', 'my_value', '12345'],
);

const checkNamePart = grammar(
  63,
  NAME_PART,
  "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character",
  ['MyName', 'my.name', '123-abc'],
);

export function checkQualifiedName(value: string): string[] {
  const slash = value.indexOf('/');
  if (slash !== value.lastIndexOf('/')) {
    return [
      "a qualified name must be a name with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')",
    ];
  }
  return [
    ...(slash < 0 ? [] : checkPart('prefix', value.slice(0, slash), checkDns1123Subdomain)),
    ...checkPart('name', value.slice(slash + 1), checkNamePart),
  ];
}

function checkPart(part: string, value: string, check: Check): string[] {
  return (value === '' ? ['must be non-empty'] : check(value)).map((message) => `${part} part ${message}`);
}
