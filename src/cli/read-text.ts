// A stream of UTF-8 as text, up to a limit. Nothing past the limit is read.
import type { Readable } from 'node:stream';

/** Undefined if the stream holds more than `maxBytes`. A byte order mark is dropped. */
export async function readText(stream: Readable, maxBytes: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
