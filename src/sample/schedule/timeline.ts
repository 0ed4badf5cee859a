// A source's current schedule, with the earlier ones that still owe ticks. Each ends where the next begins.
// All of them are stored in the status, which is why an edit or a suspension drops nothing that was waiting.
import type { Anchor } from '../api/status.ts';
import { type KnownTick, withRulesShownBy } from './anchor-rules.ts';
import { Schedule } from './schedule.ts';

/** Room for about 250 ordinary anchors. */
const MAX_PAST_CHARACTERS = 64 * 1024;

export class Timeline {
  /** Oldest first, and never empty. */
  private constructor(private readonly schedules: readonly Schedule[]) {}

  /** Throws for an anchor that cannot be used. `known` are ticks that were stored beside the anchors. */
  static of(anchor: Anchor, pastAnchors: readonly Anchor[] = [], known: KnownTick[] = []): Timeline {
    const anchors = withRulesShownBy(known, [...pastAnchors, anchor]);
    if (anchors.some(({ sequence }, index) => sequence < (anchors[index - 1]?.sequence ?? 0))) {
      throw new RangeError('its tick numbers do not rise from one schedule to the next');
    }
    return new Timeline(anchors.map((each) => new Schedule(each)));
  }

  get current(): Schedule {
    return this.schedules.at(-1)!;
  }

  /** The lowest number that it can place. */
  get first(): number {
    return this.schedules[0]!.first;
  }

  /** The anchors before the current one that have a tick from this number on. */
  pastAnchors(oldestUnsettled: number): Anchor[] {
    return this.#owing(this.schedules, oldestUnsettled).map(({ anchor }) => anchor);
  }

  /** True if the status has no room for another schedule until some of the earlier ones owe nothing more. */
  isFull(oldestUnsettled: number): boolean {
    return JSON.stringify(this.pastAnchors(oldestUnsettled)).length > MAX_PAST_CHARACTERS;
  }

  /** Goes on with this anchor. One of the current epoch replaces it, and one of a new epoch follows it. */
  with(anchor: Anchor, oldestUnsettled: number): Timeline {
    if (anchor === this.current.anchor) return this;
    const schedule = new Schedule(anchor);
    const earlier = this.schedules.filter(({ epoch }) => epoch < anchor.epoch);
    return new Timeline([...this.#owing([...earlier, schedule], oldestUnsettled), schedule]);
  }

  /** The number at which this epoch ended. Infinity if it is the current one. */
  endOf(epoch: number): number {
    return this.schedules.find((schedule) => schedule.epoch > epoch)?.first ?? Infinity;
  }

  timeMs(sequence: number): number {
    return this.scheduleOf(sequence).timeMs(sequence);
  }

  scheduleOf(sequence: number): Schedule {
    let index = this.schedules.length - 1;
    while (index > 0 && sequence < this.schedules[index]!.first) index--;
    return this.schedules[index]!;
  }

  #owing(schedules: readonly Schedule[], oldestUnsettled: number): Schedule[] {
    return schedules
      .slice(0, -1)
      .filter(({ first }, index) => Math.max(first, oldestUnsettled) < schedules[index + 1]!.first);
  }
}
