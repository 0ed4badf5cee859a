// A definition as a kind of source: all that the runtime needs in order to run it, and to install it.
import { Quota } from '../runtime/fairness/quota.ts';
import { KIT_EVENT_BYTES } from '../runtime/fairness/limits.ts';
import type { Install } from '../runtime/install/install.ts';
import type { SourceKind } from '../runtime/controller/kind.ts';
import { sizeOf } from '../runtime/fairness/size.ts';
import { type JsonSchema, toJsonSchema } from '../runtime/schema/json-schema.ts';
import { mapSchema } from '../runtime/schema/map-schema.ts';
import { Problem } from '../runtime/schema/problem.ts';
import { specParser } from '../runtime/schema/validate.ts';
import { columnsOf } from './columns.ts';
import { namesOf, secretPathsIn, specSchemaOf, systemNamespaceOf } from './define-source.ts';
import type { SourceDefinition } from './definition.ts';
import { ownStatusProperties } from './own-status.ts';
import { statusSchema } from './status.ts';
import { type KitTypes, KitWorker } from './worker.ts';

/** zod passes on whatever is in `.meta()`, and the API server refuses a CRD with a keyword that it does not know. */
const CRD_KEYWORD =
  /^(type|title|description|default|enum|pattern|required|properties|items|multipleOf|(min|max)(imum|Length|Items|Properties)|exclusive(Min|Max)imum|x-kubernetes-.*)$/;

export function kindOf(definition: SourceDefinition): SourceKind<KitTypes> {
  const names = namesOf(definition);
  const parseSpec = specParser(specSchemaOf(definition));
  const eventMemory = new Quota(KIT_EVENT_BYTES);
  // Triggers filter on an event's source, and receivers know a repeat by it, so a new version must not change it.
  const oldestVersion = definition.previousVersions?.[0] ?? names.version;
  return {
    names,
    secretPaths: secretPathsIn(definition.spec),
    progressFields: Object.keys(definition.status?.shape ?? {}),
    // Also with no `finalize`, because an earlier version of the definition may have had one.
    finalizer: `${names.group}/finalizer`,
    parse({ metadata: { namespace, name }, spec: raw }) {
      const parsed = parseSpec(raw);
      if ('faults' in parsed) return new Problem('InvalidSpec', parsed.faults);
      const overrides = Object.entries(parsed.spec.ceOverrides?.extensions ?? {});
      const extensions = Object.fromEntries(overrides.map(([key, value]) => [key.toLowerCase(), value]));
      const source = `/apis/${names.group}/${oldestVersion}/namespaces/${namespace}/${names.plural}/${name}`;
      return { spec: parsed.spec, defaults: { source, extensions } };
    },
    prepare: () => true,
    // A worker keeps its source's object.
    sizeOfWorker: sizeOf,
    createWorker: (object, context) => new KitWorker(definition, eventMemory, object, context),
  };
}

export function installOf(definition: SourceDefinition, image: string): Install {
  const names = namesOf(definition);
  const status = toJsonSchema(statusSchema);
  return {
    names,
    namespace: systemNamespaceOf(names),
    image,
    requests: { cpu: '100m', memory: '128Mi' },
    description: definition.description ?? `A ${names.kind} sends CloudEvents to a sink.`,
    spec: specJsonSchemaOf(definition),
    status: { ...status, properties: { ...status.properties, ...ownStatusProperties(definition) } },
    columns: columnsOf(definition),
    secretPaths: secretPathsIn(definition.spec),
    // To set the finalizer, and to see whether it holds up the deletion of a namespace.
    rights: definition.finalize && [
      { apiGroups: [names.group], resources: [names.plural], verbs: ['patch'] },
      { apiGroups: [''], resources: ['namespaces'], verbs: ['get'] },
    ],
    eventTypes: definition.eventTypes.map((type) => ({ type })),
  };
}

export function specJsonSchemaOf(definition: SourceDefinition): JsonSchema {
  return mapSchema(toJsonSchema(specSchemaOf(definition)), (node) =>
    Object.fromEntries(Object.entries(node).filter(([keyword, value]) => belongsInCrd(keyword, value))),
  );
}

function belongsInCrd(keyword: string, value: unknown): boolean {
  // A strict object says `false`, which a CRD cannot, and need not: kubectl refuses unknown fields anyway.
  if (keyword === 'additionalProperties') return value !== false;
  // zod gives its other formats as a pattern too, and Kubernetes defines some of them differently.
  return keyword === 'format' ? value === 'uri' : CRD_KEYWORD.test(keyword);
}
