import { createHash, randomBytes, subtle } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Raise it when an entry's form or meaning changes. Entries of other versions are never found, and age out. */
const VERSION = 2;

const CHECKSUM_BYTES = 32;
/** A file takes at least one block of the disk. */
const BLOCK = 4096;
/** Entries, and those that a killed run left half written. No other file is ever removed. */
const OWN_FILE = /^[a-f0-9]{64}(?:\.[a-f0-9]{16}\.part)?$/;

/** One file for each key. Files appear by renaming, so runs need no lock. No failure of the disk is an error. */
export class DiskCache {
  readonly #folder: string;
  readonly #maxBytes: number;
  /** What may still be written before the folder is measured again. */
  #room = 0;

  constructor(directory: string, maxBytes: number) {
    this.#folder = join(directory, 'images');
    this.#maxBytes = maxBytes;
  }

  async get(key: string): Promise<Buffer | undefined> {
    const file = this.#fileOf(key);
    const stored = await readFile(file).catch(() => undefined);
    if (!stored) return undefined;
    const value = stored.subarray(CHECKSUM_BYTES);
    if (!(await checksum(key, value)).equals(stored.subarray(0, CHECKSUM_BYTES))) return undefined;
    // The time of the last use decides what is removed first.
    await utimes(file, new Date(), new Date()).catch(() => undefined);
    return value;
  }

  /** Whether it was stored. */
  async set(key: string, value: Buffer): Promise<boolean> {
    const size = onDisk(CHECKSUM_BYTES + value.length);
    if (size > this.#maxBytes) return false;
    const file = this.#fileOf(key);
    const part = `${file}.${randomBytes(8).toString('hex')}.part`;
    try {
      // Scripts and variables of an image may hold secrets.
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await writeFile(part, [await checksum(key, value), value], { mode: 0o600, flag: 'wx' });
      await rename(part, file);
      this.#room -= size;
      if (this.#room < 0) await this.#trim();
      return true;
    } catch {
      await rm(part, { force: true }).catch(() => undefined);
      return false;
    }
  }

  #fileOf(key: string): string {
    return join(this.#folder, createHash('sha256').update(`${VERSION} ${key}`).digest('hex'));
  }

  async #trim(): Promise<void> {
    const files: { path: string; size: number; used: number }[] = [];
    for (const name of await readdir(this.#folder)) {
      const path = join(this.#folder, name);
      // Another run may have removed it.
      const facts = OWN_FILE.test(name) ? await stat(path).catch(() => undefined) : undefined;
      if (facts?.isFile()) files.push({ path, size: onDisk(facts.size), used: facts.mtimeMs });
    }
    let total = files.reduce((sum, { size }) => sum + size, 0);
    // A full cache is cut to nine tenths, so that it is not measured again at the next write.
    const goal = total > this.#maxBytes ? this.#maxBytes * 0.9 : total;
    for (const { path, size } of files.sort((a, b) => a.used - b.used).slice(0, -1)) {
      if (total <= goal) break;
      await rm(path, { force: true });
      total -= size;
    }
    // Other runs write too, so look again well before the room is used up.
    this.#room = Math.min(this.#maxBytes - total, this.#maxBytes / 10);
  }
}

function onDisk(size: number): number {
  return Math.ceil(size / BLOCK) * BLOCK;
}

/** It covers the key, so a file under the wrong name is damaged too. `subtle` hashes off the main thread. */
async function checksum(key: string, value: Buffer): Promise<Buffer> {
  const ofValue = Buffer.from(await subtle.digest('SHA-256', value));
  return createHash('sha256').update(key).update(ofValue).digest();
}
