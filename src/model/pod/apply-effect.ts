import { Evidence } from '../../text/evidence.ts';
import { isKnown, REPOSITORY } from '../../text/unknown.ts';
import { canonical, isWithin, parentOf } from '../paths.ts';
import { changeMode, changeOwner } from './attributes.ts';
import type { Effect } from './effect.ts';
import { certainFile, type File, UNKNOWN_MODE } from './file.ts';
import type { PodFilesystem } from './filesystem.ts';
import { changedMode, joinModes } from './mode.ts';
import { copy, link } from './transfer.ts';
import {
  type Applied,
  directoryAccess,
  newFile,
  missing,
  provedFault,
  readOnlyFault,
  writeAccess,
  type Writer,
} from './writing.ts';

type EffectOf<Op extends Effect['op']> = Effect & { op: Op };

const MAX_NEW_DIRECTORIES = 32;

function create(
  { op, url }: EffectOf<'create' | 'touch'>,
  path: string,
  filesystem: PodFilesystem,
  writer: Writer,
): Applied {
  const { container } = writer;
  const target = filesystem.lstat(container, path);
  const old = target.state === 'present' ? target.file : undefined;
  const fresh: File = { ...newFile(false, { bits: 0o666, exact: true }, writer), url };
  const access = writeAccess(filesystem, container, target);
  if (op === 'touch' && target.state !== 'absent') {
    const after = certainFile(target) ? filesystem : filesystem.join(filesystem.put(container, path, fresh));
    return { path, filesystem: after, fault: readOnlyFault(container, path), sure: access.sure };
  }
  if (old?.aliased || certainFile(target)?.directory) return { path, filesystem, ...access };
  // Writing over a file keeps its mode and its owner.
  const { mode = UNKNOWN_MODE, owner } = old ?? {};
  const kept = certainFile(target)
    ? { mode, owner }
    : { mode: joinModes(mode, fresh.mode), owner: owner === fresh.owner ? owner : undefined };
  return {
    path,
    filesystem: filesystem.put(
      container,
      path,
      target.state === 'absent' ? fresh : { ...fresh, ...kept, isScript: url ? undefined : old?.isScript },
    ),
    ...access,
  };
}

function makeDirectory(
  effect: EffectOf<'mkdir'>,
  path: string,
  filesystem: PodFilesystem,
  writer: Writer,
  depth: number = 0,
): Applied {
  const { container } = writer;
  const target = filesystem.lstat(container, path);
  const old = certainFile(target);
  if (old)
    return effect.parents && old.directory
      ? { path, filesystem, sure: true }
      : { path, filesystem, fault: provedFault('exists', path) };
  if (depth > MAX_NEW_DIRECTORIES) return { path, filesystem: filesystem.invalidate(container, path) };
  const directory = newFile(true, { bits: 0o777, exact: true }, writer);
  if (effect.mode !== undefined)
    directory.mode = /^\d+$/.test(effect.mode) ? changedMode(UNKNOWN_MODE, effect.mode, 0) : UNKNOWN_MODE;
  if (target.state !== 'absent') {
    // The directory may already exist, with any mode and any files.
    const open = target.state === 'unknown' || target.file.isUncertain || target.file.open;
    const after = filesystem.update(container, path, { directory: true, mode: UNKNOWN_MODE, open });
    return { path, filesystem: after, sure: effect.parents && isWithin(path, REPOSITORY) };
  }
  const above = effect.parents
    ? makeDirectory({ ...effect, mode: undefined }, parentOf(path), filesystem, writer, depth + 1)
    : undefined;
  const access = directoryAccess(above?.filesystem ?? filesystem, container, path);
  const fault = above?.fault ?? access.fault;
  const after = (above?.filesystem ?? filesystem).put(
    container,
    path,
    target.evidence.proved ? directory : { ...directory, open: true },
  );
  const works = access.sure && above?.sure !== false;
  return {
    path,
    filesystem: after,
    fault: fault && { ...fault, evidence: fault.evidence.and(target.evidence) },
    // Without -p, mkdir fails after a container restart, but the directory from the first run is still there.
    sure: works && effect.parents,
    onFailure: works ? after : undefined,
  };
}

function mayBeGone(file: File): File {
  return file.optional ? file : { ...file, optional: true };
}

function remove(
  { recursive, force, perhaps }: EffectOf<'remove'>,
  path: string,
  filesystem: PodFilesystem,
  { container }: Writer,
): Applied {
  const target = filesystem.lstat(container, path);
  if (target.state === 'absent') return { path, filesystem, sure: force, fault: force ? undefined : missing(target) };
  const file = certainFile(target);
  if (perhaps) return { path, filesystem: file ? filesystem.update(container, path, mayBeGone(file)) : filesystem };
  if (file?.directory && !recursive) return { path, filesystem, fault: provedFault('directory', path) };
  const access = directoryAccess(filesystem, container, path);
  const fault = file && (!force || file.writer || !file.imageOf) ? access.fault : undefined;
  // A mount point cannot be removed, and neither can its parent directories.
  if (path === '/' || container.mounts.some((mount) => isWithin(mount.path, canonical(path))))
    return { path, filesystem: filesystem.alter(container, path, mayBeGone) };
  const isOwn = target.state === 'present' && target.file.writer?.container === container && !target.file.isUncertain;
  const sure = access.sure && isOwn && (force || file !== undefined) && (recursive || !target.file.directory);
  return { path, filesystem: filesystem.put(container, path, 'absent'), fault, sure };
}

/** Applies one file operation to the pod's files. */
export function applyEffect(effect: Effect, filesystem: PodFilesystem, writer: Writer): Applied {
  const { container, directory } = writer;
  if (effect.op === 'copy') return copy(effect, filesystem, writer);
  if (effect.op === 'link') return link(effect, filesystem, writer);
  const keepsLink = effect.op === 'remove' && !/\/\.?$/.test(effect.path);
  const path = filesystem.realPath(container, container.absolutePath(directory, effect.path), keepsLink);
  const unknown = (): Applied => ({ path, filesystem: filesystem.invalidate(container, path) });
  switch (effect.op) {
    case 'chown':
      return changeOwner(effect.owner, path, filesystem, writer);
    case 'chmod':
      return changeMode(effect, path, filesystem, writer);
    case 'remove':
      return isKnown(path)
        ? remove(effect, path, filesystem, writer)
        : { path, filesystem: filesystem.alter(container, path, mayBeGone) };
    case 'mkdir':
      return isKnown(path) ? makeDirectory(effect, path, filesystem, writer) : unknown();
    case 'temporary':
      return { ...unknown(), sure: directoryAccess(filesystem, container, `${path}/tmp.XXXXXX`).sure };
    case 'fill': {
      const fault = effect.perhaps ? undefined : readOnlyFault(container, path);
      const writesThere = Evidence.assumed(`it writes to ${path} itself, and not only to a mount below it`);
      const after = unknown().filesystem.invalidateLink(container, container.absolutePath(directory, effect.path));
      // The paths are unknown either way, so a failure leaves the same files as a success.
      return {
        path,
        filesystem: after,
        onFailure: after,
        fault: fault && { ...fault, evidence: fault.evidence.and(writesThere) },
      };
    }
    default:
      return isKnown(path) ? create(effect, path, filesystem, writer) : unknown();
  }
}
