// What the templates of a source see of one tick.
import { formatTime } from '../../formats/datetime.ts';
import type { TickFacts } from '../../template/message.ts';
import type { Tick } from '../schedule/tick.ts';
import type { Source } from './source.ts';
import { eventId } from './id.ts';

export class Facts implements TickFacts {
  readonly sequence: number;
  readonly timeMs: number;
  readonly sourceName: string;
  readonly sourceNamespace: string;
  #id: string | undefined;
  #time: string | undefined;
  #previousTime: string | undefined;
  #nextTime: string | undefined;

  constructor(
    private readonly source: Source,
    private readonly tick: Tick,
    customId?: string,
    readonly onItem?: TickFacts['onItem'],
  ) {
    this.#id = customId;
    this.sequence = tick.sequence;
    this.timeMs = tick.timeMs;
    this.sourceName = source.name;
    this.sourceNamespace = source.namespace;
  }

  /** `id` and `time` are made on demand, because the template of a custom id may need neither. */
  get id(): string {
    return (this.#id ??= eventId(this.source.idNamespace, this.tick));
  }

  get time(): string {
    return (this.#time ??= formatTime(this.timeMs) ?? '');
  }

  get timezone(): string {
    return this.source.timing.timezone ?? 'UTC';
  }

  // These two search the schedule, so they are worked out only for a template that reads them, and only once.
  get previousTime(): string {
    return (this.#previousTime ??= formatTime(this.tick.previousMs()) ?? '');
  }

  get nextTime(): string {
    return (this.#nextTime ??= formatTime(this.tick.nextMs()) ?? '');
  }
}
