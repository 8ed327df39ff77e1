import type { Scope } from '../../shell/scope.ts';
import { Evidence, PROVED } from '../../text/evidence.ts';
import { resolvePath } from '../../text/path.ts';
import { isKnown, REPOSITORY, UNKNOWN } from '../../text/unknown.ts';
import { baseName, DEFAULT_PATH, isWithin, usrMergeAlias } from '../paths.ts';
import type { Container } from '../pod/container.ts';
import type { FileLookup, FoundFile, MissingFile } from '../pod/file.ts';
import type { PodFilesystem } from '../pod/filesystem.ts';
import { may, refusal } from '../pod/permissions.ts';
import type { Mount } from '../pod/volume.ts';

/** The result of looking up a command's program. */
export type Resolution =
  | { state: 'builtin' }
  /** `mount` is a mount that may provide the program. */
  | { state: 'unknown'; mount?: Mount | undefined }
  | { state: 'found'; found: FoundFile }
  /** The file exists but is not executable, or is in a directory (`closed`) that the user cannot enter. */
  | { state: 'blocked'; found: FoundFile; closed?: FoundFile | undefined; evidence: Evidence }
  /** `at` is the path in the command, or a mount that should have provided the program. */
  | { state: 'missing'; at: MissingFile | undefined; evidence: Evidence }
  /** A relative path, so a file of the Git repository. `touched` when a command may have changed it. */
  | { state: 'repository'; touched: boolean };

const UNRESOLVED: Resolution = { state: 'unknown' };
const USUAL_DIRECTORIES = DEFAULT_PATH.split(':');

function fromFile(lookup: FileLookup, container: Container, filesystem: PodFilesystem): Resolution {
  if (lookup.state === 'unknown') return { state: 'unknown', mount: lookup.mount };
  if (lookup.state === 'absent') return { state: 'missing', at: lookup, evidence: lookup.evidence };
  const hasKnownParents = lookup.file.writer ?? container.image.listing;
  const closed = hasKnownParents && filesystem.closedDirectory(container, lookup);
  const evidence = lookup.file.directory ? PROVED : refusal(container, 'execute', (closed ?? lookup).file);
  return evidence ? { state: 'blocked', found: lookup, closed, evidence } : { state: 'found', found: lookup };
}

/** Whether a program of this name could be somewhere in the container, whatever PATH is. */
function couldBeMounted(name: string, container: Container, filesystem: PodFilesystem): boolean {
  return container.mounts.some(({ name: volume, path, subPath, volume: declared }) => {
    if (baseName(path) === name && subPath) return filesystem.find(container, path).state !== 'absent';
    if (declared?.type === 'keys')
      return (
        (declared.mode & 0o111) !== 0 ||
        Number.isNaN(declared.mode) ||
        declared.projections.some(({ items }) => items?.some((item) => item.mode !== undefined))
      );
    if (
      subPath &&
      filesystem.find(container, path).state === 'present' &&
      filesystem.find(container, `${path}/${name}`).state === 'absent'
    )
      return false;
    return (
      declared?.type !== 'emptyDir' ||
      filesystem.holdsMore(volume) ||
      [...filesystem.volumeFiles()].some((file) => file.volume === volume && baseName(file.path) === name)
    );
  });
}

function mountedTwin(path: string, container: Container): string | undefined {
  const twin = usrMergeAlias(path);
  return twin && container.locate(twin) ? twin : undefined;
}

/** The directories to search. `open` is true when PATH may have others that are unknown. */
export function searchPath(scope: Scope, container?: Container): { directories: readonly string[]; open: boolean } {
  const path = scope.get('PATH') ?? UNKNOWN;
  if (path === DEFAULT_PATH || path === UNKNOWN) return { directories: USUAL_DIRECTORIES, open: path === UNKNOWN };
  const listed = path.split(':');
  // Kubernetes does not expand $PATH or an unset $(PATH). Such an entry is a relative directory that does not exist.
  const directories = listed
    .filter((directory) => directory.startsWith('/') && isKnown(directory))
    .map((directory) => container?.absolutePath('', directory) ?? resolvePath('', directory));
  const open = listed.some((directory) => !isKnown(directory) || !/^[/$]/.test(directory));
  return { directories: isKnown(path) ? directories : [...directories, ...USUAL_DIRECTORIES], open };
}

/** Whether a later directory on PATH may win, because this file may be absent or not executable. */
function mayBeSkipped({ file }: FoundFile, later: () => FileLookup[], container: Container): boolean {
  if (!file.optional && may(container, 'execute', file)) return false;
  // A download is expected to succeed, but a script may be installed only under some condition.
  return later().some(({ state }) => state === 'present' || (state === 'unknown' && file.content));
}

function search(name: string, scope: Scope, container: Container, filesystem: PodFilesystem): Resolution {
  const { directories, open } = searchPath(scope, container);
  const lookUp = (directory: string): FileLookup => {
    container.pod.budget.spend('item');
    return filesystem.find(container, `${directory}/${name}`);
  };
  let blocked: Resolution | undefined;
  let emptyMount: MissingFile | undefined;
  let evidence = PROVED;
  let hasUnknownDirectory = false;
  for (const [index, directory] of directories.entries()) {
    const lookup = lookUp(directory);
    const resolution = fromFile(lookup, container, filesystem);
    if (resolution.state === 'found') {
      // An earlier, unknown directory may have a program of this name. A file in a mount is taken to be the intended
      // one.
      const isShadowed = hasUnknownDirectory && resolution.found.file.content !== undefined && !lookup.mount;
      return isShadowed || mayBeSkipped(resolution.found, () => directories.slice(index + 1).map(lookUp), container)
        ? { state: 'unknown', mount: lookup.mount }
        : resolution;
    }
    if ('evidence' in resolution) evidence = evidence.and(resolution.evidence);
    if (lookup.state === 'present') {
      if (!lookup.file.directory || lookup.mount?.path === lookup.path) blocked ??= resolution;
    } else if (lookup.state === 'absent') {
      if (lookup.mount?.path === lookup.path || lookup.danglesTo) emptyMount ??= lookup;
    } else if (lookup.mount) return resolution;
    else hasUnknownDirectory = true;
  }
  const twin =
    blocked || emptyMount
      ? undefined
      : directories.map((each) => mountedTwin(`${each}/${name}`, container)).find(Boolean);
  const atTwin = twin ? fromFile(filesystem.find(container, twin), container, filesystem) : undefined;
  if (atTwin && atTwin.state !== 'missing')
    return atTwin.state === 'blocked' && hasUnknownDirectory ? UNRESOLVED : atTwin;
  if (!blocked && !emptyMount) {
    const setsPath = scope.binds('PATH') || container.env.get('PATH').state === 'present';
    const mayBeElsewhere = (): boolean =>
      setsPath || couldBeMounted(name, container, filesystem) || container.image.listing?.mayHaveProgram(name) === true;
    if (hasUnknownDirectory || (open && mayBeElsewhere())) return UNRESOLVED;
  } else if (open || hasUnknownDirectory) evidence = evidence.and(Evidence.assumed(`no other ${name} is on PATH`));
  return blocked?.state === 'blocked' ? { ...blocked, evidence } : { state: 'missing', at: emptyMount, evidence };
}

/** Finds a program as exec and the shells do. */
export function resolveProgram(
  name: string,
  scope: Scope,
  container: Container,
  filesystem: PodFilesystem,
): Resolution {
  if (!isKnown(name)) return UNRESOLVED;
  if (!name.includes('/')) return search(name, scope, container, filesystem);
  const path = container.absolutePath(scope.directory, name);
  const lookup = filesystem.find(container, path);
  if (isKnown(path) && isWithin(path, REPOSITORY) && (lookup.state !== 'present' || lookup.file.isUncertain))
    return { state: 'repository', touched: filesystem.wasTouched(container, path) };
  return lookup.state === 'absent' && mountedTwin(path, container)
    ? UNRESOLVED
    : fromFile(lookup, container, filesystem);
}

/** Finds a script on PATH, as `.` and bash do. It need not be executable. */
export function findOnPath(name: string, scope: Scope, container: Container, filesystem: PodFilesystem): FileLookup {
  const { directories, open } = searchPath(scope, container);
  const unknown: FileLookup = { state: 'unknown', path: name };
  let evidence = PROVED;
  for (const directory of open ? [] : directories) {
    const lookup = filesystem.find(container, `${directory}/${name}`);
    if (lookup.state !== 'absent') return lookup.state === 'present' && !lookup.file.optional ? lookup : unknown;
    evidence = evidence.and(lookup.evidence);
  }
  return open ? unknown : { state: 'absent', path: name, evidence };
}
