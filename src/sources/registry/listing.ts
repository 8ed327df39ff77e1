import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import type { ImageEntry } from '../../images/contents.ts';
import type { Pace } from './pace.ts';

/** What a member of a layer does to its path. */
export type Change = ImageEntry | { type: 'hardlink'; target: string } | { type: 'whiteout' } | { type: 'opaque' };

/** All that is kept of a layer. It depends on no other layer, so every image that has the layer can use it. */
export interface Listing {
  bytesUnpacked: number;
  nameText: number;
  /** In the order of the archive. They are absolute and clean, but a parent may be a symlink. */
  paths: string[];
  /** One for each path. */
  changes: Change[];
}

const BATCH_CHARACTERS = 32 * 1024;
const MAX_SHARED = 4096;

/** Most files of an image have the same facts. One object for all of them saves most of the memory. */
export class SharedChanges {
  readonly #byJson = new Map<string, Change>();

  get(json: string): Change {
    const known = this.#byJson.get(json);
    if (known) return known;
    const change = JSON.parse(json) as Change;
    const common = !('text' in change || 'linksTo' in change || 'target' in change);
    if (common && this.#byJson.size < MAX_SHARED) this.#byJson.set(json, change);
    return change;
  }
}

/** Gzipped lines of JSON, so that a long listing is never one long turn of the event loop. */
export async function encodeListing(listing: Listing, pace: Pace): Promise<Buffer> {
  const { paths, changes, ...totals } = listing;
  async function* batches(): AsyncGenerator<string> {
    let batch = `${JSON.stringify(totals)}\n`;
    for (const [at, path] of paths.entries()) {
      batch += `${JSON.stringify(path)}\n${JSON.stringify(changes[at])}\n`;
      if (batch.length < BATCH_CHARACTERS) continue;
      yield batch;
      batch = '';
      if (pace.due) await pace.rest();
    }
    yield batch;
  }
  const chunks: Buffer[] = [];
  await pipeline(batches, createGzip({ level: 1 }), async (zipped: AsyncIterable<Buffer>) => {
    for await (const chunk of zipped) chunks.push(chunk);
  });
  return Buffer.concat(chunks);
}

export async function decodeListing(bytes: Buffer, pace: Pace): Promise<Listing> {
  const shared = new SharedChanges();
  const paths: string[] = [];
  const changes: Change[] = [];
  let totals: Pick<Listing, 'bytesUnpacked' | 'nameText'> | undefined;
  let unfinished = '';
  for await (const text of createGunzip().setEncoding('utf8').end(bytes) as AsyncIterable<string>) {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) {
      if (!totals) totals = JSON.parse(line) as Listing;
      else if (paths.length === changes.length) paths.push(JSON.parse(line) as string);
      else changes.push(shared.get(line));
    }
    if (pace.due) await pace.rest();
  }
  if (!totals || paths.length !== changes.length) throw new Error('the listing is incomplete');
  return { ...totals, paths, changes };
}
