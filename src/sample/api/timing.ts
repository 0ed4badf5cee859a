// The fields of a spec that place its ticks, as an anchor stores them.
import { z } from 'zod';
import { optionalText as text } from '../../runtime/schema/source-status.ts';

export const timingSchema = z.object({
  interval: text('The interval, as Go prints it.'),
  schedule: text('The cron expression, without a zone prefix.'),
  timezone: text('The time zone.'),
  excludeDates: z.array(z.string()).describe('The local dates that have no tick, in order.').optional(),
  startAt: text('The start, in UTC.'),
  endAt: text('The end, in UTC.'),
  count: z.int().describe('The number of ticks after which the source stops.').optional(),
  suspend: z.boolean().describe('True while there are no ticks.').optional(),
});

export type Timing = z.infer<typeof timingSchema>;
