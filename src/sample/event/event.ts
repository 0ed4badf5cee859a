// Makes the CloudEvent for a tick of a source. The same source and tick always give the same bytes.
import { type Size, sizeOf, sumOf } from '../../runtime/fairness/size.ts';
import type { Attributes, OutgoingEvent } from '../../runtime/http/event.ts';
import { Problem } from '../../runtime/schema/problem.ts';
import { Budget } from '../../template/core/limits.ts';
import { base64Message, bodyMessage, type Message, type MessageOptions, parseMessage } from '../../template/message.ts';
import { onlyInsertsVariables, type Program } from '../../template/program.ts';
import { API_VERSION, DEFAULT_EVENT_TYPE, PLURAL } from '../api/resource.ts';
import { NO_CONTENT_TYPE, type Spec } from '../api/spec.ts';
import type { Status } from '../api/status.ts';
import { sizeOfSchedule } from '../schedule/size.ts';
import type { Tick } from '../schedule/tick.ts';
import { AttributeTemplate, attributeTextsOf } from './attribute-template.ts';
import { checkIdsDiffer, customId } from './custom-id.ts';
import { typesOf } from './event-types.ts';
import { Facts } from './facts.ts';
import { compileField, RenderError } from './render-error.ts';
import type { Source } from './source.ts';
import { BRIEF_TRIAL, StepCounter, onAnyTick, type Standing, Trial, type TrialLimits, TrialTicks } from './trial.ts';
import { type ConfigMapData, type SourceVariables, variablesOf } from './variables.ts';

export { RenderError, type Source };

/** The attributes that all events of a source have in common, extensions among them. */
type SharedAttributes = Record<string, string> & Record<'source' | 'type', string>;

/** The templates of a source's attributes. Together they get one budget of steps for each event, as the body does. */
interface AttributeTemplates {
  id: AttributeTemplate | undefined;
  others: AttributeTemplate[];
  /** What `status` lists, if the type is a template. */
  types: (string | undefined)[] | undefined;
}

/** Enough for any 64-bit number, so that sequences sort as text. */
const SEQUENCE_DIGITS = 20;
const BODY_FIELD = ['messageTemplate'];

export class EventMaker {
  private constructor(
    readonly source: Source,
    /** Undefined for a source with no `messageTemplate`. */
    private readonly message: Message<string | Buffer> | undefined,
    private readonly shared: SharedAttributes,
    /** Undefined for a source whose attributes are all literal. */
    private readonly templates: AttributeTemplates | undefined,
    private readonly variables: SourceVariables,
  ) {}

  /** Compiles the source's templates, and tries them. With no `standing` it is taken for a new source. */
  static compile(source: Source, data: ConfigMapData, standing?: Standing): EventMaker | Problem {
    const variables = variablesOf(source.spec, data);
    if (variables instanceof Problem) return variables;
    try {
      return EventMaker.#compile(source, variables, standing);
    } catch (error) {
      if (error instanceof RenderError) return error.trialProblem;
      throw error;
    }
  }

  static #compile(source: Source, variables: SourceVariables, standing: Standing | undefined): EventMaker {
    const { spec } = source;
    const attributeTexts = attributeTextsOf(spec);
    const hasTemplates = spec.messageTemplate || spec.eventId || attributeTexts.length > 0;
    if (!hasTemplates) return new EventMaker(source, undefined, attributesOf(source, undefined), undefined, variables);

    const { messageTemplate, templateEngine, eventId, contentType } = spec;
    const id = eventId ? AttributeTemplate.compile('id', ['eventId'], eventId, spec, variables) : undefined;
    if (id) checkIdsDiffer(id, source);
    const body =
      messageTemplate && compileField(BODY_FIELD, () => parseMessage(messageTemplate, templateEngine || undefined));
    const others = attributeTexts.map(({ name, field, text }) =>
      AttributeTemplate.compile(name, field, text, spec, variables),
    );
    const type = others.find(({ name }) => name === 'type');
    const templates = id || others.length > 0 ? { id, others, types: type && typesOf(type, source) } : undefined;

    /** The tick decides the content type, if the spec names none. */
    const makerFor = (tick: Tick, { newBudget }: StepCounter): EventMaker => {
      const trial = new Facts(source, tick, id && customId(id, source, tick, newBudget()));
      const message = body ? bodyOf(body, spec, { contentType, variables, trial, newBudget }) : undefined;
      return new EventMaker(source, message, attributesOf(source, message), templates, variables);
    };
    if (standing?.wasAccepted) {
      const maker = onAnyTick(source, standing, (tick, counter) => {
        const candidate = makerFor(tick, counter);
        candidate.#try(tick, counter);
        return candidate;
      });
      const coming = standing.isInQuestion ? new TrialTicks(source, standing.nowMs, standing.sequence) : undefined;
      if (coming?.at(standing.sequence)) maker.tryTicks(BRIEF_TRIAL, coming);
      return maker;
    }
    const ticks = new TrialTicks(source, standing?.owedFromMs);
    const maker = makerFor(ticks.first, new StepCounter());
    maker.tryTicks(BRIEF_TRIAL, ticks);
    return maker;
  }

  /**
   * Throws a RenderError for the first tick that does not render. If the steps run out before every item of a list has
   * had its turn, it gives the number of ticks that were tried.
   */
  tryTicks(limits: TrialLimits, ticks = new TrialTicks(this.source)): number | undefined {
    const trial = new Trial(this.#programs.every(onlyInsertsVariables) ? { ...limits, ticks: 1 } : limits);
    return trial.run(ticks, (tick, counter) => this.#try(tick, counter, trial.onItem));
  }

  /** What it keeps in memory beside its source. Working that out takes a walk through all its templates. */
  get size(): Size {
    const bytes = sizeOf([this.#programs, this.shared, this.templates?.types]);
    return sumOf([{ bytes }, this.variables.size, sizeOfSchedule(this.source.timing)]);
  }

  /** What `status` says of the events. */
  get status(): Pick<Status, 'ceAttributes' | 'templateEngine' | 'contentType'> {
    const { source, datacontenttype } = this.shared;
    const types = this.templates?.types ?? [this.shared.type];
    return {
      ceAttributes: types.map((type) => (type === undefined ? { source } : { type, source })),
      templateEngine: this.message?.engine,
      contentType: datacontenttype,
    };
  }

  /** Throws a RenderError if a template fails on this tick. */
  make(tick: Tick): OutgoingEvent {
    const budget = new Budget();
    const facts = this.#facts(tick, budget);
    const attributes = this.#attributes(facts, tick);
    for (const template of this.templates?.others ?? []) {
      const value = template.render(facts, budget);
      if (value !== '') attributes[template.name] = value;
    }
    return { attributes, body: this.#body(facts, new Budget()) };
  }

  /** For a tick that does not render: its event with no body, and with none of the attributes that are templates. */
  makePlaceholder(tick: Tick): OutgoingEvent {
    const { datacontenttype: _, ...attributes } = this.#attributes(new Facts(this.source, tick), tick);
    return {
      attributes: { ...attributes, type: this.templates?.types ? DEFAULT_EVENT_TYPE : attributes.type },
      body: '',
    };
  }

  get #programs(): Program[] {
    const { id, others = [] } = this.templates ?? {};
    return [this.message, id, ...others].flatMap((template) => template?.program ?? []);
  }

  /** Renders a tick's templates. It makes no event, which would cost a hash. */
  #try(tick: Tick, counter: StepCounter, onItem?: Trial['onItem']): void {
    const budget = counter.newBudget();
    const facts = this.#facts(tick, budget, onItem);
    for (const template of this.templates?.others ?? []) template.render(facts, budget);
    this.#body(facts, counter.newBudget());
  }

  #facts(tick: Tick, budget: Budget, onItem?: Trial['onItem']): Facts {
    const { source, templates } = this;
    return new Facts(source, tick, templates?.id && customId(templates.id, source, tick, budget), onItem);
  }

  #attributes({ id, time }: Facts, tick: Tick): Attributes {
    const attributes: Attributes = { id, time, ...this.shared };
    // A manual run is outside the series of ticks, so a receiver that looks for gaps must not see its number.
    if (tick.manual) attributes.manual = tick.manual.kind;
    else attributes.sequence = String(tick.sequence).padStart(SEQUENCE_DIGITS, '0');
    return attributes;
  }

  #body(facts: Facts, budget: Budget): string | Buffer {
    if (this.message === undefined) {
      const { interval, schedule } = this.source.timing;
      return JSON.stringify({ sequence: facts.sequence, heartbeat: interval ?? schedule });
    }
    try {
      return this.message.render(facts, budget);
    } catch (error) {
      throw new RenderError(BODY_FIELD, facts.sequence, (error as Error).message);
    }
  }
}

function attributesOf({ spec, namespace, name }: Source, message: Message<unknown> | undefined): SharedAttributes {
  const datacontenttype = message?.contentType ?? (spec.contentType || 'application/json');
  const core = {
    source: spec.eventSource || `/apis/${API_VERSION}/namespaces/${namespace}/${PLURAL}/${name}`,
    type: spec.eventType || DEFAULT_EVENT_TYPE,
    ...(datacontenttype !== NO_CONTENT_TYPE && { datacontenttype }),
  };
  const extensions: Record<string, string> = {};
  for (const [key, value] of Object.entries(spec.ceOverrides?.extensions ?? {})) extensions[key.toLowerCase()] = value;
  return { ...core, ...extensions };
}

function bodyOf(program: Program, { messageEncoding }: Spec, options: MessageOptions): Message<string | Buffer> {
  if (messageEncoding === 'base64') return base64Message(program, options);
  return compileField(BODY_FIELD, () => bodyMessage(program, options), options.trial.sequence);
}
