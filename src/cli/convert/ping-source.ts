// Turns one PingSource into a SampleSource whose events have the same type, source, content type and bytes.
// The result is tried out as `render` would, so whatever differs is known before anything is applied.
import { parseDuration } from '../../formats/duration.ts';
import type { OutgoingEvent } from '../../runtime/http/event.ts';
import { toHttp } from '../../runtime/http/http-binding.ts';
import { ManifestFile } from '../../runtime/manifests/files.ts';
import { ManifestSet } from '../../runtime/manifests/manifest-set.ts';
import { isRecord, textOf } from '../../runtime/manifests/yaml-values.ts';
import { API_VERSION, KIND } from '../../sample/api/resource.ts';
import { NO_CONTENT_TYPE } from '../../sample/api/spec.ts';
import { GridTick } from '../../sample/schedule/tick.ts';
import { SAMPLE_SOURCE, SourceChecker } from '../manifests/sample-source.ts';
import type { Build } from './kustomizations.ts';

type Fields = Record<string, unknown>;

/** What is known of the file that holds a PingSource. */
export interface FileUse {
  /** Of the objects that name none. */
  namespace?: string;
  inPlace: boolean;
  /** A kustomization lists it as a patch. */
  isPatch: boolean;
  /** Those that have it as a resource. */
  builds: Build[];
}

interface Conversion {
  /** Undefined if the PingSource must be converted by hand. The notes then say why. */
  source?: Fields;
  notes: string[];
}

const VERSIONS = ['sources.knative.dev/v1', 'sources.knative.dev/v1beta2'];
const WITHOUT_KUSTOMIZE: Build = { folder: '', namespace: '', prefix: '', suffix: '' };
const TEXT_FIELDS = ['schedule', 'timezone', 'contentType', 'data', 'dataBase64'] as const;
type PingSpec = Partial<Record<(typeof TEXT_FIELDS)[number], string | null>> & Fields;

/** What the API server and Knative add to a stored object. */
const STORED_METADATA = /^(uid|resourceVersion|generation|creationTimestamp|managedFields|selfLink|finalizers)$/;
const STORED_ANNOTATION = /^(kubectl\.kubernetes\.io\/last-applied-|sources\.knative\.dev\/(creator|lastModifier)$)/;

export function isPingSource(value: unknown): value is Fields {
  return isRecord(value) && value.kind === 'PingSource' && String(value.apiVersion).startsWith('sources.knative.dev/');
}

export function convertPingSource(object: Fields, use: FileUse): Conversion {
  const { status, ...ping } = object;
  const obstacle = obstacleIn(ping, use);
  if (obstacle !== undefined) return { notes: [obstacle] };
  const metadata = authoredMetadata(ping.metadata as Fields);
  const { schedule, timezone, contentType, data, dataBase64, ...common } = ping.spec as PingSpec;

  const givenNamespaceIn = (build: Build): string | undefined =>
    build.namespace || textOf(metadata.namespace) || use.namespace;
  const namespaceIn = (build: Build): string => givenNamespaceIn(build) ?? 'default';
  const eventSourceIn = (build: Build): string =>
    `/apis/v1/namespaces/${namespaceIn(build)}/pingsources/${build.prefix}${textOf(metadata.name)}${build.suffix}`;
  const [build = WITHOUT_KUSTOMIZE, ...otherBuilds] = use.builds;
  const isGuessed = [build, ...otherBuilds].some((each) => givenNamespaceIn(each) === undefined);
  // Once the file is rewritten, a second run could not correct a guess.
  if (isGuessed && use.inPlace)
    return { notes: ['it names no namespace, which is part of eventSource; give it with -n'] };

  const bytes = dataBase64 ? Buffer.from(dataBase64, 'base64') : Buffer.from(data ?? '');
  const spec = {
    ...common,
    ...timingOf(schedule || '* * * * *', timezone ?? ''),
    // With no data, PingSource ignores its contentType.
    contentType: (bytes.length > 0 && contentType) || NO_CONTENT_TYPE,
    eventType: 'dev.knative.sources.ping',
    eventSource: eventSourceIn(build),
  };

  const notes = [
    ...new Set([build, ...otherBuilds].flatMap((each) => sinkNotes(common.sink as Fields, status, namespaceIn(each)))),
    ...otherBuilds
      .filter((other) => eventSourceIn(other) !== spec.eventSource)
      .map((other) => `in ${other.folder}, patch eventSource to ${eventSourceIn(other)}`),
  ];
  if (isGuessed) notes.push('it names no namespace, so eventSource says "default"; give the real one with -n');
  const mayBePatch = use.builds.length === 0 && (ping.metadata as Fields).uid === undefined;
  if (mayBePatch) notes.push(...defaultNotes(ping.spec as PingSpec));

  let faults: string[] = [];
  for (const body of bodiesFor(data ?? '', dataBase64 ?? '')) {
    const source = { ...ping, apiVersion: API_VERSION, kind: KIND, metadata, spec: { ...spec, ...body } };
    const event = firstEvent(source, namespaceIn(build));
    if (Array.isArray(event)) faults = faults.length > 0 ? faults : event;
    else if (bytes.equals(Buffer.from(event.body))) return { source, notes: [...notes, ...modeNotes(event)] };
  }
  return { notes: faults.length > 0 ? faults : ['no template gives the same bytes'] };
}

function obstacleIn({ apiVersion, metadata, spec }: Fields, { isPatch }: FileUse): string | undefined {
  if (isPatch) return 'it is a kustomize patch; change its apiVersion and kind, and rename its fields';
  if (!VERSIONS.includes(apiVersion as string)) return 'only v1 and v1beta2 are converted';
  if (!isRecord(metadata) || typeof metadata.name !== 'string') return 'it has no name';
  if (!isRecord(spec) || !isRecord(spec.sink)) return 'it has no sink; if it is a kustomize patch, rename its fields';
  const misread = TEXT_FIELDS.find((field) => typeof (spec[field] ?? '') !== 'string');
  if (misread !== undefined) return `spec.${misread}: must be a string`;
  return spec.data && spec.dataBase64 ? 'it has both data and dataBase64' : undefined;
}

function authoredMetadata(stored: Fields): Fields {
  const without = (fields: Fields, names: RegExp): Fields =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => !names.test(name)));
  const { annotations, ...metadata } = without(stored, STORED_METADATA);
  const kept = isRecord(annotations) ? without(annotations, STORED_ANNOTATION) : {};
  return Object.keys(kept).length === 0 ? metadata : { ...metadata, annotations: kept };
}

function timingOf(schedule: string, timezone: string): Fields {
  const [, prefix = '', expression = ''] = /^((?:CRON_)?TZ=\S+\s+)?(.*)$/s.exec(schedule.trim())!;
  const every = /^@every\s+(.+)/.exec(expression)?.[1];
  if (every !== undefined) {
    // PingSource keeps only whole seconds, and at least one.
    const ns = Number(parseDuration(every) ?? 1e9);
    return { interval: ns >= 1e9 && ns % 1e9 === 0 ? every : `${Math.max(1, Math.floor(ns / 1e9))}s` };
  }
  // To PingSource, `?` is `*`, and so is a list that holds one.
  const fields = expression
    .split(/\s+/)
    .map((field) => (/(^|,)[*?](,|$)/.test(field) ? '*' : field.replaceAll('?', '*')));
  // Its week ends at 6, so the weekdays `1/2` do not reach Sunday.
  fields.push(fields.pop()!.replaceAll(/(?<=^|,)(\d|[a-z]{3})\//gi, '$1-6/'));
  // Its zone `Local` is that of its container, UTC.
  return { schedule: prefix + fields.join(' '), ...(timezone !== '' && timezone !== 'Local' && { timezone }) };
}

/** The ways to write a body, the most readable first. */
function bodiesFor(data: string, dataBase64: string): Fields[] {
  if (dataBase64 !== '') return [{ messageTemplate: dataBase64, messageEncoding: 'base64' }];
  if (data === '') return [{ messageTemplate: '{{""}}' }];
  return [
    data.includes('{{')
      ? { messageTemplate: data.replaceAll('{{', '{{`{{`}}'), templateEngine: 'go' }
      : { messageTemplate: data },
    { messageTemplate: Buffer.from(data).toString('base64'), messageEncoding: 'base64' },
  ];
}

/** The event, or the faults that `validate` would find. */
function firstEvent(source: Fields, namespace: string): OutgoingEvent | string[] {
  const manifests = new ManifestSet(SAMPLE_SOURCE, [new ManifestFile('', JSON.stringify(source))], namespace);
  const maker = new SourceChecker(manifests).check(manifests.sources[0]!);
  if (maker === undefined || manifests.faults.length > 0)
    return manifests.faults.map((fault) => fault.replace(/^\S+ /, ''));
  const { timing, createdMs } = maker.source;
  return maker.make(new GridTick({ epoch: 1, time: new Date(createdMs).toISOString(), timing }, 0, createdMs));
}

/** A patch leaves out the fields that it takes from its base, and a whole PingSource those that have their default. */
function defaultNotes({ schedule, data, dataBase64, contentType }: PingSpec): string[] {
  const given = { schedule, messageTemplate: data || dataBase64, contentType: (data || dataBase64) && contentType };
  const defaulted = Object.entries(given).flatMap(([field, value]) => (value ? [] : field));
  if (defaulted.length === 0) return [];
  return [
    `PingSource's defaults were written for ${defaulted.join(', ')}; ` +
      'if it is a kustomize patch, they would override its base, so convert it by hand',
  ];
}

function sinkNotes({ ref, audience }: Fields, status: unknown, namespace: string): string[] {
  // An audience that the sink itself asks for shows only in a stored PingSource's status.
  const sendsTokens = audience || (isRecord(status) && status.sinkAudience);
  const notes = sendsTokens ? ['its OIDC tokens will be those of another service account; tell the sink'] : [];
  if (!isRecord(ref) || !ref.namespace || ref.namespace === namespace) return notes;
  const sink = `${String(ref.kind)} ${ref.namespace as string}/${String(ref.name)}`;
  return [
    ...notes,
    `its sink is in another namespace; annotate ${sink} with samples.knative.dev/allow-from=${namespace}`,
  ];
}

function modeNotes(event: OutgoingEvent): string[] {
  if (toHttp(event, undefined).body === event.body) return [];
  return ['its content type or an extension does not fit a header, so events will be sent in structured mode'];
}
