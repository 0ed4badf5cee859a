// Ids from `spec.eventId`. A receiver drops an event whose id it has seen, so two ticks with one id would lose an
// event unnoticed. The template is checked on sample ticks when it is compiled, and each id against the one before.
import { excerpt } from '../../template/core/errors.ts';
import { Budget } from '../../template/core/limits.ts';
import type { Tick } from '../schedule/tick.ts';
import type { AttributeTemplate } from './attribute-template.ts';
import type { Source } from './source.ts';
import { Facts } from './facts.ts';
import { RenderError } from './render-error.ts';
import { TrialTicks } from './trial.ts';

const ADVICE = 'an id must differ for every tick, as with {{time}} or {{sequence}} in it';

/** Throws a RenderError if two of the source's sample ticks get the same id. */
export function checkIdsDiffer(template: AttributeTemplate, source: Source): void {
  const sequences = new Map<string, number>();
  new TrialTicks(source).sample((tick, budget) => {
    const id = template.tryRender(new Facts(source, tick), budget);
    if (id === undefined) return;
    const earlier = sequences.get(id);
    if (earlier !== undefined) {
      const reason = `it renders ${excerpt(id)} for both tick ${earlier} and tick ${tick.sequence}; ${ADVICE}`;
      throw new RenderError(template.field, 0, reason);
    }
    sequences.set(id, tick.sequence);
  });
}

/** Throws a RenderError. */
export function customId(template: AttributeTemplate, source: Source, tick: Tick, budget: Budget): string {
  const facts = new Facts(source, tick);
  const id = template.render(facts, budget);
  // A manual run is meant to happen again, so its id must be new. The tick's UUID differs for each request.
  if (tick.manual) return `${id}-${facts.id}`;
  if (id === previousId(template, source, tick)) {
    throw new RenderError(
      template.field,
      tick.sequence,
      `it renders ${excerpt(id)}, as for the tick before; ${ADVICE}`,
    );
  }
  return id;
}

/** Undefined if there is no tick before this one, or if its id does not render. */
function previousId(template: AttributeTemplate, source: Source, tick: Tick): string | undefined {
  const timeMs = tick.sequence > 0 ? tick.previousMs() : undefined;
  if (timeMs === undefined) return undefined;
  const previous: Tick = {
    epoch: tick.epoch,
    sequence: tick.sequence - 1,
    timeMs,
    previousMs: () => tick.previousMs(timeMs),
    nextMs: () => tick.timeMs,
  };
  return template.tryRender(new Facts(source, previous), new Budget());
}
