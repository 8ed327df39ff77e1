// Cuts the listing of an image down to a size that fits into a ConfigMap. What is cut becomes unknown, and never absent.

import { DEFAULT_PATH, parentOf, parentsOf, SERVER_HOME } from '../model/paths.ts';
import { resolvePath } from '../text/path.ts';
import type { ImageContents, ImageEntry } from './contents.ts';
import { resolveIn } from './listing.ts';
import { CA_PATHS, setuidHelpers } from './read.ts';

/** The entries that are kept beyond the programs and what they need. */
const MOST_OTHER_ENTRIES = 1000;
const MOST_IN_OTHER_DIRECTORY = 200;

/** The inside of a distribution's own directories. */
const PACKAGED = /^\/(?:(?:usr\/)?(?:lib\w*|share|include)(?:\/|$)|var\/(?:lib|cache|log)(?:\/|$)|etc\/)/;
const PACKAGED_PROGRAM = /^(?:\/usr)?\/s?bin\//;

const ALWAYS_KEPT = [
  '/etc/passwd',
  '/etc/group',
  '/bin/sh',
  '/var/run',
  `${SERVER_HOME}/config/plugin.yaml`,
  ...CA_PATHS,
];

/** The places where programs from other images look for their loaders. */
const LOADER = /\/ld-(?:linux|musl)[^/]*$/;
const LOADER_DIRECTORIES = ['/lib', '/lib64'];

function childrenByDirectory({ entries }: ImageContents): Map<string, string[]> {
  const children = new Map<string, string[]>();
  for (const path of entries.keys()) {
    if (path === '/') continue;
    const siblings = children.get(parentOf(path)) ?? [];
    children.set(parentOf(path), siblings);
    siblings.push(path);
  }
  return children;
}

/** The entries to declare, sorted by path. */
export function abridged(contents: ImageContents): [string, ImageEntry][] {
  const { entries, config } = contents;
  const children = childrenByDirectory(contents);
  const childrenOf = (directory: string): string[] => children.get(resolveIn(contents, directory)) ?? [];
  const kept = new Set(['/']);
  const keep = (path: string): void => {
    const links: string[] = [];
    const real = resolveIn(contents, path, { links });
    for (const each of [...links, real].flatMap((step) => [step, ...parentsOf(step)]))
      if (entries.has(each)) kept.add(each);
  };

  const searched = [
    DEFAULT_PATH,
    ...config.env.filter((entry) => entry.startsWith('PATH=')).map((entry) => entry.slice(5)),
  ];
  const directories = searched.flatMap((list) => list.split(':')).filter((each) => each.startsWith('/'));
  const started = [...config.entrypoint, ...config.cmd].map((word) => resolvePath(config.workingDirectory, word));
  const loaders = LOADER_DIRECTORIES.flatMap(childrenOf).filter((path) => LOADER.test(path));
  [
    ...ALWAYS_KEPT,
    ...LOADER_DIRECTORIES,
    ...directories,
    ...directories.flatMap(childrenOf),
    ...started,
    ...loaders,
    ...setuidHelpers(contents),
  ].forEach(keep);

  // Breadth first, so that a deep tree of dependencies is what gets cut.
  let room = MOST_OTHER_ENTRIES;
  const queue = ['/'];
  for (const directory of queue) {
    const all = children.get(directory) ?? [];
    const added = all.filter((path) => !kept.has(path)).length;
    const fits = added <= Math.min(room, MOST_IN_OTHER_DIRECTORY) && !PACKAGED.test(directory);
    if (fits) room -= added;
    for (const path of all) if (fits) kept.add(path);
    queue.push(...all.filter((path) => kept.has(path) && children.has(path)));
  }
  for (const path of [...kept]) {
    const { header } = entries.get(path) ?? {};
    if (header?.format === 'elf' && header.loader) keep(header.loader);
  }

  const isStarted = new Set(started.map((path) => resolveIn(contents, path)));
  return [...kept].sort().flatMap((path): [string, ImageEntry][] => {
    const entry = entries.get(path);
    if (!entry) return [];
    const partial = children.get(path)?.some((child) => !kept.has(child)) || undefined;
    const text = PACKAGED_PROGRAM.test(path) && !isStarted.has(path) ? undefined : entry.text;
    return [[path, { ...entry, partial, text }]];
  });
}
