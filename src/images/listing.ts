import { memoized } from '../model/lookup.ts';
import { baseName, parentOf, parentsOf } from '../model/paths.ts';
import type { ImageListing, ListedFile } from '../model/pod/image-listing.ts';
import { UNKNOWN } from '../text/unknown.ts';
import type { ImageContents, ImageEntry } from './contents.ts';

/** Linux follows at most 40 symlinks in one lookup (path_resolution(7)). */
const MAX_LINKS = 40;

type Found = ImageEntry | 'absent' | 'unknown';

/** Resolves a path as the kernel does. Each symlink on the way is added to `links`. */
export function resolveIn(
  { entries }: ImageContents,
  path: string,
  { keepsLast = false, links = [] }: { keepsLast?: boolean; links?: string[] } = {},
): string {
  const pending = path.split('/').toReversed();
  let real = '/';
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (name === '' || name === '.') continue;
    const next = name === '..' ? parentOf(real) : `${real === '/' ? '' : real}/${name}`;
    const target = keepsLast && pending.length === 0 ? undefined : entries.get(next)?.linksTo;
    if (target === undefined) real = next;
    else if (links.push(next) > MAX_LINKS) return UNKNOWN;
    else {
      if (target.startsWith('/')) real = '/';
      pending.push(...target.split('/').toReversed());
    }
  }
  return real;
}

function entryAt({ entries }: ImageContents, real: string): Found {
  if (real === UNKNOWN) return 'unknown';
  const entry = entries.get(real);
  if (entry) return entry;
  const nearest = parentsOf(real).find((parent) => entries.has(parent)) ?? '/';
  return entries.get(nearest)?.partial ? 'unknown' : 'absent';
}

/** The value that all the items have, if they agree. */
export function agreed<Item, Value>(items: readonly Item[], valueOf: (item: Item) => Value): Value | undefined {
  const [first, ...others] = items.map(valueOf);
  return others.every((other) => other === first) ? first : undefined;
}

function commonFile(found: readonly { platform: string; entry: ImageEntry }[]): ListedFile | 'unknown' {
  const entries = found.map(({ entry }) => entry);
  const type = agreed(entries, (entry) => entry.type);
  if (type === undefined || type === 'special') return 'unknown';
  const binaries = found.flatMap(({ platform, entry: { header } }) =>
    header?.format === 'elf' ? { platform, architecture: header.architecture, loader: header.loader || undefined } : [],
  );
  return {
    type,
    mode: agreed(entries, ({ mode }) => mode),
    owner: agreed(entries, ({ owner }) => owner),
    group: agreed(entries, ({ group }) => group),
    linksTo: type === 'symlink' ? (agreed(entries, ({ linksTo }) => linksTo) ?? UNKNOWN) : undefined,
    text: agreed(entries, ({ text }) => text),
    interpreterLine: agreed(entries, ({ header }) => (header?.format === 'script' ? header.line : undefined)),
    binaries: binaries.length === found.length ? binaries : [],
  };
}

/** The names of all executable files and symlinks. Undefined if the listing is not complete. */
const namesOf = memoized(({ entries }: ImageContents): Set<string> | undefined => {
  const names = new Set<string>();
  for (const [path, { type, mode, partial }] of entries) {
    if (partial) return undefined;
    if (type !== 'directory' && (mode & 0o111) !== 0) names.add(baseName(path));
  }
  return names;
});

/** The listing of an image, for one or more of its platforms. */
export class PlatformListing implements ImageListing {
  constructor(private readonly platforms: readonly ImageContents[]) {}

  lstat(path: string): ListedFile | 'absent' | 'unknown' {
    return this.lookUp(path, true);
  }

  stat(path: string): ListedFile | 'absent' | 'unknown' {
    return this.lookUp(path, false);
  }

  realPath(path: string): string {
    return agreed(this.platforms, (contents) => resolveIn(contents, path)) ?? UNKNOWN;
  }

  namesIn(directories: readonly string[]): string[] {
    const real = new Set(directories.map((directory) => this.realPath(directory)));
    return [...(this.platforms[0]?.entries.keys() ?? [])].filter((path) => real.has(parentOf(path))).map(baseName);
  }

  mayHaveProgram(name: string): boolean {
    return this.platforms.map(namesOf).some((names) => names?.has(name) !== false);
  }

  firstLink(path: string): { path: string; target: string } | undefined {
    const link = [path, ...parentsOf(path)].findLast((prefix) =>
      this.platforms.some(({ entries }) => entries.get(prefix)?.linksTo !== undefined),
    );
    if (link === undefined) return undefined;
    return { path: link, target: agreed(this.platforms, ({ entries }) => entries.get(link)?.linksTo) ?? UNKNOWN };
  }

  private lookUp(path: string, keepsLast: boolean): ListedFile | 'absent' | 'unknown' {
    const found = this.platforms.map((contents) => ({
      platform: contents.architecture,
      entry: entryAt(contents, resolveIn(contents, path, { keepsLast })),
    }));
    if (found.every(({ entry }) => entry === 'absent')) return 'absent';
    const listed = found.flatMap(({ platform, entry }) => (typeof entry === 'string' ? [] : { platform, entry }));
    return listed.length === found.length ? commonFile(listed) : 'unknown';
  }
}
