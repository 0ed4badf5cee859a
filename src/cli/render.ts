// `sample-source render`: the next events of each source, without waiting for their time. They are made only as fast
// as they are read, so any count takes the same memory.
import { setImmediate } from 'node:timers/promises';
import type { OutgoingEvent } from '../runtime/http/event.ts';
import { type EventMaker, RenderError } from '../sample/event/event.ts';
import type { Schedule } from '../sample/schedule/schedule.ts';
import type { Tick } from '../sample/schedule/tick.ts';
import { formatEvent, type FormatOptions } from '../runtime/command/event-formats.ts';
import { keyOf, whyNoEvents } from './fresh-source.ts';
import type { Invocation } from '../runtime/command/invocation.ts';
import type { ManifestOptions } from '../runtime/manifests/manifest-set.ts';
import { loadManifests } from './manifests/load.ts';
import { counted } from '../runtime/command/output.ts';
import { previewOf } from './preview.ts';
import { scheduleLines, scheduleWarnings, warningLines } from './schedule-words.ts';

export interface RenderOptions extends ManifestOptions, FormatOptions {
  count: number;
  /** In milliseconds since 1970. Default: now. */
  at?: number;
}

export async function render(options: RenderOptions, invocation: Invocation): Promise<void> {
  const { signal, stdout, stderr } = invocation;
  const { sources, checker } = await loadManifests(options, invocation);
  const nowMs = Date.now();
  const fromMs = options.at ?? nowMs;
  let failures = 0;

  for (const source of sources) {
    const { maker, schedule, notice } = previewOf(source, checker, nowMs, fromMs);
    const warnings = scheduleWarnings(maker.source.spec, maker.source.timing);
    await stderr.print([...scheduleLines(maker.source), ...warningLines(source.manifest, warnings)]);
    if (notice !== undefined) await stderr.print([{ style: 'yellow', text: `${keyOf(maker.source)}: ${notice}` }]);
    let tickCount = 0;
    for (const tick of ticksFrom(fromMs, schedule)) {
      const event = tryToMake(maker, tick);
      if (typeof event === 'string') {
        failures++;
        await stderr.print([{ style: 'red', text: event }]);
      } else {
        await stdout.print(formatEvent(event, options));
      }
      // Writing to a file never waits, and a signal is noticed only when the event loop turns.
      await setImmediate();
      if (signal.aborted) return;
      if (++tickCount === options.count) break;
    }
    if (tickCount === 0) await stderr.print([{ style: 'yellow', text: whyNoEvents(maker.source) }]);
  }
  if (failures > 0) throw new Error(`${counted(failures, 'event')} did not render`);
}

function* ticksFrom(fromMs: number, schedule: Schedule): Generator<Tick> {
  for (let sequence = schedule.firstAfter(fromMs - 1); schedule.timeMs(sequence) < Infinity; sequence++) {
    yield schedule.tick(sequence);
  }
}

/** The event, or why there is none: a template that passed its trial can still fail on a later tick. */
function tryToMake(maker: EventMaker, tick: Tick): OutgoingEvent | string {
  try {
    return maker.make(tick);
  } catch (error) {
    if (!(error instanceof RenderError)) throw error;
    return `${keyOf(maker.source)}: ${error.problem.message}`;
  }
}
