// The way out to sinks, as `controller` and `run` both build it: deny list, proxy and, if asked for, tracing.
import { readFile } from 'node:fs/promises';
import { systemClock } from '../clock.ts';
import { Connections } from '../http/connections.ts';
import { DenyList } from '../http/deny-list.ts';
import { Dialler } from '../http/dialler.ts';
import { proxyChooser } from '../http/proxy.ts';
import { httpTransport, type Transport } from '../http/transport.ts';
import type { TracingOptions } from './tracing.ts';

export interface Outbound {
  transport: Transport;
  /** The standard `fetch`, under the same deny list, proxy and authorities. */
  fetch: typeof fetch;
  /** Also trusts the authorities in these PEM bundles, in place of those given before. */
  trust(bundles: string[]): void;
  close(): Promise<void>;
}

export async function openOutbound(
  deniedCidrs: string[],
  env: NodeJS.ProcessEnv,
  options: TracingOptions,
): Promise<Outbound> {
  // Node has already warned of a file that cannot be read.
  const extraAuthorities = await readFile(env.NODE_EXTRA_CA_CERTS ?? '', 'utf8').catch(() => undefined);
  const dialler = new Dialler({ denyList: new DenyList(deniedCidrs), proxyFor: proxyChooser(env), extraAuthorities });
  const connections = new Connections(dialler, systemClock);
  const plain = httpTransport(connections, systemClock);
  const tracing = wantsTracing(env) ? (await import('./tracing.ts')).traced(plain, env, options) : undefined;
  let agent = dialler.agent([]);
  return {
    transport: tracing?.transport ?? plain,
    // Node declares the option with the types of its own copy of undici.
    fetch: (input, init) => fetch(input, { ...init, dispatcher: agent as unknown as RequestInit['dispatcher'] }),
    trust(bundles) {
      connections.trust(bundles);
      // The old agent's requests go on, and its connections close once they are idle.
      agent = dialler.agent(bundles);
    },
    async close() {
      connections.close();
      // A collector that is away must not turn a clean exit into a failure.
      await tracing?.shutdown().catch(() => {});
    },
  };
}

function wantsTracing(env: NodeJS.ProcessEnv): boolean {
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return false;
  if (env.OTEL_TRACES_EXPORTER) return env.OTEL_TRACES_EXPORTER.split(',').includes('otlp');
  return Boolean(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT);
}

/** Reports each answer's status, which is 0 if none came, and how long it took. */
export function timed(transport: Transport, onTimed: (status: number, tookMs: number) => void): Transport {
  return (request, onAnswer) => {
    const startMs = systemClock.monotonicMs();
    return transport(request, (answer) => {
      onTimed(answer.status, systemClock.monotonicMs() - startMs);
      onAnswer(answer);
    });
  };
}
