import { Scope } from '../../shell/scope.ts';
import { Evidence, PROVED } from '../../text/evidence.ts';
import { resolvePath } from '../../text/path.ts';
import { shorten } from '../../text/quote.ts';
import { isKnown, REPOSITORY, UNKNOWN } from '../../text/unknown.ts';
import type { Arg } from '../arg.ts';
import { boundedList } from '../budget.ts';
import type { Facts } from '../facts.ts';
import { dig, type Fields, listOf, mapOf, numberOf, textOf, textsOf } from '../fields.ts';
import { childRef, type FieldRef } from '../object.ts';
import { canonical, isWithin } from '../paths.ts';
import { Environment, isAmbient } from './environment.ts';
import type { Image } from './image.ts';
import type { ImageLookup, PodTemplate } from './template.ts';
import { type Mount, relativeToVolume } from './volume.ts';

// Variables that may be added outside the manifests: by workload identity webhooks, by the kubelet for Services, and by
// Argo CD for git.
const ADDED_LATER = /^(?:AWS|AZURE|GOOGLE|GIT)_|_(?:SERVICE_HOST|PORT)(?:_|$)/;

// Variables that a shell, a runtime or a cluster-wide webhook commonly sets, with nothing in the Pod to ask for it.
const OFTEN_INJECTED =
  /proxy|ssl|cert|_CA_|^(?:OTEL|DD|DT|VAULT|NEW_RELIC|LD|COMP|HIST\w*|LC)(?:_|$)|^(?:TZ|TERM|LANG|PS\d|OPTERR|SHELLOPTS|GROUPS|DIRSTACK|SRANDOM|LINES|COLUMNS|MAPFILE|COPROC|POSIXLY_CORRECT|container)$/i;

const LONG_PATH = 256;

/** A container path, resolved to a mount and a path in its volume. */
export interface Location {
  mount: Mount;
  /** Empty for the volume's root, else with a leading slash. */
  inVolume: string;
}

/** One container of a pod spec, combined with what is known about its image. */
export class Container {
  readonly name: string;
  readonly ref: FieldRef;
  readonly imageName: string;
  readonly image: Image;
  readonly env: Environment;
  readonly mounts: readonly Mount[];
  /** Runs to completion before the others start. A native sidecar does not. */
  readonly isInit: boolean;
  readonly readOnlyRoot: boolean;
  /** A mountPath is an unrendered template, so any path may be a mount point. */
  readonly hasUnknownMountPaths: boolean;
  /** The uid that the manifests set. */
  readonly declaredUser: number | undefined;
  readonly user: number | undefined;
  readonly workingDirectory: string;
  readonly facts: Facts = new Map();
  /** The mounts whose paths pass through a symlink of the image, each with the path that it really has. */
  readonly linkedMounts: readonly { mount: Mount; realPath: string }[];
  private readonly deepestFirst: readonly Mount[];

  constructor(
    readonly pod: PodTemplate,
    /** All containers of the pod, this one included. */
    readonly podContainers: readonly Container[],
    readonly list: 'containers' | 'initContainers',
    index: number,
    readonly fields: Fields,
    images: ImageLookup,
  ) {
    this.name = textOf(fields.name);
    this.ref = childRef(pod.ref, list, index);
    this.imageName = textOf(fields.image);
    this.image = images(this.imageName, pod);
    this.env = new Environment(pod, fields, this.ref);
    this.isInit = list === 'initContainers' && fields.restartPolicy !== 'Always';
    this.readOnlyRoot = dig(fields.securityContext, 'readOnlyRootFilesystem') === true;
    this.declaredUser = numberOf(this.security('runAsUser'));
    this.user = this.security('runAsUser') === undefined ? this.image.user : this.declaredUser;
    this.workingDirectory = resolvePath('', textOf(fields.workingDir) || (this.image.workingDirectory ?? UNKNOWN));
    this.mounts = boundedList(listOf(fields.volumeMounts), 'mounts of one container').map((mount, at) =>
      this.readMount(mapOf(mount), at),
    );
    this.hasUnknownMountPaths = this.mounts.some((mount) => !isKnown(mount.path));
    pod.budget.spend('item', this.mounts.length);
    this.deepestFirst = this.mounts.toReversed().sort((a, b) => b.path.length - a.path.length);
    const { listing } = this.image;
    this.linkedMounts = listing
      ? this.deepestFirst
          .map((mount) => ({ mount, realPath: canonical(listing.realPath(mount.writtenPath)) }))
          .filter(({ mount, realPath }) => realPath !== mount.path)
          .sort((a, b) => b.realPath.length - a.realPath.length)
      : [];
  }

  /** The assumption that the image has the usual contents of images with this name, and nothing more. */
  get usualContents(): Evidence {
    const text = `image ${shorten(this.imageName, 80)} holds what is usual for its name`;
    return Evidence.assumed(text, { allowsRepair: this.image.isOfficial === true });
  }

  /** Evidence for all facts about the image. */
  get imageEvidence(): Evidence {
    return this.image.proven ? PROVED : this.usualContents;
  }

  get userEvidence(): Evidence {
    return this.declaredUser === undefined ? this.imageEvidence : PROVED;
  }

  /** Whether it can ignore file modes, as root normally can. */
  get overridesModes(): boolean | undefined {
    return this.hasCapability('DAC_OVERRIDE');
  }

  /** Evidence that a variable is not set. Undefined when it is set, or could easily be. */
  lacksVariable(name: string): Evidence | undefined {
    const isUnset = this.pod.isWhole.proved && this.isNowhereSet(name);
    return isUnset ? Evidence.assumed(`${name} is not set in a way that cmp-guard cannot see`) : undefined;
  }

  /**
   * Whether a variable is certainly not set at start, which takes an image that was read. The pod need not be whole:
   * another values file replaces a list of containers, and adds nothing to one of them.
   */
  provablyLacksVariable(name: string): boolean {
    return this.image.listing !== undefined && !OFTEN_INJECTED.test(name) && this.isNowhereSet(name);
  }

  /** Only root has capabilities. It has these three by default, unless the securityContext drops them. */
  hasCapability(capability: 'DAC_OVERRIDE' | 'CHOWN' | 'FOWNER'): boolean | undefined {
    if (this.user !== 0) return this.user === undefined ? undefined : false;
    const { capabilities, privileged } = mapOf(this.fields.securityContext);
    const names = (list: string): string[] =>
      textsOf(dig(capabilities, list)).map((name) => name.toUpperCase().replace(/^CAP_/, ''));
    const isIn = (list: string): boolean => names(list).some((name) => name === 'ALL' || name === capability);
    if (![...names('add'), ...names('drop')].every(isKnown)) return undefined;
    return !isIn('drop') || isIn('add') || privileged === true;
  }

  isInGroup(group: number): boolean | undefined {
    const { fsGroup, supplementalGroups } = mapOf(this.pod.spec.securityContext);
    const ofImage = this.user === undefined || this.mountsAccounts ? undefined : this.image.groupOf?.(this.user);
    const groups = [this.security('runAsGroup') ?? ofImage, fsGroup ?? [], listOf(supplementalGroups)].flat();
    if (groups.includes(group)) return true;
    // The image's /etc/group may add the user to more.
    return ofImage !== undefined && groups.every((each) => typeof each === 'number') ? false : undefined;
  }

  /** A securityContext field, of the container or else of the pod. */
  security(field: string): unknown {
    return dig(this.fields.securityContext, field) ?? dig(this.pod.spec.securityContext, field) ?? undefined;
  }

  /** `command` and `args`, with `$(VAR)` expanded. */
  writtenArgv(): Arg[] {
    const argv: Arg[] = [];
    for (const field of ['command', 'args']) {
      for (const [index, item] of boundedList(listOf(this.fields[field]), 'arguments of one container').entries()) {
        const text = typeof item === 'string' ? this.env.expand(item) : UNKNOWN;
        argv.push({ text, splits: false, ref: childRef(this.ref, field, index) });
      }
    }
    return argv;
  }

  /** The command line that the runtime starts, or undefined when an unknown image decides it. */
  argv(): Arg[] | undefined {
    if (listOf(this.fields.command).length > 0) return this.writtenArgv();
    const ref = childRef(this.ref, 'image');
    const entrypoint = this.image.entrypoint?.map((text) => ({ text, splits: false, ref }));
    const written = this.writtenArgv();
    const defaults = written.length > 0 ? [] : (this.image.cmd ?? []).map((text) => ({ text, splits: false, ref }));
    const argv = entrypoint?.concat(written, defaults);
    return argv?.length ? argv : undefined;
  }

  /** The environment and working directory of the container's first process. */
  scope(): Scope {
    return Scope.of((name) => this.env.text(name) ?? this.fromImage(name), this.workingDirectory);
  }

  /** A path that a command names, made absolute. `..` leaves the directory that a symlink of the image leads to. */
  absolutePath(directory: string, path: string): string {
    const { listing } = this.image;
    const simplified = resolvePath(directory, path);
    if (!listing || !path.includes('..') || !isKnown(simplified)) return simplified;
    const [, upward, rest] = /^(.*\/\.\.)(\/.*|)$/s.exec(path.startsWith('/') ? path : `${directory}/${path}`) ?? [];
    if (upward === undefined) return simplified;
    const real = listing.realPath(upward);
    return real === listing.realPath(resolvePath('', upward)) ? simplified : resolvePath(real, `.${rest}`);
  }

  /** The mount that serves an absolute path. */
  locate(path: string): Location | undefined {
    this.pod.budget.spend('comparedPath', this.mounts.length);
    // Callers go on to visit each parent directory, which for a very long path takes quadratic time.
    if (path.length > LONG_PATH) this.pod.budget.spend('pathCharacter', path.length * path.split('/').length);
    const wanted = canonical(path);
    const mount = this.deepestFirst.find((each) => isWithin(wanted, each.path));
    return mount && { mount, inVolume: mount.subPath + wanted.slice(mount.path.length) };
  }

  /** Whether some mount lies below a directory. */
  leadsToMount(path: string): boolean {
    this.pod.budget.spend('comparedPath', this.mounts.length);
    const directory = canonical(path);
    return path !== '/' && this.mounts.some((mount) => mount.path !== directory && isWithin(mount.path, directory));
  }

  /** Whether this container's user may create files at a path. */
  canWrite(path: string): boolean | undefined {
    if (!isKnown(path) || this.hasUnknownMountPaths) return undefined;
    const mount = this.locate(path)?.mount;
    if (mount) return mount.readOnly || mount.volume?.readOnly ? false : mount.volume?.type === 'emptyDir' || undefined;
    if (isWithin(path, '/dev') || isWithin(path, REPOSITORY)) return true;
    if (isWithin(path, '/proc')) return undefined;
    if (this.linkedMounts.some(({ realPath }) => isWithin(canonical(path), realPath))) return undefined;
    const realPath = this.image.listing?.realPath(path) ?? path;
    if (realPath !== path && (!isKnown(realPath) || this.locate(realPath))) return undefined;
    // What is not listed may be a link into a mount.
    if (this.readOnlyRoot && this.image.listing?.lstat(path) === 'unknown') return undefined;
    if (this.readOnlyRoot && !this.image.volumes?.some((volume) => isWithin(realPath, resolvePath('/', volume))))
      return this.pod.isInjected && isWithin(path, '/vault') ? undefined : false;
    return this.user === undefined ? undefined : this.user === 0 || this.image.writable(path, this.user);
  }

  /** Evidence for a false result of `canWrite`. An unknown image may declare a writable VOLUME at the path. */
  unwritableEvidence(path: string): Evidence {
    return this.locate(path) || (this.readOnlyRoot && this.image.env) ? PROVED : this.imageEvidence;
  }

  /** The runtime reads the user's home and groups once the mounts are in place. */
  private get mountsAccounts(): boolean {
    return this.mounts.some(({ path }) => path === '/etc' || path === '/etc/passwd' || path === '/etc/group');
  }

  private isNowhereSet(name: string): boolean {
    const isSeen = this.image.env?.has(name) === false && !this.pod.isInjected;
    return isSeen && !isAmbient(name) && !ADDED_LATER.test(name) && this.env.get(name).state === 'absent';
  }

  private fromImage(name: string): string | undefined {
    const home =
      name === 'HOME' && this.user !== undefined && !this.mountsAccounts ? this.image.homeOf(this.user) : undefined;
    // For a user with no home, CRI-O takes the working directory instead of /. CRI-O 1.33, server/container_create.go.
    const dependsOnRuntime = home === '/' && this.image.listing !== undefined && this.workingDirectory !== '/';
    return this.image.env?.get(name) ?? (dependsOnRuntime ? undefined : home);
  }

  private readMount(mount: Fields, index: number): Mount {
    const name = textOf(mount.name);
    const expanded = this.env.expand(textOf(mount.subPathExpr));
    const writtenPath = resolvePath('', textOf(mount.mountPath) || UNKNOWN);
    return {
      name,
      path: canonical(writtenPath),
      writtenPath,
      subPath: relativeToVolume(expanded.includes('$(') ? UNKNOWN : expanded || textOf(mount.subPath)),
      readOnly: mount.readOnly === true,
      ref: childRef(this.ref, 'volumeMounts', index),
      volume: this.pod.volumes.get(name),
    };
  }
}

/** Another long-running container of the pod for which the manifests set this variable. */
export function otherContainerWithVariable(container: Container, name: string): Container | undefined {
  return container.podContainers.find(
    (other) => other !== container && !other.isInit && other.env.get(name).state === 'present',
  );
}
