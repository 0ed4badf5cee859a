// Secrets, `finalize`, `fetch` and `setStatus`, as an author would test them.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { secretKeyRef, z } from '../../src/kit.ts';
import { testSource } from '../../src/kit/testing.ts';
import { useSinks } from '../support/sink.ts';
import { definition } from './definitions.ts';

const PASSWORD = 'hunter2/"Tr0ub4dor"';
const LOGIN = {
  spec: { login: { password: { name: 'db', key: 'password' } } },
  secrets: { db: { password: PASSWORD } },
};
const spec = z.object({
  note: z.string().optional(),
  login: z.object({ password: secretKeyRef('The password.').optional() }).optional(),
});
const event = (id: unknown, data?: unknown) => ({ id: String(id), type: 'test', data });
const untilAborted = ({ signal }) => once(signal, 'abort');

describe('a source under testSource', () => {
  const startServer = useSinks();
  const started: { stop(): Promise<void> }[] = [];
  afterEach(() => Promise.all(started.splice(0).map((source) => source.stop())));

  async function start(changes: object, options: object = {}): Promise<any> {
    started.push(await testSource(definition({ spec, ...changes }), { spec: {}, ...options }));
    return started.at(-1);
  }

  it('shows its events, dead letters and checkpoint, through an edit and a crash', async () => {
    const run = async ({ spec, checkpoint = 0, send, save, signal }) => {
      await send(event(checkpoint + 1, { note: spec.note }));
      save(checkpoint + 1);
      await untilAborted({ signal });
    };
    const source = await start({ run }, { spec: { delivery: { deadLetterSink: { uri: 'http://any.test' } } } });
    await source.until(() => source.checkpoint === 1);
    await source.edit({ spec: { note: 'edited' } });
    await source.until(() => source.checkpoint === 2);
    source.answerWith(({ id }) => (id === '3' ? 400 : 202));
    await source.crash();
    await source.until(() => source.checkpoint === 3);
    expect(source.events.map(({ data }) => data)).to.eql([{}, { note: 'edited' }]);
    expect(source.deadLetters[0]).to.include({ id: '3', knativeerrorcode: '400' });
    expect(source.status.progress).to.include({ sent: 2, failed: 1 });
  });

  it('is refused for an invalid spec, and says how it stands when a wait times out', async () => {
    expect(await start({}, { spec: { note: 1 } }).catch(String)).to.include('spec.note: must be a string');
    expect(await start({}, { spec: { nose: 'a' } }).catch(String)).to.include('spec.nose: unknown field; did you mean');
    const source = await start({ run: () => Promise.reject(new Error('no route')) });
    expect(await source.until(() => false, 100).catch(String)).to.include('run failed: no route');
  });

  it('waits for its Secret, starts again when that is rotated, and stops when it is gone', async () => {
    const calls: any[] = [];
    const source = await start(
      { run: (context) => (calls.push(context), untilAborted(context)) },
      { spec: LOGIN.spec },
    );
    expect([source.condition('Ready').reason, calls]).to.eql(['SecretNotFound', []]);
    for (const [index, password] of ['first', 'second\n'].entries()) {
      await source.edit({ secrets: { db: { password } } });
      await source.until(() => calls.length === index + 1);
    }
    expect(calls.map(({ secret, spec }) => secret(spec.login.password))).to.eql(['first', 'second']);
    expect(calls.map(({ signal }) => signal.aborted)).to.eql([true, false]);
    expect(() => calls[1].secret({ name: 'db', key: 'admin' })).to.throw('no field of the spec names');
    await source.edit({ secrets: { db: {} } });
    expect(calls[1].signal.aborted).to.equal(true);
  });

  it('shows its Secret neither in the status nor in the log', async () => {
    const run = async ({ spec, secret, log, setStatus, send }) => {
      const password = secret(spec.login.password);
      const error = Object.assign(new Error(`bad login ${JSON.stringify(password)}`), { config: { password } });
      log.info({ nested: [{ password }] }, 'logging in with %s', encodeURIComponent(password));
      log.error(error);
      setStatus({ user: `me:${password}` });
      await send({ ...event(1), [password]: 'a' }).catch(() => {});
      throw new Error('cannot connect', { cause: error });
    };
    const source = await start({ run, status: z.object({ user: z.string() }) }, LOGIN);
    await source.until(() => source.condition('Ready').reason === 'RunFailed');
    const shown = JSON.stringify([source.status, source.logs]);
    expect(shown).to.include('cannot connect: bad login').and.include('logging in with ***').and.include('me:***');
    expect(shown).to.not.match(/hunter2|Tr0ub/i);
  });

  it("quotes nothing of a tenant's URL that answers with other than JSON", async () => {
    const { url } = await startServer((_, response) => void response.end('root:x:0:0'));
    const source = await start({ run: async ({ fetch }) => (await fetch(url)).json() });
    await source.until(() => source.condition('Ready').reason === 'RunFailed');
    expect(source.condition('Ready').message).to.include('not valid JSON').and.not.include('root');
  });

  it('has its requests broken off when it stops, even those with a signal of their own', async () => {
    const server = await startServer(() => {});
    const run = ({ fetch }) =>
      Promise.all([fetch(server.url), fetch(server.url, { signal: AbortSignal.timeout(1e6) })]);
    const source = await start({ run });
    await source.until(() => server.requests.length === 2);
    const sockets = [...server.sockets];
    await source.stop();
    await source.until(() => sockets.every(({ destroyed }) => destroyed));
  });

  it('sets, keeps and removes its own status fields, and is told of a wrong one', async () => {
    const calls: any[] = [];
    const status = z.object({ lag: z.int(), leader: z.string() });
    const source = await start({ status, run: (context) => (calls.push(context), untilAborted(context)) });
    calls[0].setStatus({ lag: 1, leader: 'a' });
    await source.crash();
    calls[0].setStatus({ lag: 2 });
    calls[1].setStatus({ leader: undefined });
    expect(source.status).to.include({ lag: 1 }).and.not.have.property('leader');
    expect(() => calls[1].setStatus({ lag: 0.5 })).to.throw('setStatus: lag: ');
    expect(() => calls[1].setStatus({ laeder: 'a' })).to.throw('did you mean "leader"');
    expect(() => calls[1].setStatus({ leader: 'a'.repeat(5000) })).to.throw('at most 4 KiB');
  });

  it('is finalized after run has ended, again and again until that succeeds', async () => {
    const steps: unknown[] = [];
    const run = async (context) => {
      context.save(context.uid);
      await untilAborted(context);
      // A slow clean-up, which finalize must wait for.
      await sleep(100);
      steps.push('run ended');
    };
    const finalize = ({ uid, checkpoint, spec, secret }) => {
      steps.push([uid === checkpoint, secret(spec.login.password)]);
      if (steps.length === 2) throw new Error('still in use');
    };
    const source = await start({ run, finalize }, LOGIN);
    const deleted = source.delete();
    await source.until(() => source.condition('Ready').reason === 'FinalizeFailed');
    expect(source.condition('Ready').message).to.include('finalize failed: still in use');
    await deleted;
    expect(steps).to.eql(['run ended', [true, PASSWORD], [true, PASSWORD]]);
  });

  it('is held by a finalize that lacks its Secret, until that is back', async () => {
    const used: string[] = [];
    const finalize = ({ spec, secret }) => void used.push(secret(spec.login.password));
    const source = await start({ run: untilAborted, finalize }, LOGIN);
    await source.edit({ secrets: { db: {} } });
    const deleted = source.delete();
    await source.until(() => source.condition('Ready').reason === 'FinalizeFailed');
    await source.edit({ secrets: LOGIN.secrets });
    await deleted;
    expect(used).to.eql([PASSWORD]);
  });

  it('is deleted with no finalize if it never could start', async () => {
    let calls = 0;
    const source = await start({ finalize: () => calls++ }, { spec: LOGIN.spec });
    await source.delete();
    expect(calls).to.equal(0);
  });

  it('takes over a checkpoint in an older form', async () => {
    const checkpoint = z.union([z.object({ id: z.int() }), z.int().transform((id) => ({ id }))]);
    const source = await start(
      { checkpoint, run: ({ checkpoint, save }) => save({ id: checkpoint.id + 1 }) },
      { checkpoint: 7 },
    );
    await source.until(() => source.status.status === 'Completed');
    expect(source.checkpoint).to.eql({ id: 8 });
  });
});
