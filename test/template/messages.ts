// A fixed tick, and short ways to render a message on it or to catch its refusal.

import { expect } from 'chai';
import { TemplateError } from '../../src/template/core/errors.ts';
import type { Engine } from '../../src/template/core/rendering.ts';
import { bodyMessage, parseMessage, type MessageOptions, type TickFacts } from '../../src/template/message.ts';

export const tick: TickFacts = {
  sequence: 7,
  time: '2026-03-01T12:00:00.000Z',
  timeMs: Date.parse('2026-03-01T12:00:00.000Z'),
  previousTime: '2026-03-01T11:00:00.000Z',
  nextTime: '2026-03-01T13:00:00.000Z',
  timezone: 'UTC',
  id: 'example',
  sourceName: 'hello',
  sourceNamespace: 'demo',
};

type Options = { engine?: Engine; contentType?: string };

export function compileMessage(text: string, options: MessageOptions & Options) {
  return bodyMessage(parseMessage(text, options.engine), options);
}

/** As in a source, the template must render once. */
export function messageOf(text: string, variables: Record<string, unknown> = {}, options: Options = {}) {
  const message = compileMessage(text, { ...options, variables: new Map(Object.entries(variables)), trial: tick });
  message.render(tick);
  return message;
}

export function bodyOf(text: string, variables: Record<string, unknown> = {}, options: Options = {}) {
  return compileMessage(text, { ...options, variables: new Map(Object.entries(variables)), trial: tick }).render(tick);
}

export function refusalOf(attempt: () => unknown): TemplateError {
  try {
    attempt();
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
  return expect.fail('the template was not refused');
}
