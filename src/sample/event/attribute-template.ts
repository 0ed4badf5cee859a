// The template of one attribute. What it renders is trimmed, and must then pass the checks of a literal attribute.
import { isPrintable, MAX_ATTRIBUTE_LENGTH } from '../../runtime/schema/attributes.ts';
import { excerpt, TemplateError } from '../../template/core/errors.ts';
import type { Budget } from '../../template/core/limits.ts';
import { type Message, parseMessage, textMessage, type TickFacts, type Variables } from '../../template/message.ts';
import type { Program } from '../../template/program.ts';
import { MAX_ID_LENGTH, MAX_TYPE_LENGTH, type Spec } from '../api/spec.ts';
import { compileField, type Field, RenderError } from './render-error.ts';

/** The attributes that no event can be without, and their limits. Any other may render nothing, and is left out. */
const REQUIRED_MAX_LENGTHS = new Map([
  ['id', MAX_ID_LENGTH],
  ['type', MAX_TYPE_LENGTH],
]);

/** Of the extensions that have a tag in them, together. Sixty-four of the longest would be slow to parse. */
const MAX_EXTENSION_TEMPLATES_LENGTH = 16 * 1024;

/** The templates of the type, the subject and the extensions. Throws a RenderError if there is too much of them. */
export function attributeTextsOf(spec: Spec): { name: string; field: Field; text: string }[] {
  const { eventType, eventSubject, eventExtensions = {}, ceOverrides } = spec;
  const overridden = Object.keys(ceOverrides?.extensions ?? {}).map((key) => key.toLowerCase());
  const extensions = Object.entries(eventExtensions)
    .map(([key, text]) => ({ name: key.toLowerCase(), field: ['eventExtensions', key], text }))
    .filter(({ name }) => !overridden.includes(name));
  const length = extensions.reduce((sum, { text }) => sum + (text.includes('{{') ? text.length : 0), 0);
  if (length > MAX_EXTENSION_TEMPLATES_LENGTH) {
    const reason = `its templates have over ${MAX_EXTENSION_TEMPLATES_LENGTH} characters together`;
    throw new RenderError(['eventExtensions'], 0, reason);
  }
  return [
    ...(eventType?.includes('{{') ? [{ name: 'type', field: ['eventType'], text: eventType }] : []),
    ...(eventSubject ? [{ name: 'subject', field: ['eventSubject'], text: eventSubject }] : []),
    ...extensions,
  ];
}

export class AttributeTemplate {
  private constructor(
    readonly name: string,
    readonly field: Field,
    private readonly message: Message,
  ) {}

  /** Throws a RenderError if the template does not compile. */
  static compile(name: string, field: Field, text: string, spec: Spec, variables: Variables): AttributeTemplate {
    const program = compileField(field, () => parseMessage(text, spec.templateEngine || undefined));
    return new AttributeTemplate(
      name,
      field,
      textMessage(program, variables, (value) => checked(name, value)),
    );
  }

  get program(): Program {
    return this.message.program;
  }

  /** Throws a RenderError. */
  render(facts: TickFacts, budget: Budget): string {
    try {
      return this.message.render(facts, budget);
    } catch (error) {
      throw new RenderError(this.field, facts.sequence, (error as Error).message);
    }
  }

  /** For a tick that is only sampled. If it does not render, that is reported when it is due. */
  tryRender(facts: TickFacts, budget: Budget): string | undefined {
    try {
      return this.render(facts, budget);
    } catch {
      return undefined;
    }
  }
}

function checked(name: string, rendered: string): string {
  const maxLength = REQUIRED_MAX_LENGTHS.get(name) ?? MAX_ATTRIBUTE_LENGTH;
  const value = rendered.trim();
  if (value === '' && REQUIRED_MAX_LENGTHS.has(name)) throw new TemplateError('it renders nothing');
  // A character takes one or two UTF-16 units.
  if (value.length > maxLength && Array.from(value.slice(0, 2 * maxLength + 1)).length > maxLength) {
    throw new TemplateError(`it is longer than ${maxLength} characters`);
  }
  if (!isPrintable.check(value)) throw new TemplateError(`it renders ${excerpt(value)}, and ${isPrintable.message}`);
  return value;
}
