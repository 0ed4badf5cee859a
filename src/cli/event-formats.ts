// The forms in which `render` and `run` print the events that they make.
import type { Event } from '../event/event.ts';
import { toJson } from '../event/http-binding.ts';
import { eventLines } from './event-lines.ts';
import type { Line } from './output.ts';

export interface FormatOptions {
  output: 'text' | 'json';
}

export function formatEvent(event: Event, { output }: FormatOptions): Line[] {
  // JSON has raw line breaks and tabs only between its tokens. Parsing it to drop them would round large numbers.
  if (output === 'json') return [toJson(event).replaceAll(/[\t\n\r]+ */g, '')];
  const { shared, body, ...own } = event;
  return eventLines({ attributes: { ...own, ...shared.core, ...shared.extensions }, body });
}
