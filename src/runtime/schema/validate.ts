// Checks a spec as the API server would. The reconciler needs this although the CRD has the same rules, because an
// object may have been stored under an older CRD. A bad spec is a list of faults, never an exception.

import type { z } from 'zod';
import { type JsonSchema, schemaOfKey, toJsonSchema } from './json-schema.ts';

export interface Fault {
  /** The way to the field from the object's root: `['spec', 'variables', 0, 'name']`. */
  path: (string | number)[];
  message: string;
}

/** `spec.variables[0].name: must be …` */
export function formatFault({ path, message }: Fault): string {
  return `${formatPath(path)}: ${message}`;
}

export function formatPath(path: Fault['path']): string {
  return path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index === 0 ? step : `.${step}`)).join('');
}

/** Takes the value of an object's `spec` field. */
type SpecParser<Spec> = (raw: unknown) => { spec: Spec } | { faults: Fault[] };

/** `root` starts the path of every fault. */
export function specParser<Spec>(schema: z.ZodType<Spec>, root = ['spec']): SpecParser<Spec> {
  const jsonSchema = toJsonSchema(schema);
  return (raw) => {
    const result = schema.safeParse(prune(raw ?? undefined, jsonSchema), { error: describeIssue });
    if (result.success) return { spec: result.data };
    return {
      faults: result.error.issues.map(({ path, message }) => ({
        path: [...root, ...(path as Fault['path'])],
        message,
      })),
    };
  };
}

/** Drops unknown fields and null ones, as the API server does before it validates. YAML reads `key:` as null. */
function prune(value: unknown, schema: JsonSchema): unknown {
  const { items } = schema;
  if (Array.isArray(value)) return items === undefined ? value : value.map((item) => prune(item, items));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child]) => {
      const childSchema = schemaOfKey(schema, key);
      return childSchema === undefined || child === null ? [] : [[key, prune(child, childSchema)]];
    }),
  );
}

const TYPE_NAMES: Record<string, string> = { array: 'a list', int: 'an integer', object: 'a map', record: 'a map' };

/** Words zod's own findings like the rules' messages, to follow the field's name. */
function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined
        ? 'is required'
        : `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}`;
    case 'invalid_value':
      return `must be one of ${issue.values.filter((value) => value !== '').join(', ')}`;
    case 'too_small':
      return describeLimit(issue.inclusive === false ? 'more than' : 'at least', issue.minimum, issue.origin);
    case 'too_big':
      return describeLimit(issue.inclusive === false ? 'less than' : 'at most', issue.maximum, issue.origin);
    case 'invalid_format':
      return issue.format === 'regex' ? `must match ${issue.pattern}` : undefined;
    default:
      return undefined;
  }
}

function describeLimit(relation: string, limit: number | bigint, type: string): string {
  if (type === 'array') return `must have ${relation} ${limit} items`;
  return `must be ${relation} ${limit}${type === 'string' ? ' characters' : ''}`;
}
