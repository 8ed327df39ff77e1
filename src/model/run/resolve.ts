import type { Scope } from '../../shell/scope.ts';
import { isKnown, UNKNOWN } from '../../text/unknown.ts';
import { baseName, DEFAULT_PATH, isWithin, REPOSITORY, resolvePath } from '../paths.ts';
import type { Container } from '../pod/container.ts';
import type { Disk } from '../pod/disk.ts';
import type { FileLookup, FoundFile, MissingFile } from '../pod/file.ts';

export type Resolution =
  | { state: 'builtin' | 'unknown' }
  | { state: 'found'; found: FoundFile }
  /** It is there, but may not be executed. */
  | { state: 'blocked'; found: FoundFile; proven: boolean }
  /** `at` is the path that was named, or a mount that should have brought the program. */
  | { state: 'missing'; at: MissingFile | undefined; proven: boolean }
  /** A relative path, so a file of the Git repository. `touched` when a command may have changed it. */
  | { state: 'repository'; touched: boolean };

const UNRESOLVED: Resolution = { state: 'unknown' };
const USUAL_DIRECTORIES = DEFAULT_PATH.split(':');

function fromFile(lookup: FileLookup): Resolution {
  if (lookup.state === 'unknown') return UNRESOLVED;
  if (lookup.state === 'absent') return { state: 'missing', at: lookup, proven: lookup.proven };
  return lookup.file.executable === false
    ? { state: 'blocked', found: lookup, proven: true }
    : { state: 'found', found: lookup };
}

/** Whether a program of this name could be somewhere in the container, whatever PATH is. */
function couldBeMounted(name: string, container: Container, disk: Disk): boolean {
  return container.mounts.some(({ name: volume, path, subPath, volume: declared }) => {
    if (baseName(path) === name && subPath) return disk.find(container, path).state !== 'absent';
    if (declared?.type === 'keys')
      return (
        (declared.mode & 0o111) !== 0 || declared.projections.some(({ items }) => items?.some((item) => item.mode))
      );
    if (
      subPath &&
      disk.find(container, path).state === 'present' &&
      disk.find(container, `${path}/${name}`).state === 'absent'
    )
      return false;
    return (
      declared?.type !== 'emptyDir' ||
      disk.holdsMore(volume) ||
      [...disk.volumeFiles()].some((file) => file.volume === volume && baseName(file.path) === name)
    );
  });
}

/** In most images /bin is a link to /usr/bin, so a mount in either is in both. */
function mountedTwin(path: string, container: Container): string | undefined {
  const twin = /^\/s?bin\//.test(path) ? `/usr${path}` : /^\/usr(\/s?bin\/.*)/.exec(path)?.[1];
  return twin && container.locate(twin) ? twin : undefined;
}

/** The directories to search, and whether PATH may have others. */
export function searchPath(scope: Scope): { directories: readonly string[]; open: boolean } {
  const path = scope.get('PATH') ?? UNKNOWN;
  if (path === DEFAULT_PATH || path === UNKNOWN) return { directories: USUAL_DIRECTORIES, open: path === UNKNOWN };
  const listed = path.split(':');
  // Kubernetes expands neither $PATH nor an unset $(PATH), so such an entry is a relative directory that is not there.
  const directories = listed
    .filter((directory) => directory.startsWith('/') && isKnown(directory))
    .map((directory) => resolvePath('', directory));
  const open = listed.some((directory) => !isKnown(directory) || !/^[/$]/.test(directory));
  return { directories: isKnown(path) ? directories : [...directories, ...USUAL_DIRECTORIES], open };
}

function search(name: string, scope: Scope, container: Container, disk: Disk): Resolution {
  const { directories, open } = searchPath(scope);
  container.pod.budget.spend(directories.length * 2);
  let blocked: FoundFile | undefined;
  let emptyMount: MissingFile | undefined;
  let proven = true;
  let unseen = false;
  for (const directory of directories) {
    const lookup = disk.find(container, `${directory}/${name}`);
    if (lookup.state === 'present') {
      if (lookup.file.executable !== false) return { state: 'found', found: lookup };
      if (!lookup.file.directory || lookup.mount?.path === lookup.path) blocked ??= lookup;
    } else if (lookup.state === 'absent') {
      if (lookup.mount?.path === lookup.path || lookup.danglesTo) emptyMount ??= lookup;
      proven &&= lookup.proven;
    } else if (lookup.mount) return UNRESOLVED;
    else unseen = true;
  }
  const twin =
    blocked || emptyMount
      ? undefined
      : directories.map((each) => mountedTwin(`${each}/${name}`, container)).find(Boolean);
  const atTwin = twin ? fromFile(disk.find(container, twin)) : undefined;
  if (atTwin && atTwin.state !== 'missing') return atTwin;
  if (open && !blocked && !emptyMount) {
    if (scope.opaque || scope.binds('PATH') || couldBeMounted(name, container, disk)) return UNRESOLVED;
  } else if (open) proven = false;
  if (blocked) return { state: 'blocked', found: blocked, proven: proven && !unseen };
  return unseen && !emptyMount ? UNRESOLVED : { state: 'missing', at: emptyMount, proven: proven && !unseen };
}

/** Finds a program as exec and the shells do. */
export function resolveProgram(name: string, scope: Scope, container: Container, disk: Disk): Resolution {
  if (!isKnown(name)) return UNRESOLVED;
  if (!name.includes('/')) return search(name, scope, container, disk);
  const path = resolvePath(scope.directory, name);
  if (isKnown(path) && isWithin(path, REPOSITORY))
    return { state: 'repository', touched: disk.wasTouched(container, path) };
  const lookup = disk.find(container, path);
  return lookup.state === 'absent' && mountedTwin(path, container) ? UNRESOLVED : fromFile(lookup);
}
