// The types that `status.ceAttributes` lists for a source whose `eventType` is a template. Knative makes an EventType
// of each, so the list holds only types that the template has rendered.
import { Budget } from '../../template/core/limits.ts';
import type { TickFacts } from '../../template/message.ts';
import type { AttributeTemplate } from './attribute-template.ts';
import type { Source } from './source.ts';
import { Facts } from './facts.ts';
import { TrialTicks } from './trial.ts';

const MAX_LISTED_TYPES = 16;
const TIME_FACTS: (keyof TickFacts)[] = ['time', 'timeMs', 'previousTime', 'nextTime'];

/** The list ends with `undefined`, for "and perhaps others", unless the type is the same for every tick. */
export function typesOf(template: AttributeTemplate, source: Source): (string | undefined)[] {
  const ticks = new TrialTicks(source);
  const factsRead = new Set<string | symbol>();
  const recording: ProxyHandler<Facts> = {
    get: (facts, name) => {
      factsRead.add(name);
      return facts[name as keyof Facts];
    },
  };
  const trialType = template.tryRender(new Proxy(new Facts(source, ticks.first), recording), new Budget());
  const readsTime = (): boolean => TIME_FACTS.some((name) => factsRead.has(name));
  if (!readsTime() && !factsRead.has('sequence') && !factsRead.has('id')) return [trialType];

  const types = new Set<string | undefined>();
  ticks.sample((tick, budget) => {
    types.add(template.tryRender(new Proxy(new Facts(source, tick), recording), budget));
  });
  types.delete(undefined);
  // A type with a date in it would soon be out of date, and one with a counter in it has no end of values.
  return readsTime() || types.size > MAX_LISTED_TYPES ? [undefined] : [...types, undefined];
}
