// The estimates, against what V8 really allocates. Much too low would let a namespace past its budget.
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect } from 'chai';
import { sampleSourceKind as kind } from '../../../src/sample/kind.ts';
import { range } from '../../support/sink.ts';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

async function heapBytes() {
  // What a WeakRef points to stays alive until the end of the current task.
  await setImmediate();
  collect();
  return process.memoryUsage().heapUsed;
}

const totalOf = ({ bytes, shared = new Map() }: any) => [...shared.values()].reduce((sum, size) => sum + size, bytes);
const list = (count: number, itemOf: (index: number) => string) => `[${range(count).map(itemOf).join()}]`;
const parsed = (format: string, text: string) => ({ spec: { variables: [{ name: 'v', format }] }, data: { v: text } });
const template = (messageTemplate: string) => ({ spec: { messageTemplate }, data: undefined });

const CASES: Record<string, (copy: number) => { spec: object; data: any }> = {
  'empty objects': () =>
    parsed(
      'json',
      list(30_000, () => '{}'),
    ),
  'nested lists': () =>
    parsed(
      'json',
      list(10_000, () => '[[[0]]]'),
    ),
  'objects that each have other keys': (copy) =>
    parsed(
      'json',
      list(10_000, (index) => `{"k${copy}_${index}":0}`),
    ),
  'keys that are numbers': () =>
    parsed(
      'json',
      list(10_000, () => '{"33":0}'),
    ),
  'one object with many keys': (copy) =>
    parsed(
      'json',
      `{${range(20_000)
        .map((n) => `"k${copy}_${n}":0.5`)
        .join()}}`,
    ),
  'rows of CSV': (copy) =>
    parsed(
      'csv',
      `a,b\n${range(8000)
        .map((n) => `${copy}_${n},x${copy}_${n}`)
        .join('\n')}`,
    ),
  'a Handlebars template': () => template('{{id}}'.repeat(5000)),
  'a Go template': () => template(`{{.id}}{{len (list${' 1'.repeat(20_000)})}}`),
};

describe('the estimated size of', () => {
  for (const [name, make] of Object.entries(CASES)) {
    it(`${name} is close to the real one`, async () => {
      const prepare = (copy: number): any => {
        const { spec, data } = JSON.parse(JSON.stringify(make(copy)));
        const metadata = {
          name: 'a',
          namespace: 'a',
          uid: crypto.randomUUID(),
          creationTimestamp: '2030-01-01T00:00:00Z',
        };
        const source = kind.parse({ metadata, spec: { ...spec, sink: { uri: 'http://sink.test' } } } as any);
        return kind.prepare(source as any, { data }, { metadata: {} } as any, 0);
      };
      const makers = [prepare(0)];
      const before = await heapBytes();
      makers.push(...range(4, 1).map(prepare));
      const real = (await heapBytes()) - before;
      const estimate = makers.slice(1).reduce((sum, maker) => sum + totalOf(kind.sizeOfPrepared!(maker)), 0);
      expect(estimate / real).to.be.within(0.8, 3);
    });
  }
});
