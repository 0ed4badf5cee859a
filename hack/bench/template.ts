// Measures templates and events: the time of one render beside stock Handlebars, the time to make and encode a whole
// event, how time grows with a template's size, the heap that a message keeps, how soon a runaway is stopped, and how
// long the largest source takes to prepare.
// Run it with: npm run bench:templates

import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { CloudEvent, HTTP } from 'cloudevents';
import Handlebars from 'handlebars';
import { toHttp } from '../../src/runtime/http/http-binding.ts';
import { Problem } from '../../src/runtime/schema/problem.ts';
import { EventMaker } from '../../src/sample/event/event.ts';
import { parseSource } from '../../src/sample/event/source.ts';
import { TrialTicks } from '../../src/sample/event/trial.ts';
import { GridTick } from '../../src/sample/schedule/tick.ts';
import { TemplateError } from '../../src/template/core/errors.ts';
import { MAX_TEMPLATE_BYTES } from '../../src/template/core/limits.ts';
import { bodyMessage, parseMessage, type Message, type TickFacts } from '../../src/template/message.ts';
import type { Engine } from '../../src/template/template.ts';

const ROUNDS = 7;
const SOURCES = 10_000;
const ENGINES: readonly Engine[] = ['handlebars', 'go'];

const HANDLEBARS =
  '{"kind":"order.created","version":"1.0","id":"{{id}}","sequence":{{sequence}},"time":"{{time}}",' +
  '"customer":{"name":"{{name}}","tier":"standard"},"region":"{{region}}","tags":["demo","synthetic","v1"]}';
const TEMPLATES = { handlebars: HANDLEBARS, go: HANDLEBARS.replaceAll('{{', '{{.') };
const RUNAWAYS = {
  handlebars: '{{#each (until 1000)}}{{#each (until 1000)}}{{#if @first}}{{/if}}{{/each}}{{/each}}',
  go: '{{range 1000000000}}{{$x := printf "%d" .}}{{end}}',
};

const variables = new Map([
  ['name', 'Ada Lovelace'],
  ['region', 'eu-west'],
]);
const tick: TickFacts = {
  sequence: 42,
  time: '2026-03-01T12:00:00.000Z',
  timeMs: Date.parse('2026-03-01T12:00:00.000Z'),
  previousTime: '2026-03-01T11:59:59.000Z',
  nextTime: '2026-03-01T12:00:01.000Z',
  timezone: 'UTC',
  id: '0b0e7d1c-6f0a-4c55-9d3b-2f6a1e8c7b90',
  sourceName: 'orders',
  sourceNamespace: 'default',
};

function compile(text: string, engine: Engine, contentType = 'application/json'): Message {
  return bodyMessage(parseMessage(text, engine), { contentType, variables, trial: tick });
}

/** The CPU time of the best round. The others also measure the compiler's warm-up and a busy machine's caches. */
function bestUs(repeats: number, work: () => unknown): number {
  const rounds = Array.from({ length: ROUNDS }, () => {
    const start = process.cpuUsage();
    for (let repeat = 0; repeat < repeats; repeat++) work();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / repeats;
  });
  return Math.min(...rounds);
}

function reportRender(): void {
  const stock = Handlebars.compile(HANDLEBARS);
  const data = { ...tick, ...Object.fromEntries(variables) };
  const stockUs = bestUs(20_000, () => stock(data));
  console.log(
    `One render of a ${HANDLEBARS.length}-byte JSON template with five values (ours includes the JSON check)`,
  );
  console.log(`  stock Handlebars  ${stockUs.toFixed(2)} µs`);
  for (const engine of ENGINES) {
    const message = compile(TEMPLATES[engine], engine);
    const us = bestUs(20_000, () => message.render(tick));
    console.log(`  ${engine.padEnd(16)}  ${us.toFixed(2)} µs, ${(us / stockUs).toFixed(2)} times stock`);
  }
}

function makerOf(spec: object, data = variables): EventMaker {
  const metadata = { uid: tick.id, namespace: 'default', name: 'orders', creationTimestamp: tick.time };
  const source = parseSource({ metadata, spec: { interval: '1s', sink: { uri: 'http://sink.example' }, ...spec } });
  const maker = source instanceof Problem ? source : EventMaker.compile(source, data);
  if (maker instanceof Problem) throw new Error(maker.message);
  return maker;
}

function reportEvent(): void {
  const anchor = { epoch: 1, time: tick.time, timing: { interval: '1s' } };
  const tickAt = (sequence: number): GridTick => new GridTick(anchor, sequence, tick.timeMs + 1000 * sequence);
  let sequence = 0;
  const report = (label: string, work: () => unknown): void =>
    console.log(`  ${label.padEnd(42)}  ${bestUs(10_000, work).toFixed(1)} µs`);
  const reportSpec = (label: string, spec: object, format?: 'json'): void => {
    const maker = makerOf(spec);
    report(label, () => toHttp(maker.make(tickAt(sequence++)), format));
  };

  console.log('Making one event and encoding it for HTTP');
  const plain = { messageTemplate: HANDLEBARS };
  reportSpec('a heartbeat', {});
  reportSpec('that template', plain);
  reportSpec('in structured mode', plain, 'json');
  reportSpec('with a templated type and extension', {
    ...plain,
    eventType: '{{region}}.order',
    eventExtensions: { partitionkey: '{{sequence}}' },
  });
  reportSpec('with fake and a zoned date', {
    messageTemplate:
      '{"name":"{{fake "person.fullName"}}","at":"{{dateInZone "2006-01-02 15:04 MST" now "Europe/Berlin"}}"}',
  });
  reportSpec('with eventId', { ...plain, eventId: 'order-{{time}}' });

  console.log('The headers of binary mode alone');
  const event = makerOf(plain).make(tickAt(0));
  report('ours', () => toHttp(event, undefined));
  report("the SDK's HTTP.binary", () => HTTP.binary(new CloudEvent(event.attributes)));
  report('the same, with its validation turned off', () => HTTP.binary(new CloudEvent(event.attributes, false)));
}

function reportGrowth(): void {
  console.log('Time for each KiB of template, by size');
  for (const engine of ENGINES) {
    for (const bytes of [1024, 4096, 16_384, MAX_TEMPLATE_BYTES]) {
      const copies = Math.floor((bytes - 1) / (TEMPLATES[engine].length + 1));
      const text = `[${Array<string>(copies).fill(TEMPLATES[engine]).join(',')}]`;
      const message = compile(text, engine);
      const perKiB = (us: number): string => ((us * 1024) / text.length).toFixed(1).padStart(6);
      const renderUs = bestUs(2 ** 21 / bytes, () => message.render(tick));
      const compileUs = bestUs(2 ** 17 / bytes, () => compile(text, engine));
      const size = String(bytes / 1024).padStart(2);
      console.log(`  ${engine.padEnd(10)} ${size} KiB  render ${perKiB(renderUs)} µs  compile ${perKiB(compileUs)} µs`);
    }
  }
}

function reportMemory(): void {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc') as () => void;
  const heapBytes = (): number => {
    collectGarbage();
    return process.memoryUsage().heapUsed;
  };

  console.log(`Heap kept by each of ${SOURCES} different messages, with its text`);
  const kept: Message[] = [];
  for (const engine of ENGINES) {
    const beforeBytes = heapBytes();
    for (let source = 0; source < SOURCES; source++)
      kept.push(compile(TEMPLATES[engine].replace('v1', `v${source}`), engine));
    console.log(`  ${engine.padEnd(10)}  ${Math.round((heapBytes() - beforeBytes) / SOURCES)} bytes`);
  }
  for (const message of kept) message.render(tick);
}

function reportRunaway(): void {
  console.log('Time until the step budget stops a runaway loop');
  for (const engine of ENGINES) {
    const us = bestUs(1, () => {
      try {
        compile(RUNAWAYS[engine], engine, 'text/plain').render(tick);
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
      }
    });
    console.log(`  ${engine.padEnd(10)}  ${(us / 1000).toFixed(1)} ms`);
  }
}

/** As many numbered items as fit in this length. */
function fill(length: number, itemOf: (index: number) => string, separator = ''): string {
  const items: string[] = [];
  for (let used = 0; ;) {
    const item = itemOf(items.length);
    used += item.length + separator.length;
    if (used > length) return items.join(separator);
    items.push(item);
  }
}

/** Every template is as long as it may be and takes most of its steps, and every variable is of the slowest sort. */
function reportLargest(): void {
  const objects = (length: number, prefix: string): string =>
    `[9007199254740993,${fill(length - 20, (index) => `{"${prefix}_${index.toString(36)}":0}`, ',')}]`;
  const tags = (length: number): string => fill(length, () => '{{a}}');
  const work = (count: number): string => `{{#each (until ${count})}}{{#if (printf "n%d" this)}}{{/if}}{{/each}}`;
  const inline = Array.from({ length: 63 }, (_, index) => ({
    name: `v${index}`,
    format: 'json',
    value: objects(4096, `v${index}`),
  }));
  const files = {
    json: objects(2 ** 20, 'k'),
    csv: `a,b,c,d,e,f,g,h,i,j\n${'1,1,1,1,1,1,1,1,1,1\n'.repeat(50_000)}`,
  };

  console.log('Preparing a source at every limit at once, and making one of its events');
  for (const [format, file] of Object.entries(files)) {
    const spec = {
      configMapRef: { name: 'files' },
      variables: [{ name: 'file', format }, ...inline],
      messageTemplate: work(9000) + tags(65_000),
      eventId: `${work(4500)}{{id}}`,
      eventType: `${work(4500)}n{{sequence}}`,
      eventSubject: tags(4096),
      eventExtensions: Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [name, tags(4096)])),
    };
    const startMs = performance.now();
    const maker = makerOf(spec, new Map(Object.entries({ file, a: '' })));
    const preparedMs = performance.now();
    maker.make(new TrialTicks(maker.source).first);
    const [prepareMs, makeMs] = [preparedMs - startMs, performance.now() - preparedMs].map(Math.round);
    console.log(`  with 1 MiB of ${format.padEnd(4)}  ${prepareMs} ms, and ${makeMs} ms`);
  }
}

reportRender();
reportEvent();
reportGrowth();
reportMemory();
reportRunaway();
reportLargest();
