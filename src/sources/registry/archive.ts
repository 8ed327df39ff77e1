import { posix } from 'node:path';
import { extract, type Header } from 'tar-stream';
import type { ImageEntry } from '../../images/contents.ts';
import { dig, textOf } from '../../model/fields.ts';
import { LIMITS } from '../../text/limits.ts';
import { quote } from '../../text/quote.ts';
import { ImageReadError } from './error.ts';
import { keptByName, keptText, TextBudget } from './kept-text.ts';
import { checkLimit, type ImageLimits, PATH_MAX } from './limits.ts';
import { type Change, type Listing, SharedChanges } from './listing.ts';
import type { Pace } from './pace.ts';
import { programHeader, startsLikeProgram } from './program-header.ts';

// The meaning of a member follows containerd, pkg/archive/tar.go.

const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';
const BLOCK = 512;
/** The parser works through a whole piece in one turn of the event loop. */
const PIECE_BYTES = 64 * 1024;
/** The most that is read of one file, for its header or its text. */
const START_BYTES = LIMITS.scriptText;

/** Lists a tar archive as it streams past. It keeps the first bytes of one file at a time. */
export async function listArchive(tar: AsyncIterable<Buffer>, limits: ImageLimits, pace: Pace): Promise<Listing> {
  const builder = new ListingBuilder(limits);
  const { listing } = builder;
  let lastBodyEnd = 0;
  // The types of tar-stream lack this option, which admits the format of before POSIX, as Go does.
  const parser = extract({ allowUnknownFormat: true } as object);
  const closed = new Promise<Error | undefined>((resolve) => {
    parser.on('error', resolve).on('close', () => resolve(undefined));
  });
  parser.on('entry', (header, body, next) => {
    const path = cleanPath(paxField(header, 'GNU.sparse.name') || header.name);
    const start = new FileStart(keptByName(path));
    if (header.type !== 'directory') lastBodyEnd = body.offset + BLOCK + header.size;
    body.on('data', (chunk) => start.add(chunk as Buffer));
    body.on('end', () => {
      try {
        builder.add(path, header, start.bytes());
        next();
      } catch (error) {
        next(error as Error);
      }
    });
  });
  let resume = (): void => {};
  parser.on('drain', () => resume()).on('close', () => resume());

  try {
    for await (const chunk of tar) {
      listing.bytesUnpacked += chunk.length;
      checkLimit(limits, 'bytes', listing.bytesUnpacked);
      for (let at = 0; at < chunk.length && !parser.destroying; at += PIECE_BYTES) {
        if (!parser.write(chunk.subarray(at, at + PIECE_BYTES))) await new Promise<void>((done) => (resume = done));
        if (pace.due) await pace.rest();
      }
      if (parser.destroying) break;
    }
    // Go reads an archive that ends right after its last file, and umoci has written such.
    parser.end(Buffer.alloc(-listing.bytesUnpacked & (BLOCK - 1)));
    const failure = await closed;
    if (failure) throw failure;
    if (lastBodyEnd > listing.bytesUnpacked) throw new Error('the last file is cut short');
    return listing;
  } finally {
    parser.destroy();
  }
}

/** Collects the first bytes of a file, unless they show that nothing is kept of it. */
class FileStart {
  readonly #pieces: Buffer[] = [];
  readonly #wantedAnyway: boolean;
  #size = 0;
  #done = false;

  constructor(wantedAnyway: boolean) {
    this.#wantedAnyway = wantedAnyway;
  }

  add(chunk: Buffer): void {
    if (this.#done) return;
    this.#done = this.#size === 0 && chunk.length >= 4 && !this.#wantedAnyway && !startsLikeProgram(chunk);
    if (this.#done) return;
    this.#pieces.push(chunk);
    this.#size += chunk.length;
    this.#done = this.#size >= START_BYTES;
  }

  bytes(): Buffer {
    const [first = NO_BYTES, second] = this.#pieces;
    return (second ? Buffer.concat(this.#pieces) : first).subarray(0, START_BYTES);
  }
}

const NO_BYTES = Buffer.alloc(0);

class ListingBuilder {
  readonly listing: Listing = { bytesUnpacked: 0, nameText: 0, paths: [], changes: [] };
  readonly #limits: ImageLimits;
  readonly #texts: TextBudget;
  readonly #shared = new SharedChanges();

  constructor(limits: ImageLimits) {
    this.#limits = limits;
    this.#texts = new TextBudget(limits);
  }

  add(path: string, header: Header, start: Buffer): void {
    const link = header.linkname ?? '';
    if (path.length > PATH_MAX || link.length > PATH_MAX) throw unfit(path, 'has a name that is too long for Linux');
    const slash = path.lastIndexOf('/') + 1;
    const name = path.slice(slash);
    if (name === OPAQUE) this.#push(cleanPath(path.slice(0, slash)), { type: 'opaque' }, 0);
    else if (name.startsWith(WHITEOUT)) {
      const hidden = name.slice(WHITEOUT.length);
      if (/^\.{0,2}$/.test(hidden)) throw unfit(path, 'is a whiteout with no name');
      this.#push(path.slice(0, slash) + hidden, { type: 'whiteout' }, 0);
    } else {
      const change = this.#changeOf(path, header, start);
      const program = 'header' in change ? JSON.stringify(change.header).length : 0;
      this.#push(path, change, link.length + program);
    }
  }

  #push(path: string, change: Change, otherText: number): void {
    const { listing } = this;
    listing.paths.push(path);
    listing.changes.push(this.#shared.get(JSON.stringify(change)));
    listing.nameText += path.length + otherText;
    checkLimit(this.#limits, 'entries', listing.paths.length);
    checkLimit(this.#limits, 'nameText', listing.nameText);
  }

  #changeOf(path: string, header: Header, start: Buffer): Change {
    const owner = Number(paxField(header, 'uid') || header.uid);
    const group = Number(paxField(header, 'gid') || header.gid);
    if (![owner, group].every((id) => id === id >>> 0)) throw unfit(path, 'has an invalid owner');
    const facts = { mode: header.mode & 0o7777, owner, group };
    if (header.type === 'file') return { type: 'file', ...facts, ...this.#contentOf(path, header, start) };
    if (header.type === 'directory') return { type: 'directory', ...facts };
    // Go gives the other types no body, whatever their size says, and so would see other members than this parser.
    if (header.size > 0) throw unfit(path, 'is not a plain file, but has content');
    if (['block-device', 'character-device', 'fifo'].includes(header.type)) return { type: 'special', ...facts };
    if (header.type === 'link' && header.linkname) return { type: 'hardlink', target: cleanPath(header.linkname) };
    if (header.type === 'symlink' && header.linkname)
      return { type: 'symlink', ...facts, mode: 0o777, linksTo: header.linkname };
    throw unfit(path, 'has an unsupported type');
  }

  #contentOf(path: string, member: Header, start: Buffer): Pick<ImageEntry, 'header' | 'text'> {
    // The body of a sparse file is not its content.
    if (paxField(member, 'GNU.sparse.realsize') || paxField(member, 'GNU.sparse.size')) return {};
    const header = programHeader(start);
    const text = start.length === member.size ? keptText(path, header, start) : undefined;
    return { ...(header && { header }), ...(text !== undefined && this.#texts.take(path, text) && { text }) };
  }
}

function paxField({ pax }: Header, key: string): string {
  return textOf(dig(pax, key));
}

function cleanPath(name: string): string {
  return posix.resolve('/', name);
}

function unfit(path: string, fault: string): ImageReadError {
  return new ImageReadError(`the entry ${quote(path)} of a layer ${fault}`);
}
