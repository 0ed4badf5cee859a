// The spec of a SampleSource. This one schema yields the TypeScript types, the reconciler's validation, the CRD and
// the field reference: after editing it, run hack/update-codegen.sh.
// It has no defaults and no transforms, so a parsed spec has the shape and the strings of its manifest.

import { z } from 'zod';
import { ceOverridesSchema, isMediaType, isPrintable, isUriReference } from './attributes.ts';
import { deliverySchema } from './delivery.ts';
import { destinationSchema } from './destination.ts';
import { formatted, namedList, text } from './fields.ts';
import { DEFAULT_EVENT_TYPE } from './resource.ts';
import { emptyOr, hasFormat, withRules } from './rules.ts';
import { cron, duration, endsAfterItStarts, lastsAtLeast, moment, timeZone } from './time-fields.ts';
import { variableSchema } from './variable.ts';

const MAX_TEMPLATE_BYTES = 64 * 1024;

const fields = z.object({
  // When to send.
  interval: duration(
    'The time between ticks, such as `500ms`, `2h45m` or `1d`. Unset or empty, with no `schedule`: `10s`.',
    emptyOr(lastsAtLeast('1ms')),
  ).optional(),
  schedule: cron(
    'A cron expression in place of `interval`: 5 fields, 6 with seconds first, or a word such as `@daily`.',
  ).optional(),
  timezone: timeZone('The IANA time zone of `schedule`, such as `Europe/Berlin`. Default: UTC.').optional(),
  startAt: moment('No tick is due before this time, such as `2030-01-31T09:00:00Z`.').optional(),
  endAt: moment('No tick is due after this time, and the source completes.').optional(),
  count: z.int().min(1).describe('The number of ticks after which the source completes.').optional(),
  jitter: duration(
    "Delays each send by up to this much. The event's `time` stays the scheduled one.",
    lastsAtLeast('0s'),
  ).optional(),
  suspend: z.boolean().describe('Sends nothing while true. Resuming makes no backlog.').optional(),
  catchUp: duration(
    'How old a missed tick may be and still be sent. The newest due tick is always sent, so `0s` means ' +
      '"latest only". Default: `5m`.',
    lastsAtLeast('0s'),
  ).optional(),

  // What to send.
  messageTemplate: text(
    MAX_TEMPLATE_BYTES,
    "The event's body, as a Handlebars template (`Hello {{name}}`) or a Go template (`Hello {{.name}}`). " +
      'Unset: a JSON heartbeat.',
    {
      cel: `size(bytes(self)) <= ${MAX_TEMPLATE_BYTES}`,
      check: (self) => Buffer.byteLength(self) <= MAX_TEMPLATE_BYTES,
      message: 'must be at most 64 KiB',
    },
  ).optional(),
  templateEngine: z
    .enum(['handlebars', 'go'])
    .describe('The language of the templates. Unset: told from the template.')
    .optional(),
  contentType: text(
    256,
    'The media type of the body, which also decides how values are escaped. Unset: `application/json` if the ' +
      'template renders a JSON object or array, else `text/plain; charset=utf-8`.',
    isMediaType,
  ).optional(),
  configMapRef: z
    .object({ name: formatted('dns1123Subdomain', 'The name of the ConfigMap.') })
    .describe("A ConfigMap in the source's namespace. Each of its keys is a template variable.")
    .optional(),
  variables: namedList(variableSchema, 64, "Template variables, and checks on the ConfigMap's.").optional(),
  eventType: text(1024, `The CloudEvent's \`type\`. Default: \`${DEFAULT_EVENT_TYPE}\`.`, isPrintable).optional(),
  eventSource: text(
    1024,
    "The CloudEvent's `source`, a URI reference. Default: the path of this object in the Kubernetes API.",
    isUriReference,
  ).optional(),
  eventSubject: text(4096, "A template for the CloudEvent's `subject`.").optional(),
  ceOverrides: ceOverridesSchema.describe('Changes to every event, as in any Knative source.').optional(),

  // Where to send it, and as whom.
  sink: destinationSchema.describe('Where events go: a `ref`, a `uri`, or both.'),
  delivery: deliverySchema.describe('Retries, timeouts and the dead-letter sink.').optional(),
  serviceAccountName: text(
    253,
    'The service account that events are sent as, when the sink has an OIDC audience. Default: `default`.',
    emptyOr(hasFormat('dns1123Subdomain')),
  ).optional(),
});

export const specSchema = withRules(
  fields.describe('What to send, when, and where to.'),
  {
    field: 'schedule',
    cel: `!has(self.schedule) || !has(self.interval) || self.interval == ''`,
    check: ({ schedule, interval = '' }) => schedule === undefined || interval === '',
    message: 'cannot be set together with interval',
  },
  {
    field: 'timezone',
    cel: `!has(self.timezone) || has(self.schedule) && !self.schedule.contains('TZ=')`,
    check: ({ timezone, schedule }) => timezone === undefined || (schedule !== undefined && !schedule.includes('TZ=')),
    message: 'needs a schedule, and one that names no zone of its own',
  },
  endsAfterItStarts,
);

export type Spec = z.output<typeof specSchema>;
export type Destination = z.output<typeof destinationSchema>;
export type DeliverySpec = z.output<typeof deliverySchema>;
