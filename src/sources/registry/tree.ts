import type { ImageEntry } from '../../images/contents.ts';
import { quote } from '../../text/quote.ts';
import { ImageReadError } from './error.ts';
import { checkLimit, type ImageLimits, PATH_MAX } from './limits.ts';
import type { Change } from './listing.ts';
import type { Pace } from './pace.ts';

// This follows applyNaive in containerd, pkg/archive/tar.go, and OCI image-spec 1.1, layer.md.

/** The root, and a parent that no layer lists. */
const PLAIN_DIRECTORY: ImageEntry = { type: 'directory', mode: 0o755, owner: 0, group: 0 };
/** The kernel's limit. */
const MAX_LINKS = 40;
/** Names that are looked up for one path, which is done in one turn of the event loop. */
const MAX_STEPS = 1024;

/** The files of an image, as its layers are applied. */
export class Tree {
  readonly entries = new Map([['/', PLAIN_DIRECTORY]]);
  /** Characters in all paths that were ever added. */
  nameText = 0;
  #added = 0;
  /** A list may name a path that was removed, or one twice. Sets would take three times the memory. */
  readonly #children = new Map<string, string[]>();
  /** The paths of the current layer with their parents, which its own whiteouts spare. Absent if it has none. */
  #written: Set<string> | undefined;
  readonly #limits: ImageLimits;
  readonly #pace: Pace;

  constructor(limits: ImageLimits, pace: Pace) {
    this.#limits = limits;
    this.#pace = pace;
  }

  startLayer(hasWhiteouts: boolean): void {
    this.#written = hasWhiteouts ? new Set() : undefined;
  }

  /** Gives a promise only where it removes files, which may take long. One for each member would double the garbage. */
  apply(named: string, change: Change): Promise<void> | undefined {
    if (change.type === 'opaque') {
      const directory = this.#makeDirectory(named);
      return this.#remove([...(this.#children.get(directory) ?? [])], this.#written);
    }
    if (named === '/') return undefined;
    const namedParent = parentOf(named);
    const parent = this.#makeDirectory(namedParent);
    const path = parent === namedParent ? named : join(parent, nameOf(named));
    if (change.type === 'whiteout') return this.#remove([path], this.#written);
    const entry = change.type === 'hardlink' ? this.#targetOf(named, change.target) : change;
    // Two directories merge. Anything else replaces what was there.
    if (entry.type !== 'directory' && this.#children.has(path))
      return this.#remove([path], undefined).then(() => this.#write(parent, path, entry));
    this.#write(parent, path, entry);
    return undefined;
  }

  #targetOf(link: string, target: string): ImageEntry {
    const entry = this.entries.get(join(this.#resolve(parentOf(target)), nameOf(target)));
    if (entry && entry.type !== 'directory') return entry;
    throw new ImageReadError(`the hard link ${quote(link)} of a layer points to no file`);
  }

  /** Follows every symlink in a path, with the image as the root. What is missing stays as it is named. */
  #resolve(path: string): string {
    const ahead = path.split('/').reverse();
    let real = '/';
    let [links, steps] = [0, 0];
    for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
      if (name === '' || name === '.') continue;
      const next = name === '..' ? parentOf(real) : join(real, name);
      if (next.length > PATH_MAX || ++steps > MAX_STEPS)
        throw new ImageReadError(`the path ${quote(path)} of a layer is too long`);
      const target = this.entries.get(next)?.linksTo;
      if (target === undefined) {
        real = next;
        continue;
      }
      if (++links > MAX_LINKS) throw new ImageReadError(`the path ${quote(path)} of a layer has too many symlinks`);
      if (target.startsWith('/')) real = '/';
      ahead.push(...target.split('/').reverse());
    }
    return real;
  }

  /** Makes what is missing of a directory, and gives its path with no symlink in it. */
  #makeDirectory(named: string): string {
    if (this.entries.get(named)?.type === 'directory') return named;
    const path = this.#resolve(named);
    const missing: string[] = [];
    let found = path;
    for (; !this.entries.has(found); found = parentOf(found)) missing.push(found);
    if (this.entries.get(found)?.type !== 'directory')
      throw new ImageReadError(`a layer writes below ${quote(found)}, which is no directory`);
    for (const each of missing.reverse()) this.#put(parentOf(each), each, PLAIN_DIRECTORY);
    return path;
  }

  #write(parent: string, path: string, entry: ImageEntry): void {
    this.#put(parent, path, entry);
    for (let each = path; this.#written && !this.#written.has(each); each = parentOf(each)) this.#written.add(each);
  }

  #put(parent: string, path: string, entry: ImageEntry): void {
    if (!this.entries.has(path)) {
      const siblings = this.#children.get(parent);
      if (siblings) siblings.push(path);
      else this.#children.set(parent, [path]);
      checkLimit(this.#limits, 'entries', ++this.#added);
      checkLimit(this.#limits, 'nameText', (this.nameText += path.length));
    }
    this.entries.set(path, entry);
  }

  /** Removes the paths and all below them, but for those that are spared. */
  async #remove(pending: string[], spared: ReadonlySet<string> | undefined): Promise<void> {
    const kept = new Set<string>();
    for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
      if (this.#pace.due) await this.#pace.rest();
      if (kept.has(path)) continue;
      for (const child of this.#children.get(path) ?? []) pending.push(child);
      if (spared?.has(path)) {
        kept.add(path);
        continue;
      }
      this.entries.delete(path);
      this.#written?.delete(path);
      this.#children.delete(path);
    }
  }
}

function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/')) || '/';
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

function join(directory: string, name: string): string {
  return directory === '/' ? `/${name}` : `${directory}/${name}`;
}
