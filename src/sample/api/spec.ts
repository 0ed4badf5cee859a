// The spec of a SampleSource. This one schema yields the TypeScript types, the reconciler's validation, the CRD and
// the field reference: after editing it, run hack/update-codegen.sh.
// It has no defaults and no transforms, so a parsed spec has the shape and the strings of its manifest.

import { z } from 'zod';
import {
  ceOverridesReserving,
  extensionsSchema,
  isMediaType,
  isPrintable,
  isUriReference,
  MAX_ATTRIBUTE_LENGTH,
} from '../../runtime/schema/attributes.ts';
import { formatted, namedList, text } from '../../runtime/schema/fields.ts';
import { toJsonSchema } from '../../runtime/schema/json-schema.ts';
import { emptyOr, type Rule, withRules } from '../../runtime/schema/rules.ts';
import { sourceFields } from '../../runtime/schema/source-fields.ts';
import { specParser } from '../../runtime/schema/validate.ts';
import { webhookFields, webhookRules } from '../../runtime/schema/webhook-fields.ts';
import { DEFAULT_EVENT_TYPE } from './resource.ts';
import { scheduleFields, scheduleRules } from './schedule-fields.ts';
import { requestRules } from './request-rules.ts';
import { variableSchema } from './variable.ts';

const MAX_TEMPLATE_BYTES = 64 * 1024;
export const MAX_TYPE_LENGTH = 1024;
export const MAX_ID_LENGTH = 1024;

/** The attributes that a SampleSource sets itself, so that no extension can. */
const OWN_ATTRIBUTES = {
  type: 'set spec.eventType instead',
  source: 'set spec.eventSource instead',
  subject: 'set spec.eventSubject instead',
  id: 'set spec.eventId instead',
  datacontenttype: 'set spec.contentType instead',
  data: 'set spec.messageTemplate instead',
  time: 'it is the time of the tick, from spec.interval or spec.schedule',
  sequence: 'it is the number of the tick',
  manual: 'it marks the events of a manual run',
};

export const NO_CONTENT_TYPE = 'none';

const isMediaTypeOrNone: Rule<string> = {
  ...isMediaType,
  cel: `self == '${NO_CONTENT_TYPE}' || ${isMediaType.cel}`,
  check: (self) => self === NO_CONTENT_TYPE || isMediaType.check(self),
};

/** A template may span lines. What it renders is checked when it is rendered. */
const isPrintableOrTemplate: Rule<string> = {
  ...isPrintable,
  cel: `self.contains('{{') || ${isPrintable.cel}`,
  check: (self) => self.includes('{{') || isPrintable.check(self),
};

const fields = z.object({
  // When to send.
  ...scheduleFields,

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
  messageEncoding: z
    .enum(['base64', ''])
    .describe('With `base64`, the rendered text is decoded and those bytes are the body. Unset: the text is the body.')
    .optional(),
  templateEngine: z
    .enum(['handlebars', 'go', ''])
    .describe('The language of the templates. Unset: detected from the template.')
    .optional(),
  contentType: text(
    256,
    'The media type of the body, which also decides how values are escaped, or `none` to send no type. ' +
      'Unset: `application/json` if the ' +
      'template renders a JSON object or array, `application/octet-stream` with `messageEncoding`, else ' +
      '`text/plain; charset=utf-8`.',
    emptyOr(isMediaTypeOrNone),
  ).optional(),
  configMapRef: z
    .object({ name: formatted('dns1123Subdomain', 'The name of the ConfigMap.') })
    .describe("A ConfigMap in the source's namespace. Each of its keys is a template variable.")
    .optional(),
  variables: namedList(variableSchema, 64, "Template variables, and checks on the ConfigMap's.").optional(),
  eventType: text(
    MAX_TYPE_LENGTH,
    `A template for the CloudEvent's \`type\`. Default: \`${DEFAULT_EVENT_TYPE}\`.`,
    isPrintableOrTemplate,
  ).optional(),
  eventSource: text(
    1024,
    "The CloudEvent's `source`, a URI reference. Default: the path of this object in the Kubernetes API.",
    emptyOr(isUriReference),
  ).optional(),
  eventSubject: text(4096, "A template for the CloudEvent's `subject`.").optional(),
  eventId: text(
    MAX_ID_LENGTH,
    "A template for the CloudEvent's `id`, such as `billing-{{time}}`. It must differ for every tick. Default: a UUID.",
  ).optional(),
  eventExtensions: extensionsSchema(
    text(
      MAX_ATTRIBUTE_LENGTH,
      "A template for the attribute's value. If it renders nothing, the attribute is left out.",
    ),
    'Extension attributes that can differ from event to event, such as `partitionkey`.',
    OWN_ATTRIBUTES,
  ).optional(),

  // Where to send it, and as whom.
  ...sourceFields,
  ...webhookFields,
  ceOverrides: ceOverridesReserving(OWN_ATTRIBUTES)
    .describe('Changes to every event, as in any Knative source. They win over `eventExtensions`.')
    .optional(),
});

const specSchema = withRules(
  fields.describe('What to send, when, and where to.'),
  ...scheduleRules,
  ...webhookRules,
  ...requestRules,
  {
    field: 'messageEncoding',
    cel: `!has(self.messageEncoding) || self.messageEncoding == '' || has(self.messageTemplate) && self.messageTemplate != ''`,
    check: ({ messageEncoding, messageTemplate }) => !messageEncoding || Boolean(messageTemplate),
    message: 'needs a messageTemplate to decode',
  },
);

export type Spec = z.output<typeof specSchema>;

export const parseSpec = specParser(specSchema);
export const specJsonSchema = toJsonSchema(specSchema);
