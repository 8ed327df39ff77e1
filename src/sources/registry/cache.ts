import { LRUCache } from 'lru-cache';
import { DiskCache } from './disk-cache.ts';
import type { ImageLimits } from './limits.ts';

/** Each entry counts as this many more bytes, so that the number of tiny ones is bounded too. */
const ENTRY_OVERHEAD = 1024;

/** Bytes by a key that names their digest, so they never go stale. Memory takes what the disk does not. */
export class Cache {
  readonly #disk: DiskCache | undefined;
  readonly #memory: LRUCache<string, Buffer>;

  constructor(directory: string | undefined, limits: ImageLimits) {
    this.#disk = directory === undefined ? undefined : new DiskCache(directory, limits.diskCacheBytes);
    this.#memory = new LRUCache({
      maxSize: limits.memoryCacheBytes,
      sizeCalculation: ({ length }) => length + ENTRY_OVERHEAD,
    });
  }

  async get(key: string): Promise<Buffer | undefined> {
    return this.#memory.get(key) ?? (await this.#disk?.get(key));
  }

  async set(key: string, value: Buffer): Promise<void> {
    if (!(await this.#disk?.set(key, value))) this.#memory.set(key, value);
  }
}
