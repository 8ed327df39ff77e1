import { isKnown, UNKNOWN } from '../../text/unknown.ts';
import { CONFIG_DIRECTORY, canonical, isWithin, parentOf, REPOSITORY, TOKEN_DIRECTORY } from '../paths.ts';
import type { Container } from './container.ts';
import { changedFile, DIRECTORY, type File, type FileLookup } from './file.ts';
import { projectedFile } from './projected-file.ts';

const UNREAD_FILE: File = { directory: false, executable: undefined };
const MOST_LINKS = 4;

/** The files of one pod: what its volumes and images hold, and what its commands have written so far. */
export class Disk {
  /** Counts changes, so that a caller can tell whether a run wrote anything. */
  revision = 0;

  /** Keys are `volume/path` or `@container/path`. Below a clouded key there may be files that are not listed. */
  constructor(
    private files = new Map<string, File>(),
    private clouded = new Set<string>(),
    private readonly changedRoots = new Set<Container>(),
    private borrowed = false,
  ) {}

  /** A copy for one plugin's commands to write on. This disk must not change afterwards. */
  fork(): Disk {
    return new Disk(this.files, this.clouded, new Set(this.changedRoots), true);
  }

  find(container: Container, path: string, links: number = 0): FileLookup {
    if (!isKnown(path) || container.hasUnplacedMounts) return { state: 'unknown', path };
    const location = container.locate(path);
    const mount = location?.mount;
    if (location && !isKnown(location.inVolume)) return { state: 'unknown', path, mount };
    if (location && mount?.volume?.type === 'keys') return projectedFile(container, path, location, mount.volume);
    // Most lookups are steps of a PATH search, in a container that has written nothing into its own root.
    if (!location && !this.changedRoots.has(container)) return this.inImage(container, path, false);
    const key = location ? location.mount.name + location.inVolume : `@${container.name}${path}`;
    const file = this.files.get(key);
    if (file?.linksTo !== undefined) {
      // The kubelet follows a link that a subPath names, within the volume.
      if (mount?.subPath && mount.path === path) return { state: 'unknown', path, mount };
      const target = links < MOST_LINKS ? this.find(container, file.linksTo, links + 1) : undefined;
      if (target?.state === 'absent') return { state: 'absent', path, mount, proven: false, danglesTo: file.linksTo };
      return target?.state === 'present' ? { ...target, path, mount } : { state: 'unknown', path, mount };
    }
    if (file?.owner !== undefined && container.user && container.user !== file.owner)
      return { state: 'present', path, mount, file: { ...file, executable: false } };
    if (file) return { state: 'present', path, mount, file };
    if (location?.inVolume === '' && !mount?.volume?.mayBeFile)
      return { state: 'present', path, mount, file: DIRECTORY };
    if (!mount) return this.inImage(container, path, this.isClouded(key));
    const unknown = mount.volume?.type !== 'emptyDir' || this.isClouded(key);
    return unknown ? { state: 'unknown', path, mount } : { state: 'absent', path, mount, proven: true };
  }

  /** The files that commands are known to have left in volumes. */
  *volumeFiles(): Generator<{ volume: string; path: string; file: File }> {
    for (const [key, file] of this.files) {
      const slash = key.indexOf('/');
      if (!file.directory && slash > 0 && !key.startsWith('@'))
        yield { volume: key.slice(0, slash), path: key.slice(slash), file };
    }
  }

  /** Whether a volume may hold files that `volumeFiles` does not list. */
  holdsMore(volume: string): boolean {
    return [...this.clouded].some((key) => isWithin(key, volume));
  }

  /** Whether a command may have written to a path that is not on a volume. */
  wasTouched(container: Container, path: string): boolean {
    const key = `@${container.name}${path}`;
    return this.files.has(key) || this.isClouded(key);
  }

  put(container: Container, path: string, file: File): void {
    const key = this.change(container, path);
    if (key === undefined) return;
    this.files.set(key, file);
    for (
      let parent = parentOf(key);
      parent.lastIndexOf('/') > 0 && !this.files.has(parent);
      parent = parentOf(parent)
    ) {
      container.pod.budget.spend(1);
      this.files.set(parent, DIRECTORY);
    }
  }

  /** Anything that the container may write at or below the path is now unknown. */
  cloud(container: Container, path: string): void {
    const known = isKnown(path) ? path : parentOf(path.slice(0, path.indexOf(UNKNOWN)));
    const root = canonical(known);
    const nested = container.mounts.filter((mount) => isWithin(mount.path, root) && !mount.readOnly);
    const keys = [this.change(container, known), ...nested.map((mount) => this.change(container, mount.path))];
    container.pod.budget.spend((keys.length * (1 + this.files.size)) / 16);
    for (const key of keys) {
      if (key === undefined) continue;
      this.clouded.add(key);
      for (const [other, file] of this.files) {
        if (file.directory || !isWithin(other, key)) continue;
        this.files.set(
          other,
          changedFile(file, {
            executable: file.executable || undefined,
            owner: undefined,
            content: undefined,
          }),
        );
      }
    }
  }

  /** After a chown, which may be recursive or use a glob, any file may be anyone's. */
  forgetOwners(container: Container): void {
    this.change(container, '/');
    container.pod.budget.spend(this.files.size / 16);
    for (const [key, file] of this.files)
      if (file.owner !== undefined) this.files.set(key, { ...file, owner: undefined });
  }

  /** The key for a write to a path, or undefined when the mount forbids it. */
  private change(container: Container, path: string): string | undefined {
    const location = container.locate(path);
    if (location?.mount.readOnly || location?.mount.volume?.readOnly) return undefined;
    if (this.borrowed) [this.files, this.clouded, this.borrowed] = [new Map(this.files), new Set(this.clouded), false];
    this.revision++;
    if (!location) this.changedRoots.add(container);
    if (!location) return `@${container.name}${path === '/' ? '' : path}`;
    return location.mount.name + (isKnown(location.inVolume) ? location.inVolume : '');
  }

  private isClouded(key: string): boolean {
    // There are usually only one or two.
    if (this.clouded.size < 8) {
      for (const cloud of this.clouded) if (isWithin(key, cloud)) return true;
      return false;
    }
    for (let end = key.length; end > 0; end = key.lastIndexOf('/', end - 1)) {
      if (this.clouded.has(key.slice(0, end))) return true;
    }
    return false;
  }

  private inImage(container: Container, path: string, clouded: boolean): FileLookup {
    const { image, pod } = container;
    const wanted = canonical(path);
    if (isWithin(path, REPOSITORY) || (clouded && container.canWrite(path) !== false))
      return { state: 'unknown', path };
    if (isWithin(wanted, TOKEN_DIRECTORY)) {
      const mounted = pod.automountsToken;
      if (mounted) return { state: 'present', path, file: UNREAD_FILE };
      return mounted === false ? { state: 'absent', path, proven: !pod.isInjected } : { state: 'unknown', path };
    }
    if (container.mounts.some((mount) => isWithin(mount.path, wanted)))
      return { state: 'present', path, file: DIRECTORY };
    if (image.bakedPlugin !== undefined && path === `${CONFIG_DIRECTORY}/plugin.yaml`) {
      const place = { object: container.place.object, path: [...container.place.path, 'image'] };
      return {
        state: 'present',
        path,
        file: { ...UNREAD_FILE, content: { text: image.bakedPlugin, secret: false, place } },
      };
    }
    const presence = image.holds(wanted);
    if (presence === 'present')
      return { state: 'present', path, file: { directory: false, executable: true, imageOf: container } };
    // Cloud identities are mounted under /var/run/secrets by webhooks that only the ServiceAccount announces.
    const injectable = isWithin(wanted, '/var/run/secrets') || (!/\/s?bin\/|\/argocd\//.test(path) && pod.isInjected);
    return presence === 'unknown' || injectable
      ? { state: 'unknown', path }
      : { state: 'absent', path, proven: presence === 'absent' };
  }
}
