// Picks loopback ports for servers that must be able to stop and come back on the same one.
// Port 0 would give an ephemeral port, which the kernel may lend to any outgoing connection while the server is down.
// These lie below the ephemeral ranges of Linux (from 32768), gVisor (from 16000) and macOS (from 49152).

import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

/** `fetch` refuses some ports, of which 10080 is the highest. */
const LOWEST_PORT = 10_081;
const FIRST_EPHEMERAL_PORT = 16_000;
const MAX_TRIES = 100;

/** A port on which nothing listens now, other than those in `taken`. */
export async function freePort(...taken: number[]): Promise<number> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const port = randomInt(LOWEST_PORT, FIRST_EPHEMERAL_PORT);
    if (!taken.includes(port) && (await canListen(port))) return port;
  }
  throw new Error(`Cannot listen on 127.0.0.1: tried ${MAX_TRIES} ports below ${FIRST_EPHEMERAL_PORT}`);
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
