import { PROVED } from '../../text/evidence.ts';
import { resolvePath } from '../../text/path.ts';
import { isKnown, REPOSITORY, UNKNOWN } from '../../text/unknown.ts';
import { APP_DIRECTORY, baseName, canonical, isWithin, parentOf, parentsOf, usrMergeAlias } from '../paths.ts';
import type { Container } from './container.ts';
import { certainFile, DIRECTORY, type File, type FileLookup, type FoundFile, PLACEHOLDER } from './file.ts';
import { FileTree, type Node } from './file-tree.ts';
import { alwaysExists, imageFile, throughImageLink } from './image-file.ts';
import { may } from './permissions.ts';
import { projectedFile } from './projected-file.ts';

const MAX_LINKS = 16;
const MAX_MOUNT_POINT_LENGTH = 256;
/** The kernel's links to a process's root, working directory and open files. They may point anywhere. */
const PROCESS_LINK = /^(?:\/proc\/[^/]+\/(?:root|cwd)\b|\/(?:dev|proc\/[^/]+)\/fd\/(?![012]$))/;

/** The directories that a path starts with, up to its first unknown part. */
export function knownPart(path: string): string {
  return isKnown(path) ? path : parentOf(path.slice(0, path.indexOf(UNKNOWN)));
}

function keyOf(container: Container, path: string, location = container.locate(path)): string {
  if (!location) return `@${container.name}${path === '/' ? '' : canonical(path)}`;
  return location.mount.name + (isKnown(location.inVolume) ? location.inVolume : '');
}

function isReadOnly(container: Container, path: string): boolean {
  const mount = container.locate(path)?.mount;
  return mount !== undefined && (mount.readOnly || mount.volume?.readOnly === true);
}

/**
 * The files of one pod at one moment: the contents of its volumes and images, with the changes that commands have made.
 * Immutable.
 */
export class PodFilesystem {
  constructor(private readonly tree: FileTree = FileTree.UNTOUCHED) {}

  get size(): number {
    return this.tree.slots.size;
  }

  join(other: this): this {
    return this.with(this.tree.join(other.tree)) as this;
  }

  /** Looks up a path and follows symlinks, like stat(2). */
  stat(container: Container, path: string): FileLookup {
    const real = this.realPath(container, path);
    if (real === path) return this.lstat(container, path);
    const mount = container.locate(path)?.mount;
    const target = this.lstat(container, real);
    // In most images /bin is a symlink, and a name that is missing from it is no dangling link.
    const isLink = !container.image.listing || this.realPath(container, path, true) !== real;
    return target.state === 'absent' && isLink
      ? { ...target, path, mount, danglesTo: real }
      : { ...target, path, mount };
  }

  /** Like `stat`, but the empty directory that the kubelet creates for a missing subPath counts as absent. */
  find(container: Container, path: string): FileLookup {
    const found = this.stat(container, path);
    if (found.state !== 'present' || !found.file.placeholder || found.file.open) return found;
    const untouched = this.initialFile(container, path);
    return untouched.state === 'absent' && this.tree.isEmptyBelow(keyOf(container, path)) ? untouched : found;
  }

  /** Looks up a path without following symlinks. Its parent directories must already be resolved. */
  lstat(container: Container, path: string): FileLookup {
    if (!isKnown(path) || container.hasUnknownMountPaths) return { state: 'unknown', path };
    container.pod.budget.spend('comparedPath', this.size);
    const location = container.locate(path);
    const mount = location?.mount;
    if (location && !isKnown(location.inVolume)) return { state: 'unknown', path, mount };
    const isMountPoint = mount?.path === canonical(path);
    const node = mount?.volume?.type === 'keys' ? undefined : this.tree.get(keyOf(container, path, location));
    if (typeof node === 'object') {
      // If a subPath is a symlink, the kubelet mounts its target.
      const isFollowed = isMountPoint && node.linksTo !== undefined;
      return isFollowed ? { state: 'unknown', path, mount } : { state: 'present', path, mount, file: node };
    }
    if (alwaysExists(container, path) || (location?.inVolume === '' && !mount?.volume?.mayBeFile))
      return { state: 'present', path, mount, file: DIRECTORY };
    // An image file that the container cannot write to is still unchanged.
    if (node === 'unknown' && (mount || container.canWrite(path) !== false)) return { state: 'unknown', path, mount };
    const found =
      node === 'absent' ? { state: node, path, mount, evidence: PROVED } : this.initialFile(container, path);
    return isMountPoint && found.state === 'absent' ? { state: 'present', path, mount, file: PLACEHOLDER } : found;
  }

  /** Resolves the symlinks in a path. With `keepsLast`, the last component is not resolved. */
  realPath(container: Container, path: string, keepsLast: boolean = false): string {
    if (PROCESS_LINK.test(path)) return UNKNOWN;
    if (!this.tree.hasLinks && !container.image.listing) return path;
    if (keepsLast) return resolvePath(this.realPath(container, parentOf(path)), `./${baseName(path)}`);
    let real = path;
    for (let count = 0; count < MAX_LINKS; count++) {
      const followed = this.followImageLink(container, real) ?? this.followFirstLink(container, real);
      if (followed === undefined) return real;
      real = followed;
    }
    return UNKNOWN;
  }

  /** For a file whose parents have known modes: the first parent directory that the container is not allowed to enter. */
  closedDirectory(container: Container, { path, mount }: FoundFile): FoundFile | undefined {
    const real = this.realPath(container, path);
    // The volume's directories above the mount point are not traversed, so their modes do not matter.
    const isInImage = container.image.listing !== undefined && isKnown(real) && !container.locate(real);
    const inside = parentsOf(real).filter(
      (parent) => isInImage || (real === path && isWithin(parent, mount?.path ?? '/')),
    );
    return inside
      .map((parent) => this.lstat(container, parent))
      .findLast(
        (found): found is FoundFile =>
          found.state === 'present' && found.file.directory && may(container, 'execute', found.file) === false,
      );
  }

  /** Looks up a path in an emptyDir by the volume's name, independent of any container's mounts. */
  inVolume(volume: string, path: string): Node {
    return isKnown(path) ? (this.tree.get(volume + path) ?? 'absent') : 'unknown';
  }

  /** The files after the kubelet has created a missing path in an emptyDir, with its parent directories. */
  withMountPoint(volume: string, path: string, node: Node): PodFilesystem {
    if (path.length > MAX_MOUNT_POINT_LENGTH) return new PodFilesystem(this.tree.invalidate(volume));
    if (path === '/' || this.inVolume(volume, path) !== 'absent') return this;
    const { tree } = this.withMountPoint(volume, parentOf(path), PLACEHOLDER);
    return new PodFilesystem(tree.set(volume + path, { node, wasAbsent: true }));
  }

  /** The files that commands may have left in volumes. */
  *volumeFiles(): Generator<{ volume: string; path: string; file: File }> {
    for (const [key, { node }] of this.tree.slots) {
      const slash = key.indexOf('/');
      if (typeof node === 'object' && !node.directory && slash > 0 && !key.startsWith('@'))
        yield { volume: key.slice(0, slash), path: key.slice(slash), file: node };
    }
  }

  /** Whether a volume may hold files that `volumeFiles` does not list. */
  holdsMore(volume: string): boolean {
    return [...this.tree.slots].some(
      ([key, { node }]) =>
        isWithin(key, volume) && (typeof node === 'object' ? node.open || node.isUncertain : node === 'unknown'),
    );
  }

  /** Whether a command may have written to a path. */
  wasTouched(container: Container, path: string): boolean {
    return this.tree.get(keyOf(container, path)) !== undefined;
  }

  /** Replaces all that is at and below a path. */
  put(container: Container, path: string, node: Node): PodFilesystem {
    return this.change(container, path, node, false);
  }

  /** Changes what is known of a file or directory, and leaves what is below it. */
  update(container: Container, path: string, file: File): PodFilesystem {
    return this.change(container, path, file, true);
  }

  /** Changes each known file that the container can write at or below a path. Creates none. */
  alter(container: Container, path: string, change: (file: File) => File): PodFilesystem {
    // A symlink below the path may point to any other file.
    const keys = this.tree.hasLinks ? this.keysBelow(container, '/') : this.keysBelow(container, knownPart(path));
    const alterFile = (node: Node): Node => (typeof node === 'object' ? change(node) : node);
    // The files of a read image have exact modes and owners, and are not in the tree.
    const inImage = container.image.listing ? keys.filter((key) => key.startsWith('@')) : [];
    const altered = keys.reduce((tree, key) => tree.map(key, alterFile), this.tree);
    return this.with(inImage.reduce((tree, key) => tree.invalidate(key), altered));
  }

  /** Marks as unknown everything that the container can write at or below the path. */
  invalidate(container: Container, path: string): PodFilesystem {
    let known = knownPart(this.realPath(container, knownPart(path)));
    // Missing parent directories may be created too.
    while (this.lstat(container, parentOf(known)).state === 'absent') known = parentOf(known);
    const directory = certainFile(this.lstat(container, known));
    const keys = this.keysBelow(container, known);
    if (known !== '/' && this.hasEscapingLink(keys, known)) return this.invalidate(container, '/');
    const result = this.with(keys.reduce((sum, key) => sum.invalidate(key), this.tree));
    // A directory is still a directory after files are written into it.
    const isMade = directory?.directory && directory !== DIRECTORY;
    return isMade ? result.update(container, known, { ...directory, open: true }) : result;
  }

  /** Marks a symlink as unknown, because gzip and sed -i replace the link instead of writing to its target. */
  invalidateLink(container: Container, path: string): PodFilesystem {
    const own = this.realPath(container, path, true);
    const isLink = own !== this.realPath(container, path) && !certainFile(this.stat(container, path))?.directory;
    return isLink && isKnown(own) ? this.with(this.tree.invalidate(keyOf(container, own))) : this;
  }

  /** Whether a symlink below these keys may point outside the directory. */
  private hasEscapingLink(keys: readonly string[], directory: string): boolean {
    if (!this.tree.hasLinks) return false;
    return [...this.tree.slots].some(([key, { node }]) => {
      const target = typeof node === 'object' ? node.linksTo : undefined;
      if (target === undefined || !keys.some((above) => isWithin(key, above))) return false;
      return !isKnown(target) || target.includes('..') || (target.startsWith('/') && !isWithin(target, directory));
    });
  }

  private change(container: Container, path: string, node: Node, keepsBelow: boolean): PodFilesystem {
    if (isReadOnly(container, path)) return this;
    if (!isKnown(container.locate(path)?.inVolume ?? '') || container.hasUnknownMountPaths)
      return this.with(this.keysBelow(container, path).reduce((tree, key) => tree.invalidate(key), this.tree));
    container.pod.budget.spend('item');
    container.pod.budget.spend('scannedEntry', this.size);
    const key = keyOf(container, path);
    const untouched = this.initialFile(container, path);
    const wasAbsent = untouched.state === 'absent' && untouched.evidence.proved;
    const tree = (keepsBelow ? this.tree : this.tree.map(key, () => undefined)).set(key, { node, wasAbsent });
    // A path such as ../shop/x may lead back into the application directory.
    const twin = isWithin(path, REPOSITORY) && !isWithin(path, APP_DIRECTORY) ? APP_DIRECTORY : usrMergeAlias(path);
    return new PodFilesystem(twin && !container.locate(twin) ? tree.invalidate(keyOf(container, twin)) : tree);
  }

  /** The keys of a path and of the mounts below it, as far as the container can write to them. */
  private keysBelow(container: Container, path: string): string[] {
    const root = container.hasUnknownMountPaths ? '/' : canonical(path);
    const mounts = container.mounts.filter((mount) => container.hasUnknownMountPaths || isWithin(mount.path, root));
    container.pod.budget.spend('scannedEntry', (1 + mounts.length) * (1 + this.size));
    const writable = mounts.filter(({ readOnly, volume, subPath, path: mountPath }) => {
      if (readOnly || volume?.readOnly) return false;
      if (!subPath && !volume?.mayBeFile) return true;
      const file = certainFile(this.lstat(container, mountPath));
      // A file that is itself a mount point cannot be replaced. It changes only if it is writable.
      return file?.directory !== false || file.owner === container.user || may(container, 'write', file) !== false;
    });
    const own =
      isReadOnly(container, root) || mounts.some((mount) => mount.path === root) ? [] : [keyOf(container, root)];
    return [...own, ...writable.map(({ name, subPath }) => name + (isKnown(subPath) ? subPath : ''))];
  }

  /** What the volume or the image starts with. */
  private initialFile(container: Container, path: string): FileLookup {
    // The plugin server creates its socket and its work directory. Argo CD v3.5.1, common/common.go.
    if (/\/_cmp_server(?:\/|$)|\.sock$/.test(path)) return { state: 'unknown', path };
    const location = container.locate(path);
    if (!location) return imageFile(container, path);
    const { mount } = location;
    if (mount.volume?.type === 'keys') return projectedFile(container, path, location, mount.volume);
    return mount.volume?.type === 'emptyDir'
      ? { state: 'absent', path, mount, evidence: PROVED }
      : { state: 'unknown', path, mount };
  }

  private followImageLink(container: Container, path: string): string | undefined {
    return throughImageLink(container, path, (link) => {
      const node = this.tree.get(keyOf(container, link));
      return node === undefined || (node === 'unknown' && container.canWrite(link) === false);
    });
  }

  private followFirstLink(container: Container, path: string): string | undefined {
    const { linkNames } = this.tree;
    container.pod.budget.spend('comparedPath', linkNames.length);
    if (!isKnown(path) || !linkNames.some((name) => path.includes(name))) return undefined;
    const names = path.split('/');
    container.pod.budget.spend('copiedEntry', names.length);
    for (const [index, name] of names.entries()) {
      if (!linkNames.includes(name)) continue;
      const prefix = names.slice(0, index + 1).join('/');
      const node = this.tree.slots.get(keyOf(container, prefix))?.node;
      if (typeof node !== 'object' || node.linksTo === undefined) continue;
      if (container.locate(prefix)?.mount.path === canonical(prefix)) continue;
      return resolvePath(parentOf(prefix), [node.linksTo, ...names.slice(index + 1)].join('/'));
    }
    return undefined;
  }

  private with(tree: FileTree): PodFilesystem {
    return tree === this.tree ? this : new PodFilesystem(tree);
  }
}
