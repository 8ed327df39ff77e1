import { posix } from 'node:path';
import type { Header } from 'tar-stream';
import type { ImageEntry } from '../../images/contents.ts';
import { dig, textOf } from '../../model/fields.ts';
import { LIMITS } from '../../text/limits.ts';
import { quote } from '../../text/quote.ts';
import { ImageReadError } from './error.ts';
import { keptByName, keptText } from './kept-text.ts';
import { PATH_MAX } from './limits.ts';
import type { Change, Member } from './listing.ts';
import { programHeader, startsLikeProgram } from './program-header.ts';

// The meaning of a member follows containerd, pkg/archive/tar.go.

const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';
/** The most that is read of one file, for its header or its text. */
const START_BYTES = LIMITS.scriptText;
const NO_BYTES = Buffer.alloc(0);

/** Takes the header and the body of one member of an archive, and says what it does. */
export class MemberReader {
  readonly #header: Header;
  readonly #path: string;
  readonly #start: Buffer[] = [];
  #wanted = START_BYTES;

  constructor(header: Header) {
    this.#header = header;
    this.#path = cleanPath(this.#pax('GNU.sparse.name') || header.name);
  }

  /** Collects the first bytes, unless they show that nothing is kept of the file. */
  add(chunk: Buffer): void {
    const first = this.#wanted === START_BYTES;
    if (first && chunk.length >= 4 && !startsLikeProgram(chunk) && !keptByName(this.#path)) this.#wanted = 0;
    if (this.#wanted <= 0) return;
    this.#start.push(chunk.subarray(0, this.#wanted));
    this.#wanted -= chunk.length;
  }

  finish(): Member {
    const path = this.#path;
    if (path.length > PATH_MAX || this.#header.linkname?.length > PATH_MAX)
      throw this.#unfit('has a name that is too long for Linux');
    const slash = path.lastIndexOf('/') + 1;
    if (!path.startsWith(WHITEOUT, slash)) return { path, change: this.#change() };
    const [directory, name] = [path.slice(0, slash), path.slice(slash)];
    if (name === OPAQUE) return { path: cleanPath(directory), change: { type: 'opaque' } };
    const hidden = name.slice(WHITEOUT.length);
    if (/^\.{0,2}$/.test(hidden)) throw this.#unfit('is a whiteout with no name');
    return { path: directory + hidden, change: { type: 'whiteout' } };
  }

  #change(): Change {
    const { type, size, linkname, uid, gid } = this.#header;
    const mode = this.#header.mode & 0o7777;
    // tar-stream leaves these two records of a PAX header to its caller.
    const [owner, group] = [Number(this.#pax('uid') || uid), Number(this.#pax('gid') || gid)];
    if (owner !== owner >>> 0 || group !== group >>> 0) throw this.#unfit('has an invalid owner');
    if (type === 'file') return { type, mode, owner, group, ...this.#content() };
    if (type === 'directory') return { type, mode, owner, group };
    // Go gives the other types no body, whatever their size says, and so would see other members than this parser.
    if (size > 0) throw this.#unfit('is not a plain file, but has content');
    if (type === 'link' && linkname) return { type: 'hardlink', target: cleanPath(linkname) };
    if (type === 'symlink' && linkname) return { type, mode: 0o777, owner, group, linksTo: linkname };
    if (['block-device', 'character-device', 'fifo'].includes(type)) return { type: 'special', mode, owner, group };
    throw this.#unfit('has an unsupported type');
  }

  #content(): Pick<ImageEntry, 'header' | 'text'> {
    // The body of a sparse file is not its content.
    if (this.#pax('GNU.sparse.realsize') || this.#pax('GNU.sparse.size')) return {};
    const start = this.#start.length > 1 ? Buffer.concat(this.#start) : (this.#start[0] ?? NO_BYTES);
    const header = programHeader(start);
    const text = start.length === this.#header.size ? keptText(this.#path, header, start) : undefined;
    return { ...(header && { header }), ...(text !== undefined && { text }) };
  }

  #pax(key: string): string {
    return this.#header.pax ? textOf(dig(this.#header.pax, key)) : '';
  }

  #unfit(fault: string): ImageReadError {
    return new ImageReadError(`the entry ${quote(this.#path)} of a layer ${fault}`);
  }
}

function cleanPath(name: string): string {
  return posix.resolve('/', name);
}
