import { createGunzip, gzipSync } from 'node:zlib';
import type { ImageEntry } from '../../images/contents.ts';
import { TextBudget, type TextSizes } from './kept-text.ts';
import { checkLimit, type ImageLimits } from './limits.ts';

/** What a member of a layer does to its path. */
export type Change = ImageEntry | { type: 'hardlink'; target: string } | { type: 'whiteout' } | { type: 'opaque' };

export interface Member {
  /** Absolute and clean, but a parent may be a symlink. */
  path: string;
  change: Change;
}

export interface Totals {
  bytes: number;
  entries: number;
  nameText: number;
  texts: TextSizes;
  hasWhiteouts: boolean;
}

/** All that is kept of a layer. It depends on no other layer, so every image that has the layer can use it. */
export interface Listing {
  totals: Totals;
  /** Gzipped lines of JSON, two for each member. As objects they would take ten times the memory. */
  packed: Buffer;
}

/** A batch is packed in one turn of the event loop. */
const BATCH_CHARACTERS = 16 * 1024;
const MAX_SHARED = 4096;

export class ListingWriter {
  readonly #limits: ImageLimits;
  readonly #texts: TextBudget;
  readonly #totals: Totals;
  readonly #packed: Buffer[] = [];
  #batch = '';

  constructor(limits: ImageLimits) {
    this.#limits = limits;
    this.#texts = new TextBudget(limits);
    this.#totals = { bytes: 0, entries: 0, nameText: 0, texts: this.#texts.taken, hasWhiteouts: false };
  }

  add({ path, change }: Member): void {
    const totals = this.#totals;
    totals.hasWhiteouts ||= change.type === 'whiteout' || change.type === 'opaque';
    checkLimit(this.#limits, 'entries', ++totals.entries);
    checkLimit(this.#limits, 'nameText', (totals.nameText += path.length + nameIn(change).length));
    const kept = change.type === 'file' ? this.#texts.fit(path, change) : change;
    this.#batch += `${JSON.stringify(path)}\n${JSON.stringify(kept)}\n`;
    if (this.#batch.length >= BATCH_CHARACTERS) this.#pack();
  }

  finish(bytesUnpacked: number): Listing {
    this.#pack();
    return { totals: { ...this.#totals, bytes: bytesUnpacked }, packed: Buffer.concat(this.#packed) };
  }

  #pack(): void {
    // The copy lets go of zlib's larger buffer.
    this.#packed.push(Buffer.from(gzipSync(this.#batch, { level: 1 })));
    this.#batch = '';
  }
}

function nameIn(change: Change): string {
  if (change.type === 'hardlink') return change.target;
  if (change.type === 'whiteout' || change.type === 'opaque') return '';
  const { header, linksTo = '' } = change;
  return header?.format === 'script' ? header.line : header?.loader || linksTo;
}

/** The members in the order of the archive, a few hundred at a time. */
export async function* membersOf({ packed }: Listing): AsyncGenerator<Member[]> {
  // Most files have the same facts. One object for all of them saves most of the memory.
  const shared = new Map<string, Change>();
  const changeIn = (json: string): Change => {
    const change = shared.get(json) ?? (JSON.parse(json) as Change);
    const common = !('text' in change || 'linksTo' in change || 'target' in change);
    // The key is a new string, as a slice would keep its whole batch alive.
    if (common && shared.size < MAX_SHARED && !shared.has(json)) shared.set(JSON.stringify(change), change);
    return change;
  };

  let unfinished = '';
  for await (const text of createGunzip().setEncoding('utf8').end(packed) as AsyncIterable<string>) {
    const lines = (unfinished + text).split('\n');
    const members: Member[] = [];
    let at = 0;
    for (; at + 2 < lines.length; at += 2)
      members.push({ path: JSON.parse(lines[at] ?? '') as string, change: changeIn(lines[at + 1] ?? '') });
    unfinished = lines.slice(at).join('\n');
    yield members;
  }
}

export function encodeListing({ totals, packed }: Listing): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(totals)}\n`), packed]);
}

export function decodeListing(bytes: Buffer): Listing {
  const end = bytes.indexOf('\n');
  return { totals: JSON.parse(bytes.toString('utf8', 0, end)) as Totals, packed: bytes.subarray(end + 1) };
}
