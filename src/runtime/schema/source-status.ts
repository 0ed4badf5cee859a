// The fields that the status of every kind of source has. Knative reads most of them.
// Stored objects outlive releases, so fields are only ever added here.
import { z } from 'zod';

export const optionalText = (description: string): z.ZodOptional<z.ZodString> =>
  z.string().describe(description).optional();

const condition = z.object({
  type: z.string().describe('The aspect of the source that this is about, such as Ready, SinkProvided or Delivering.'),
  status: z.string().describe('True, False or Unknown.'),
  severity: optionalText('Info on the conditions that do not affect Ready.'),
  reason: optionalText('The cause, as one word.'),
  message: optionalText('The cause, as a sentence.'),
  lastTransitionTime: optionalText('When the status last changed.'),
});

export const sourceStatusFields = {
  observedGeneration: z.int().describe('The generation of the spec that this status describes.').optional(),
  conditions: z.array(condition.describe('One aspect of the source.')).describe('The state of the source.').optional(),
  status: optionalText(
    'One word: Pending, Running, Suspended, Completed, or Incomplete if it ended with a tick not sent.',
  ),
  sinkUri: optionalText(
    'Where events are sent, without any credentials. Of a `uriFrom`, only the scheme, host and port.',
  ),
  sinkUriWithoutQuery: optionalText('`sinkUri` as `kubectl get` shows it: without the query, which may hold a key.'),
  sinkCACerts: optionalText('The certificates, in PEM, that are trusted for the sink.'),
  sinkAudience: optionalText('The OIDC audience of the sink.'),
  deadLetterSinkUri: optionalText('Where events that the sink did not take are sent, without any credentials.'),
  ceAttributes: z
    .array(z.object({ type: optionalText('The type attribute.'), source: optionalText('The source attribute.') }))
    .describe(
      'The attributes of the events, for filters in Triggers. An entry with no type stands for any other types.',
    )
    .optional(),
  auth: z
    .object({ serviceAccountName: optionalText('The account that events are sent as.') })
    .describe('The identity of the sender, which an EventPolicy reads. It is set even while the source is not Ready.')
    .optional(),
};

export type Condition = z.infer<typeof condition>;

/** A kind adds fields of its own. It puts what changes with every event under `progress`, which is written seldom. */
export type SourceStatus = z.output<z.ZodObject<typeof sourceStatusFields>> & {
  progress?: { sent: number; failed: number; lastSuccessTime?: string; lastError?: string };
};

export function findCondition(conditions: Condition[] | undefined, type: string): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}

export function isReady(status: SourceStatus | undefined): boolean {
  return findCondition(status?.conditions, 'Ready')?.status === 'True';
}
