// Programs made with the built kit, run as their users run them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { documents, events, REF, ROOT } from '../cli/program.ts';
import { useScratch } from '../support/scratch.ts';
import { useSinks } from '../support/sink.ts';

const KIT = JSON.stringify(pathToFileURL(join(ROOT, 'dist/kit.js')));

const source = (name: string, spec: object = {}) => ({
  apiVersion: 'tests.example.com/v1',
  kind: 'TestSource',
  metadata: { name },
  spec: { sink: { ref: REF }, ...spec },
});

describe("the kit's command line", () => {
  const scratch = useScratch();
  const startSink = useSinks();

  function write(run: string, ...sources: object[]) {
    const names = "group: 'tests.example.com', version: 'v1', kind: 'TestSource', eventTypes: ['test']";
    const program = `import { setTimeout as sleep } from 'node:timers/promises';
      import { defineSource, main, secretKeyRef, z } from ${KIT};
      await main(defineSource({ ${names}, previousVersions: ['v1alpha1'],
        spec: z.object({ count: z.int().default(1), key: secretKeyRef('A key.').optional() }),
        async run({ spec, name, checkpoint, send, save, secret, ticks, signal, log }) { ${run} } }));`;
    writeFileSync(join(scratch.dir, 'main.mjs'), program);
    writeFileSync(join(scratch.dir, 'sources.yaml'), documents(...sources));
  }

  it('prints events and logs apart, and ends when every source has completed, whatever run left open', async () => {
    const run = `setInterval(() => {}, 1000);
      log.info({ count: spec.count }, 'starting');
      await send({ id: name, type: 'test', data: Buffer.from([255]) });`;
    write(run, source('a', { ceOverrides: { extensions: { Team: 'x' } } }), source('b', { suspend: true }));
    const printed = await scratch.run('node main.mjs run -f sources.yaml -o json 2>stderr', scratch.dir);
    expect(events(printed)).to.have.length(1);
    expect(events(printed)[0]).to.include({ id: 'a', team: 'x', data_base64: '/w==' });
    expect(await scratch.run('cat stderr', scratch.dir)).to.match(/"count":1,"source":"default\/a".*\n1 sent\n$/);
  });

  it('takes Secrets from its files, and manifests of a previous version', async () => {
    const old = { ...source('a', { key: { name: 'db', key: 'key' } }), apiVersion: 'tests.example.com/v1alpha1' };
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { key: 'sesame' } };
    const run = "await send({ id: secret(spec.key), type: 'test' })";
    write(run, old);
    expect((await scratch.attempt('node main.mjs run -f sources.yaml', scratch.dir)).output).to.include(
      'add it with -f',
    );
    write(run, old, secret);
    const [event] = events(await scratch.run('node main.mjs run -f sources.yaml -o json 2>stderr', scratch.dir));
    expect(event).to.include({
      id: 'sesame',
      source: '/apis/tests.example.com/v1alpha1/namespaces/default/testsources/a',
    });
  });

  it('says where a manifest is wrong', async () => {
    write('', source('a', { count: 'many', cuont: 1 }));
    const { ok, output } = await scratch.attempt('node main.mjs run -f sources.yaml', scratch.dir);
    expect(ok).to.equal(false);
    expect(output)
      .to.match(/sources\.yaml:1:\d+: spec\.count: must be a/)
      .and.include('did you mean "count"');
  });

  it('keeps the errors that a source does not catch from the process and from other sources', async () => {
    const sink = await startSink(({ id }) => (id === 'refused' ? 400 : 202));
    const run = `const refused = { id: 'refused', type: 'test' };
      if (checkpoint) return send({ id: name, type: 'test' });
      save(true);
      if (name === 'unawaited') return void [send(refused), send({ id: name, type: 'test' })];
      if (name === 'untyped') return void [send({ id: 'no-type' }), send({ id: name, type: 'test' })];
      if (name === 'chained') send(refused).then(() => {});
      if (name === 'timer') setTimeout(() => { throw new Error('in a timer'); });
      if (name === 'microtask') queueMicrotask(() => { throw new Error('in a microtask'); });
      if (name === 'listener') {
        signal.addEventListener('abort', () => { throw new Error('in a listener'); });
        throw 'not an Error';
      }
      if (name === 'spinning') {
        Promise.reject(new Error('unhandled'));
        await sleep(10);
        for (let n = 0; n < 20; n++) await send(refused).catch(() => {});
      }
      await sleep(60_000, undefined, { signal });`;
    const names = ['unawaited', 'untyped', 'chained', 'timer', 'listener', 'spinning'];
    // An older Node does not tell which source queued a microtask that has thrown.
    if (parseInt(process.versions.node) >= 24) names.push('microtask');
    write(run, ...names.map((name) => source(name)));
    const { output } = await scratch.attempt(`node main.mjs run -f sources.yaml --sink ${sink.url}`, scratch.dir);
    expect(
      sink.accepted().map(({ id }) => id),
      output,
    ).to.have.members(names);
    for (const text of [
      'refused was given up',
      'in a timer',
      'main.mjs:',
      'not an Error',
      'type: is required',
      `${names.length} sent`,
    ]) {
      expect(output).to.include(text);
    }
  });

  it('still ends on an error that belongs to no source', async () => {
    write('process.emit("started"); await sleep(60_000);', source('a'));
    writeFileSync(
      join(scratch.dir, 'bug.mjs'),
      `let isStarted = false;
      process.on('started', () => (isStarted = true));
      setInterval(() => { if (isStarted) throw new Error('a bug'); }, 10);`,
    );
    const { ok, output } = await scratch.attempt('node --import ./bug.mjs main.mjs run -f sources.yaml', scratch.dir);
    expect([ok, output.includes('Error: a bug')]).to.eql([false, true]);
  });

  it('loads no template engine, faker, cron parser or zone rules, in any command', async () => {
    const hooks = `export async function resolve(name, context, next) {
      const resolved = await next(name, context);
      if (/dist\\/(template|sample|cli)\\/|handlebars|faker|croner/.test(resolved.url)) throw new Error('loaded ' + name);
      return resolved;
    }`;
    writeFileSync(join(scratch.dir, 'hooks.mjs'), hooks);
    // The hook does not see what `require` loads.
    const guard = `import { createRequire, register } from 'node:module';
      register('./hooks.mjs', import.meta.url);
      const required = () => Object.keys(createRequire(import.meta.url).cache);
      process.on('exit', () => required().some((path) => /croner|moment-timezone/.test(path)) && process.exit(9));`;
    writeFileSync(join(scratch.dir, 'guard.mjs'), guard);
    write('', source('a'));
    const commands = ['main.mjs manifests', 'main.mjs run -f sources.yaml', 'main.mjs controller --kubeconfig none'];
    const [manifests, run, controller, sample] = await Promise.all(
      [...commands, '"$ROOT/dist/index.js"'].map((args) =>
        scratch.attempt(`node --import ./guard.mjs ${args}`, scratch.dir, { ROOT }),
      ),
    );
    expect([manifests!.ok, run!.ok]).to.eql([true, true]);
    expect(controller!.output).to.match(/^test-source: .*none/);
    expect(sample!.output, 'the guard works').to.include('Error: loaded');

    write("for await (const _ of ticks('* * * * *', { timezone: 'Europe/Berlin', after: 0 })) break;", source('a'));
    const ticking = await scratch.attempt('node --import ./guard.mjs main.mjs run -f sources.yaml', scratch.dir);
    expect([ticking.ok, ticking.output], 'the guard sees them').to.eql([false, '0 sent\n']);
  });
});
