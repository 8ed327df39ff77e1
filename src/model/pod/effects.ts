import { isKnown, UNKNOWN } from '../../text/unknown.ts';
import type { Effect } from '../knowledge.ts';
import type { Place } from '../object.ts';
import { baseName, parentOf, resolvePath } from '../paths.ts';
import type { Container } from './container.ts';
import type { Disk } from './disk.ts';
import { changedFile, DIRECTORY, type File } from './file.ts';

export interface Writer {
  container: Container;
  place: Place;
  directory: string;
  certain: boolean;
}

/** Where `cp` or `ln` puts its file, which depends on whether the last argument is a directory. */
function destination(effect: Extract<Effect, { into: boolean }>, disk: Disk, { container, directory }: Writer): string {
  const to = resolvePath(directory, effect.to);
  const existing = disk.find(container, to);
  const name = baseName(effect.from.replace(/\/$/, ''));
  if (
    effect.into ||
    /(?:^|\/)\.?$/.test(effect.to) ||
    (existing.state === 'present' && existing.file.directory) ||
    to === '/tmp'
  ) {
    return resolvePath(to, `./${name === '.' || name === '' ? UNKNOWN : name}`);
  }
  // An unseen path may be a directory.
  if (existing.state === 'unknown') disk.cloud(container, to);
  return to;
}

function copied(effect: Extract<Effect, { op: 'copy' }>, disk: Disk, writer: Writer): File {
  const source = disk.find(writer.container, resolvePath(writer.directory, effect.from));
  if (source.state !== 'present')
    return { directory: false, executable: effect.executable, imageOf: source.mount ? undefined : writer.container };
  // A copy belongs to whoever makes it.
  if (source.file.owner !== undefined && (source.file.owner !== writer.container.user || effect.executable))
    return { ...source.file, owner: undefined, executable: effect.executable };
  return changedFile(source.file, {
    mode: undefined,
    executable: effect.executable ?? (source.file.mode && source.file.mode & 0o100 ? true : source.file.executable),
  });
}

/** Records one effect on the disk, and returns the path that it writes to. */
export function applyEffect(effect: Effect, disk: Disk, writer: Writer): string {
  const { container, place, directory, certain } = writer;
  const path = 'into' in effect ? destination(effect, disk, writer) : resolvePath(directory, effect.path);
  const existing = disk.find(container, path);
  const old = existing.state === 'present' ? existing.file : undefined;
  const write = (file: File): void => disk.put(container, path, changedFile(file, { writer: { container, place } }));
  if (effect.op === 'chown') {
    disk.forgetOwners(container);
  } else if (effect.op === 'fill' || !isKnown(path) || !certain) {
    disk.cloud(container, path);
  } else if (effect.op === 'chmod') {
    if (effect.recursive || old?.directory) disk.cloud(container, path);
    // A chmod that works proves that the file is there, whatever unpacked it.
    else if (old || existing.state === 'unknown') {
      disk.put(
        container,
        path,
        changedFile(old ?? { directory: false, executable: undefined }, {
          writer: old?.writer ?? { container, place },
          executable: effect.executable,
          // Only a file that this container has just created is known to have no other execute bit, and to be its user's.
          owner:
            effect.ownerOnly && old?.executable === false && old.writer?.container === container
              ? container.user
              : undefined,
        }),
      );
    }
  } else if (effect.op === 'mkdir') {
    if (!old) disk.put(container, path, DIRECTORY);
  } else if (effect.op === 'create') {
    // Writing over a file keeps its mode.
    write({ directory: false, executable: existing.state === 'absent' ? false : old?.executable, url: effect.url });
  } else {
    const file: File =
      effect.op === 'link'
        ? { directory: false, executable: undefined, linksTo: resolvePath(parentOf(path), effect.from) }
        : copied(effect, disk, writer);
    // What is written through a link lands in the directory that it leads to.
    const target = file.linksTo === undefined ? undefined : disk.find(container, file.linksTo);
    if (target?.state === 'present' && target.file.directory) disk.cloud(container, target.path);
    // A directory, or a link to one, brings files of its own.
    if (file.directory || file.executable === undefined) disk.cloud(container, path);
    write(file.executable === false && existing.state !== 'absent' ? { ...file, executable: undefined } : file);
  }
  return path;
}
