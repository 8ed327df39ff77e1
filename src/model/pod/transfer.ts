// Models cp, mv, install and ln. Where coreutils and busybox differ, the result covers both.

import { resolvePath } from '../../text/path.ts';
import { isKnown, REPOSITORY, UNKNOWN } from '../../text/unknown.ts';
import { baseName, isWithin } from '../paths.ts';
import type { Copy, Link, Transfer } from './effect.ts';
import { certainFile, type File, type FileLookup, invalidated, UNKNOWN_MODE } from './file.ts';
import type { PodFilesystem } from './filesystem.ts';
import { changedMode, joinModes } from './mode.ts';
import {
  type Applied,
  directoryAccess,
  isSurelyReadable,
  newFile,
  missing,
  provedFault,
  readFault,
  readOnlyFault,
  writeAccess,
  type Writer,
} from './writing.ts';

/** The path of the new file. If `settled` is false, the file may also be created below that path. */
function destination(
  { from, to, into }: Transfer,
  existing: FileLookup,
  mayBeDirectory: boolean,
): { path: string; settled: boolean } {
  const name = baseName(from.replace(/\/+$/, ''));
  const inside = resolvePath(existing.path, `./${/^\.{0,2}$/.test(name) ? UNKNOWN : name}`);
  // A trailing slash means an existing directory, unless a directory is being copied to a new name.
  const mustBeDirectory = into ?? (/(?:^|\/)\.?$/.test(to) && !mayBeDirectory);
  if (into !== false && (mustBeDirectory || certainFile(existing)?.directory))
    return { path: inside, settled: isKnown(inside) };
  const isFile = existing.state === 'present' && !existing.file.directory && !existing.file.isUncertain;
  return {
    path: existing.path,
    settled: isKnown(existing.path) && (into === false || isFile || existing.state === 'absent'),
  };
}

function copyOf(effect: Copy, source: FileLookup, writer: Writer): File {
  const { container, umask } = writer;
  const original: File =
    source.state === 'present'
      ? source.file
      : { directory: false, mode: UNKNOWN_MODE, isUncertain: true, imageOf: source.mount ? undefined : container };
  const { content, imageOf, imagePath, url, linksTo } = original;
  const isScript = original.isScript || source.mount?.volume?.type === 'keys';
  const fresh = newFile(false, original.mode, effect.preserves ? { ...writer, umask: 0 } : writer);
  const file = { ...fresh, umask: fresh.umask ?? original.umask, content, imageOf, imagePath, url, linksTo, isScript };
  if (effect.edits) {
    file.content = undefined;
    if (imageOf?.image.listing) file.imagePath = undefined;
  }
  if (effect.mode !== undefined) file.mode = changedMode({ bits: 0, exact: true }, effect.mode, umask && 0);
  // Only root can give the copy to the owner of the original.
  if (effect.preserves && !container.user && original.owner !== container.user) file.owner = undefined;
  if (original.aliased && effect.replaces) return { ...invalidated(file), aliased: true };
  // A copied directory contains files that are not known.
  if (effect.recursive && (original.directory || original.isUncertain))
    return { ...invalidated(file), optional: false };
  return original.isUncertain ? { ...file, imagePath: undefined, url: undefined } : file;
}

export function copy(effect: Copy, filesystem: PodFilesystem, writer: Writer): Applied {
  const { container, directory } = writer;
  const from = filesystem.realPath(
    container,
    container.absolutePath(directory, effect.from),
    effect.recursive && !/\/\.?$/.test(effect.from),
  );
  const source = filesystem.lstat(container, from);
  const mayBeDirectory = effect.recursive === true && certainFile(source)?.directory !== false;
  const to = filesystem.stat(container, container.absolutePath(directory, effect.to));
  const { path: written, settled } = destination(effect, to, mayBeDirectory);
  const path = filesystem.realPath(container, written, effect.replaces);
  const file = copyOf(effect, source, writer);
  // A move within one file system reads nothing.
  const sourceFault =
    effect.replaces && effect.recursive && source.state === 'present' ? undefined : readFault(container, source);
  if (!settled || !isKnown(path)) {
    const unknown = filesystem.invalidate(container, file.linksTo === undefined ? path : '/');
    const mayHitMount = effect.noClobber || container.mounts.some((mount) => isWithin(mount.path, path));
    const fault = sourceFault ?? (mayHitMount ? undefined : readOnlyFault(container, path));
    const named = isKnown(path) ? unknown.put(container, path, { ...invalidated(file), optional: false }) : unknown;
    return { path, fault, filesystem: named };
  }
  const target = filesystem.lstat(container, path);
  const old = target.state === 'present' ? target.file : undefined;
  if (effect.noClobber && target.state !== 'absent') {
    const after = certainFile(target) ? filesystem : filesystem.join(filesystem.put(container, path, file));
    return { path, fault: sourceFault, filesystem: after };
  }
  // A directory is merged into an existing one, and its files may be written to mounts below it.
  if (mayBeDirectory && target.state !== 'absent' && certainFile(target)?.directory !== false) {
    const merged = filesystem.invalidate(container, path);
    return { path, fault: sourceFault, filesystem: old ? merged : merged.put(container, path, file) };
  }
  const inPlace = writeAccess(filesystem, container, target);
  const asNewFile = directoryAccess(filesystem, container, path);
  // If the target is not writable, busybox cp deletes it and creates a new file, as cp -f does.
  const access =
    effect.replaces && !old?.directory
      ? asNewFile
      : inPlace.fault && old && !old.directory
        ? { fault: asNewFile.fault }
        : inPlace;
  const isNew = target.state === 'absent' || effect.replaces;
  // coreutils keeps the mode and the owner of a file that it writes over, and busybox does not.
  const result = isNew ? file : { ...file, mode: joinModes(file.mode, old?.mode ?? UNKNOWN_MODE), owner: undefined };
  const isDirectory = !effect.recursive && certainFile(source)?.directory;
  return {
    path,
    filesystem: filesystem.put(container, path, old?.aliased && !isNew ? old : result),
    fault: sourceFault ?? (isDirectory ? provedFault('directory', from) : access.fault),
    sure: access.sure && isSurelyReadable(container, source) && from !== path,
  };
}

export function link(effect: Link, filesystem: PodFilesystem, writer: Writer): Applied {
  const { container, directory } = writer;
  const to = filesystem.realPath(container, container.absolutePath(directory, effect.to), true);
  const isReplaced = effect.noDereference && !effect.to.endsWith('/');
  const existing = isReplaced ? filesystem.lstat(container, to) : filesystem.stat(container, to);
  const { path: written, settled } = destination(effect, existing, false);
  const path = filesystem.realPath(container, written, true);
  const from = filesystem.realPath(container, container.absolutePath(directory, effect.from), true);
  const source = filesystem.lstat(container, from);
  const original = certainFile(source);
  if (
    !settled ||
    !isKnown(path) ||
    (!effect.symbolic && source.state !== 'absent' && (!original || original.linksTo !== undefined))
  )
    // The link is not fully known, so a later write through it may change any file.
    return { path, filesystem: filesystem.invalidate(container, '/') };
  const access = directoryAccess(filesystem, container, path);
  const target = filesystem.lstat(container, path);
  const fault = !effect.force && certainFile(target) ? provedFault('exists', path) : access.fault;
  const fresh = newFile(false, UNKNOWN_MODE, writer);
  if (!effect.symbolic) {
    const shared: File = { ...invalidated(original ?? fresh), optional: false, aliased: true };
    const linked = filesystem.put(container, from, shared).put(container, path, shared);
    // link(2) fails across mounts, even if both are of the same volume.
    const crosses =
      container.locate(from)?.mount !== container.locate(path)?.mount &&
      !isWithin(from, REPOSITORY) &&
      !isWithin(path, REPOSITORY);
    return {
      path,
      filesystem: linked,
      fault: source.state === 'absent' ? missing(source) : crosses ? provedFault('other-volume', path) : fault,
    };
  }
  const linked = filesystem.put(container, path, { ...fresh, linksTo: effect.from });
  const works =
    access.sure && (target.state === 'absent' || (effect.force && certainFile(target)?.directory === false));
  // Without -f, ln fails after a container restart, but the link from the first run is still there.
  return { path, filesystem: linked, fault, sure: works && effect.force, onFailure: works ? linked : undefined };
}
