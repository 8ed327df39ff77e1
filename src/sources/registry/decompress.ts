import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Pace } from './pace.ts';

const MAGIC_BYTES = 4;
const GUNZIP_CHUNK_BYTES = 128 * 1024;

/** The first bytes decide, and not the media type, as in containerd, pkg/archive/compression/compression.go. */
export async function* decompress(source: AsyncGenerator<Buffer>, pace: Pace): AsyncGenerator<Buffer> {
  let start = Buffer.alloc(0);
  while (start.length < MAGIC_BYTES) {
    const next = await source.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  async function* whole(): AsyncGenerator<Buffer> {
    yield start;
    yield* source;
  }

  const magic = start.toString('hex', 0, MAGIC_BYTES);
  if (magic.startsWith('1f8b08')) {
    // A failure of either stream also ends the loop over the second.
    yield* pipeline(whole, createGunzip({ chunkSize: GUNZIP_CHUNK_BYTES }), () => {}) as AsyncIterable<Buffer>;
  } else if (/^(?:28b52ffd|5.2a4d18)$/.test(magic)) {
    const { unzstd } = await import('./zstd.ts');
    yield* unzstd(whole(), pace);
  } else yield* whole();
}
