// The status of a SampleSource: what the controller reports, and the anchor that it counts ticks from.
// Stored objects outlive releases, so fields are only ever added here (see docs/stored-formats.md).
import { z } from 'zod';
import { optionalText as text, sourceStatusFields } from '../../runtime/schema/source-status.ts';
import { timingSchema } from './timing.ts';

const whole = (description: string): z.ZodInt => z.int().describe(description);

const offsets = text(
  "The zone's offsets from UTC that the ticks go by: times, with the offset between each and the next.",
);

const anchor = z.object({
  version: whole('The version of this format.'),
  epoch: whole("Tells this schedule from the source's others. It only rises, and goes into the events' ids."),
  sequence: whole('The number of the first tick of this epoch.'),
  time: z.string().describe('The time of that tick; for cron, the time from which to search for it.'),
  originTime: text('For calendar days with no startAt: a time that fixes their days and time of day. Default: time.'),
  previousEpoch: whole('The epoch that this one replaced.').optional(),
  previousTime: text('The time of the last tick before this epoch, if there was one.'),
  timing: timingSchema.describe('The fields of the spec from which the ticks are computed.'),
  offsets,
});

const totals = {
  sent: whole('Ticks that the sink acknowledged.'),
  failed: whole('Ticks that were dead-lettered, or given up after an attempt.'),
  skipped: whole('Ticks that were cancelled, or passed their deadline with no attempt and no dead-letter sink.'),
  unsettled: z
    .array(z.int())
    .describe('The ticks that were started and are in no total yet. A negative number ends a range: 4, -9 is 4 to 9.')
    .optional(),
};

const progress = z.object({
  ...totals,
  lastSuccessTime: text('When the sink last acknowledged an event.'),
  lastError: text('Why sends or renders fail. Cleared when they succeed again.'),
  failingSince: text("When a job's sends began to fail. Cleared by the next success, or if they are cancelled."),
  givenUpTime: text("When a job's run was last given up. Cleared by the next success."),
  nextTickTime: text('When the next tick was due, as of this report.'),
  behind: text('How late the oldest unsettled tick was, as of this report, such as 0s or 27s.'),
});

const run = z.object({
  time: z.string().describe("The event's time."),
  outcome: z.string().describe('sent, dead_lettered, failed or skipped; running if not settled; missed if suspended.'),
  attempts: whole('How many requests the sink got for it.'),
  code: whole("The sink's last HTTP status, if it gave one.").optional(),
  answer: text('If the last attempt failed: 256 characters of the answer with credentials masked, or why none came.'),
  durationMs: whole('How long the last attempt that has ended took.').optional(),
  manual: text('trigger or backfill, for a manual run.'),
});

const request = z.object({
  kind: z.enum(['trigger', 'backfill']).describe('The annotation that made the request.'),
  request: z.string().describe('The first time in that annotation, which names the request.'),
  state: z.string().describe('Running, Succeeded, Failed, Cancelled, Refused or Ignored.'),
  message: text('Why it was refused or ignored.'),
  count: whole('How many events it has.'),
  progress: z.object(totals).describe('What became of them so far.').optional(),
  plan: z
    .object({
      acceptedTime: z.string().describe('When the request was accepted. Its deadline counts from then.'),
      firstTime: z.string().describe('The time of its first event.'),
      anchorTime: z.string().describe('A time of the schedule, which fixes where an interval falls.'),
      timing: timingSchema.describe('The schedule as it was when the request was accepted.'),
      version: whole("The version of the anchor's format that gives the schedule its meaning. Default: 2.").optional(),
      offsets,
    })
    .describe('What the events of a request are computed from, for as long as it runs.')
    .optional(),
});

const cancel = z.object({
  request: z.string().describe("The annotation's value, with single spaces: NOW, or NOW all."),
  time: z.string().describe('Up to when it cancels: NOW, or when it was carried out if that was earlier.'),
});

export const statusSchema = z.object({
  ...sourceStatusFields,
  templateEngine: text('The engine in effect: handlebars or go.'),
  contentType: text('The content type in effect.'),
  anchor: anchor.describe('The fixed point from which ticks are counted.').optional(),
  pastAnchors: z
    .array(anchor.describe('A schedule that was replaced. It ends where the next begins.'))
    .describe('The earlier schedules that still owe ticks, oldest first.')
    .optional(),
  progress: progress.describe('What became of the ticks so far. Exact once the source is Completed.').optional(),
  history: z
    .array(run.describe('One run.'))
    .describe(
      'Manual runs, and ticks that are a minute or more apart, newest first: up to 10 that are running, and then the ' +
        'last 10 ticks, triggers and backfilled runs.',
    )
    .optional(),
  requests: z
    .array(request.describe('One trigger or backfill.'))
    .describe(
      'The manual runs that are under way, and the latest that are not. The last is the latest to start or end.',
    )
    .optional(),
  lastCancel: cancel.describe('The latest cancel that was carried out.').optional(),
});

export type Status = z.infer<typeof statusSchema>;
export type Anchor = z.infer<typeof anchor>;
export type Progress = z.infer<typeof progress>;
export type Totals = z.output<z.ZodObject<typeof totals>>;
export type Run = z.infer<typeof run>;
export type RequestStatus = z.infer<typeof request>;
export type CancelStatus = z.infer<typeof cancel>;
