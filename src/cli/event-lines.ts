// An event as people read it: a headline, a line of its other attributes, and its body as it was sent.
// Only a headline starts in the first column, so no body can pass for another event.
import type { Line } from './output.ts';

export interface ShownEvent {
  attributes: Partial<Record<string, string>>;
  body: string;
}

export function eventLines({ attributes, body }: ShownEvent): Line[] {
  const { time, type = '', source = '', id, specversion: _, ...others } = attributes;
  const pairs = Object.entries({ id, ...others }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${/^[^\s"]+$/.test(value) ? value : JSON.stringify(value)}`,
  );
  const bodyLines = body === '' ? [] : body.replace(/\n$/, '').split('\n');
  return [
    [time === undefined ? '' : `${time}  `, { style: 'bold', text: type }, '  ', { style: 'cyan', text: source }],
    { style: 'dim', text: `  ${pairs.join('  ')}` },
    ...bodyLines.map((line) => `  ${line}`),
    '',
  ];
}
