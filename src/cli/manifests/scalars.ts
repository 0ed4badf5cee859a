// What a scalar means to kubectl. Its parser takes YAML 1.1's booleans and octals, but not its timestamps or base 60,
// which no schema of the `yaml` package matches.
import type { Scalar } from 'yaml';

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const NUMBER_START = /^([-+\d]|\.\d)/;
const UNSIGNED_NUMBER = /^(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i;
const TYPE_TAG = /^tag:yaml\.org,2002:(null|bool|int|float)$/;

type ScalarValue = string | number | boolean | null;

export function scalarValue({ source, type, tag }: Scalar.Parsed): ScalarValue {
  if (tag === 'tag:yaml.org,2002:binary') return Buffer.from(source, 'base64').toString();
  const isText = tag === undefined ? type !== 'PLAIN' : !TYPE_TAG.test(tag);
  if (isText) return source;
  if (NULL.test(source)) return null;
  if (TRUE.test(source)) return true;
  if (FALSE.test(source)) return false;
  return numberIn(source) ?? source;
}

function numberIn(text: string): number | undefined {
  const unsigned = text.replaceAll('_', '').replace(/^[-+]/, '');
  if (!NUMBER_START.test(text) || !UNSIGNED_NUMBER.test(unsigned)) return undefined;
  const magnitude = Number(unsigned.replace(/^0(?=[0-7]+$)/, '0o'));
  if (magnitude === Infinity) return undefined;
  return text.startsWith('-') ? -magnitude : magnitude;
}
