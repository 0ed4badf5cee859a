// Whole numbers as unsigned varints: seven bits to a byte, lowest first, with the top bit set on all but the last.
// It divides where others shift, because JavaScript's shifts stop at 32 bits.

/** Returns the offset after the number. */
export function writeNumber(bytes: Uint8Array | number[], offset: number, value: number): number {
  for (; value >= 128; value = Math.floor(value / 128)) bytes[offset++] = 128 + (value % 128);
  bytes[offset] = value;
  return offset + 1;
}

export class ByteWriter {
  readonly #bytes: number[] = [];

  number(value: number): this {
    writeNumber(this.#bytes, this.#bytes.length, value);
    return this;
  }

  finish(): Buffer {
    return Buffer.from(this.#bytes);
  }
}

/** Its methods throw a RangeError if the bytes end too soon, or hold a number that is too large. */
export class ByteReader {
  readonly #buffer: Buffer;
  #offset = 0;

  constructor(bytes: Uint8Array) {
    this.#buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get isAtEnd(): boolean {
    return this.#offset >= this.#buffer.length;
  }

  number(): number {
    let value = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
      byte = this.#buffer.readUInt8(this.#offset++);
      value += (byte % 128) * scale;
    }
    if (!Number.isSafeInteger(value)) throw new RangeError('a number is too large');
    return value;
  }

  bytes(length: number): Buffer {
    if (this.#offset + length > this.#buffer.length) throw new RangeError('the bytes end too soon');
    return this.#buffer.subarray(this.#offset, (this.#offset += length));
  }

  /** Reads one record after another, up to the end or the first that is damaged. */
  records<T>(read: () => T): T[] {
    const records: T[] = [];
    try {
      while (!this.isAtEnd) records.push(read());
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
    return records;
  }
}
