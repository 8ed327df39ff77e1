import { ZSTDDecoder } from 'zstddec/stream';
import type { Pace } from './pace.ts';

// zstddec is the reference decoder as WebAssembly. Its own wrapper cannot wait for input, loops on damaged input, and
// never gives memory back. So each stream gets an instance of its own, driven as in zstd's streaming_decompression.c.

interface Decoder {
  memory: { buffer: ArrayBuffer };
  malloc(size: number): number;
  ZSTD_createDCtx(): number;
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

// Node's types lack WebAssembly.
declare const WebAssembly: { instantiate(module: object, imports: object): Promise<{ exports: Decoder }> };

const BUFFER_BYTES = 128 * 1024;
/** ZSTD_inBuffer and ZSTD_outBuffer are three words each. */
const [ADDRESS, SIZE, POSITION, STRUCT_BYTES] = [0, 4, 8, 12];

let compiled: Promise<object> | undefined;

function compile(): Promise<object> {
  return new Promise((resolve, reject) => {
    const loader = new ZSTDDecoder();
    loader._init = ({ module }: { module: object }): void => resolve(module);
    loader.init().catch(reject);
  });
}

/** Takes any number of frames, also skippable ones, as zstd:chunked has them. A window is at most 128 MiB. */
export async function* unzstd(source: AsyncIterable<Buffer>, pace: Pace): AsyncGenerator<Buffer> {
  const imports = { env: { emscripten_notify_memory_growth: (): void => {} } };
  const { exports: decoder } = await WebAssembly.instantiate(await (compiled ??= compile()), imports);
  // The memory moves when it grows, so no view of it is kept.
  const memory = (): Buffer => Buffer.from(decoder.memory.buffer);
  const newBuffer = (): { struct: number; data: number } => {
    const [struct, data] = [decoder.malloc(STRUCT_BYTES), decoder.malloc(BUFFER_BYTES)];
    memory().writeUInt32LE(data, struct + ADDRESS);
    return { struct, data };
  };
  const rewind = (struct: number, size: number): void => {
    memory().writeUInt32LE(size, struct + SIZE);
    memory().writeUInt32LE(0, struct + POSITION);
  };
  const position = (struct: number): number => memory().readUInt32LE(struct + POSITION);
  const [context, input, output] = [decoder.ZSTD_createDCtx(), newBuffer(), newBuffer()];

  let missing = 0;
  for await (const chunk of source) {
    for (let at = 0; at < chunk.length; at += BUFFER_BYTES) {
      const size = chunk.copy(memory(), input.data, at, at + BUFFER_BYTES);
      rewind(input.struct, size);
      // The decoder leaves a frame's last byte unread until it has given out all of the frame.
      while (position(input.struct) < size) {
        rewind(output.struct, BUFFER_BYTES);
        missing = decoder.ZSTD_decompressStream(context, output.struct, input.struct);
        if (missing < 0) throw new Error(`zstd error ${-missing}`);
        const written = position(output.struct);
        if (written > 0) yield Buffer.from(memory().subarray(output.data, output.data + written));
        if (pace.due) await pace.rest();
      }
    }
  }
  if (missing > 0) throw new Error('the last zstd frame is cut short');
}
