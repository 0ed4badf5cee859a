// Generators of texts near the edge of each format, where two implementations are most likely to disagree.

import fc from 'fast-check';
import type { FormatName } from '../../src/formats/formats.ts';

const oneOf = (...choices: string[]) => fc.constantFrom(...choices);
const inOrder = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));

/** One of the `examples` after up to two edits, each of which inserts, replaces or deletes a character. */
function near(examples: string[], characters: string, ...longerPieces: string[]): fc.Arbitrary<string> {
  const edit = fc.record({
    at: fc.nat(),
    cut: fc.nat(1),
    insert: oneOf('', ...Array.from(characters), ...longerPieces),
  });
  return fc.tuple(oneOf(...examples), fc.array(edit, { maxLength: 2 })).map(([example, edits]) => {
    const text = Array.from(example);
    for (const { at, cut, insert } of edits) text.splice(at % (text.length + 1), cut, insert);
    return text.join('');
  });
}

const names = near(
  ['a', 'a-', 'ab-c', '1.a-', 'a.b/C_d', 'a'.repeat(63), `${'a'.repeat(62)}-`, `${'a.'.repeat(126)}a`],
  'az0A-._/ \né',
);

// No square brackets: whether a malformed IPv6 host passes depends on the Go release that built the API server.
export const uris = near(
  ['http://u:p@h.x:80/a%20b?q#f', 'https://h:8/', 'http://h', '//h/a', '/a', 'a:b', '*'],
  ':/?#]@%.\\ \t<"^{é0a+',
  '//',
  '%25',
  '%20',
  '%41',
  '%c3',
  '%2f',
);

export const datetimes = near(
  [
    '2024-02-29T23:59:59Z',
    '1900-02-28t00:00:00.5+09:30',
    '0001-01-01T00:30:00-01:00',
    '9999-12-31T23:00:00.123456789+00:00',
  ],
  '0123469TtZz+-:., \né😀İ',
);

export const formatSamples: Record<FormatName, fc.Arbitrary<string>> = {
  dns1123Label: names,
  dns1123Subdomain: names,
  dns1035Label: names,
  dns1123LabelPrefix: names,
  dns1123SubdomainPrefix: names,
  dns1035LabelPrefix: names,
  qualifiedName: names,
  labelValue: names,
  uri: uris,
  uuid: near(['123e4567-e89b-12d3-a456-426614174000', '123E4567E89B12D3A456426614174000'], '-0fFg{\n'),
  byte: near(['aGVs', 'aGVsbA==', 'aGVsbG8='], '=a+/-_ \n'),
  date: near(['2024-02-29', '2100-02-28', '0000-12-31'], '0123 9-+T'),
  datetime: datetimes,
};

const numbers = oneOf(
  '0',
  '1',
  '999',
  '1000',
  '.001',
  '0.0009999999',
  '1.',
  '0.9999995',
  '0.9999994',
  '292',
  '292.3',
  '2562047',
  '2562048',
  '9223372036854775808',
);
const goTerms = inOrder(numbers, oneOf('ns', 'us', 'µs', 'μs', 'ms', 's', 'm', 'h'));
const words = oneOf(
  '',
  'ms',
  'MS',
  'msecs',
  'S',
  'M',
  'Min',
  'hrs',
  'd',
  'Days',
  'w',
  'y',
  'years',
  'mo',
  'constructor',
);

export const durations = fc.oneof(
  inOrder(oneOf('', '', '+', '-'), goTerms, fc.oneof(oneOf(''), goTerms)),
  inOrder(numbers, oneOf('', ' ', '  '), words),
  near(['1s', '1.5h', '1 d'], '01.-+ smhdM'),
);

export const isoDurations = near(['PT1S', 'PT0.0S', 'P1Y2M3W4DT5H6M7,5S', 'P1D'], 'PTSMD01.,-s');

export const cronExpressions = near(
  ['* * * * *', '0 */5 1-2 L * MON#1', 'TZ=UTC @daily', '@every 1s'],
  '* \t\n@?=é',
  ' *',
);

export const mediaTypes = near(['a/b', 'text/plain; charset=utf-8', 'a/b+c;d="e\\"f"'], '/;= "\\\'`\t\né*');
