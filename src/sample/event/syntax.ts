// Parses every template of a spec without rendering it, for `validate` when the source's ConfigMap is not at hand.
import type { Fault } from '../../runtime/schema/validate.ts';
import { TemplateError } from '../../template/core/errors.ts';
import { parseMessage } from '../../template/message.ts';
import type { Spec } from '../api/spec.ts';

const TEMPLATE_FIELDS = ['messageTemplate', 'eventType', 'eventSubject', 'eventId'] as const;

export function syntaxFaults(spec: Spec): Fault[] {
  const templates = [
    ...TEMPLATE_FIELDS.map((field) => ({ path: ['spec', field], text: spec[field] ?? '' })),
    ...Object.entries(spec.eventExtensions ?? {}).map(([name, text]) => ({
      path: ['spec', 'eventExtensions', name],
      text,
    })),
  ];
  return templates.flatMap(({ path, text }) => {
    try {
      parseMessage(text, spec.templateEngine || undefined);
      return [];
    } catch (error) {
      if (error instanceof TemplateError) return { path, message: error.message };
      throw error;
    }
  });
}
