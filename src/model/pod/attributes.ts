// Models chmod and chown.

import { assumedUnless, type Evidence } from '../../text/evidence.ts';
import { isKnown, REPOSITORY } from '../../text/unknown.ts';
import { isWithin } from '../paths.ts';
import type { Container } from './container.ts';
import type { Effect } from './effect.ts';
import { certainFile, type File, type FileLookup, invalidated, UNKNOWN_MODE } from './file.ts';
import { knownPart, type PodFilesystem } from './filesystem.ts';
import { changedMode, joinModes } from './mode.ts';
import { owns } from './permissions.ts';
import { type Applied, type FileFault, missing, readOnlyFault, type Writer } from './writing.ts';

type Chmod = Extract<Effect, { op: 'chmod' }>;

/** A fault if another user owns the file and the container lacks CAP_FOWNER. */
function notOwnFault(container: Container, target: FileLookup): FileFault | undefined {
  const file = certainFile(target);
  // The kubelet makes an emptyDir as root.
  const isVolume =
    target.mount?.volume?.type === 'emptyDir' && !target.mount.subPath && target.mount.path === target.path;
  const ownedByOther = isVolume
    ? !container.podContainers.some(({ user }) => !user)
    : file && owns(container, file) === false;
  if (!file || !ownedByOther || container.hasCapability('FOWNER') !== false) return undefined;
  const evidence = noAssignedUser(container).and(file.writer?.container.userEvidence ?? container.userEvidence);
  return { cause: 'not-own', path: target.path, evidence };
}

function noAssignedUser({ declaredUser, name }: Container): Evidence {
  return assumedUnless(declaredUser !== undefined, `the platform assigns no user to "${name}"`);
}

/** For a recursive chmod or an unknown path: any file below the path may get the mode, and none is created. */
function changeModes(
  { mode }: Chmod,
  path: string,
  filesystem: PodFilesystem,
  { container, umask }: Writer,
): PodFilesystem {
  const changed = filesystem.alter(container, path, (file) => {
    const joined = joinModes(file.mode, changedMode(file.mode, mode, umask, file.directory || file.isUncertain));
    return joined === file.mode ? file : { ...file, mode: joined };
  });
  const reachesRepository = isWithin(REPOSITORY, knownPart(path)) || isWithin(path, REPOSITORY);
  return reachesRepository ? changed.invalidate(container, REPOSITORY) : changed;
}

export function changeMode(effect: Chmod, path: string, filesystem: PodFilesystem, writer: Writer): Applied {
  const { container, ref, umask } = writer;
  const target = filesystem.lstat(container, path);
  if (target.state === 'absent') return { path, filesystem, fault: missing(target) };
  // A successful chmod proves that the file exists, even if an unknown command created it.
  const old = target.state === 'present' ? target.file : invalidated({ directory: false, mode: UNKNOWN_MODE });
  const fault = readOnlyFault(container, path) ?? notOwnFault(container, target);
  if (!isKnown(path) || (effect.recursive && (old.directory || old.isUncertain)))
    return { path, filesystem: changeModes(effect, path, filesystem, writer), fault };
  if (old.aliased || (old.directory && !old.writer && !old.imageOf)) return { path, filesystem, fault };
  const mode = changedMode(old.mode, effect.mode, umask, old.directory || old.isUncertain);
  const file: File = { ...old, mode, writer: old.writer ?? { container, ref } };
  const works = (container.hasCapability('FOWNER') || owns(container, old)) && mode !== UNKNOWN_MODE;
  return {
    path,
    filesystem: filesystem.update(container, path, { ...file, optional: false }),
    fault,
    sure: works && certainFile(target) !== undefined,
    // A chmod that is permitted fails only if the file does not exist.
    onFailure: works && target.state === 'present' ? filesystem.update(container, path, file) : undefined,
  };
}

export function changeOwner(
  owner: number | undefined,
  path: string,
  filesystem: PodFilesystem,
  { container }: Writer,
): Applied {
  const target = filesystem.lstat(container, path);
  if (target.state === 'absent') return { path, filesystem, fault: missing(target) };
  const after = filesystem.alter(container, path, (file) =>
    file.owner === undefined ? file : { ...file, owner: undefined },
  );
  const givesAway = owner !== undefined && owner !== container.user && certainFile(target)?.owner === container.user;
  if (!givesAway || container.hasCapability('CHOWN') !== false) return { path, filesystem: after };
  return { path, filesystem: after, fault: { cause: 'other-owner', path, evidence: noAssignedUser(container) } };
}
