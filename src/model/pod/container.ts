import { Scope } from '../../shell/scope.ts';
import { isKnown, UNKNOWN } from '../../text/unknown.ts';
import { boundedList } from '../budget.ts';
import { dig, type Fields, listOf, mapOf, numberOf, textOf } from '../fields.ts';
import type { Image } from '../knowledge.ts';
import { below, type Place } from '../object.ts';
import { canonical, isWithin, REPOSITORY, resolvePath } from '../paths.ts';
import type { Arg } from '../run/call.ts';
import { Environment } from './environment.ts';
import type { Pod } from './pod.ts';
import { type Mount, relativeToVolume } from './volume.ts';

/** A path as a volume sees it. */
export interface Location {
  mount: Mount;
  /** Empty for the volume's root, else with a leading slash. */
  inVolume: string;
}

export class Container {
  readonly name: string;
  readonly place: Place;
  readonly imageName: string;
  readonly image: Image;
  readonly env: Environment;
  readonly mounts: readonly Mount[];
  /** Runs to completion before the others start. A native sidecar does not. */
  readonly isInit: boolean;
  readonly readOnlyRoot: boolean;
  /** A mount path is a template, so any path may be mounted. */
  readonly hasUnplacedMounts: boolean;

  constructor(
    readonly pod: Pod,
    readonly list: 'containers' | 'initContainers',
    index: number,
    readonly fields: Fields,
  ) {
    this.name = textOf(fields.name);
    this.place = below(pod.place, list, index);
    this.imageName = textOf(fields.image);
    this.image = pod.knowledge.image(this.imageName);
    this.env = new Environment(pod, fields, this.place);
    this.isInit = list === 'initContainers' && fields.restartPolicy !== 'Always';
    this.readOnlyRoot = dig(fields.securityContext, 'readOnlyRootFilesystem') === true;
    this.mounts = boundedList(listOf(fields.volumeMounts), 'mounts of one container').map((mount, at) =>
      this.readMount(mapOf(mount), at),
    );
    this.hasUnplacedMounts = this.mounts.some((mount) => !isKnown(mount.path));
    pod.budget.spend(this.mounts.length);
  }

  /** The uid that the manifests set. */
  get declaredUser(): number | undefined {
    return numberOf(this.security('runAsUser'));
  }

  get user(): number | undefined {
    return this.security('runAsUser') === undefined ? this.image.user : this.declaredUser;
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
        argv.push({ text, splits: false, place: below(this.place, field, index) });
      }
    }
    return argv;
  }

  /** The command line that the runtime starts, or undefined when an unknown image decides it. */
  argv(): Arg[] | undefined {
    if (listOf(this.fields.command).length > 0) return this.writtenArgv();
    const place = below(this.place, 'image');
    const entrypoint = this.image.entrypoint?.map((text) => ({ text, splits: false, place }));
    const argv = entrypoint?.concat(this.writtenArgv());
    return argv?.length ? argv : undefined;
  }

  /** What the first process sees. */
  scope(): Scope {
    const directory = textOf(this.fields.workingDir) || (this.image.workingDirectory ?? UNKNOWN);
    return Scope.of((name) => this.env.text(name) ?? this.fromImage(name), directory);
  }

  /** The mount that serves an absolute path. */
  locate(path: string): Location | undefined {
    // Whoever asks goes on to look at each of the path's parents.
    if (path.length > 256) this.pod.budget.spend((path.length * path.split('/').length) / 4096);
    const wanted = canonical(path);
    let best: Mount | undefined;
    for (const mount of this.mounts) {
      if (isWithin(wanted, mount.path) && (!best || mount.path.length > best.path.length)) best = mount;
    }
    if (this.mounts.length > 32) this.pod.budget.spend(this.mounts.length / 32);
    return best && { mount: best, inVolume: best.subPath + wanted.slice(best.path.length) };
  }

  /** Whether this container's user may create files at a path. */
  canWrite(path: string): boolean | undefined {
    if (!isKnown(path) || this.hasUnplacedMounts) return undefined;
    const mount = this.locate(path)?.mount;
    if (mount) return mount.readOnly || mount.volume?.readOnly ? false : mount.volume?.type === 'emptyDir' || undefined;
    if (isWithin(path, '/dev') || isWithin(path, REPOSITORY)) return true;
    if (this.readOnlyRoot) return this.pod.isInjected && isWithin(path, '/vault') ? undefined : false;
    return this.user === undefined ? undefined : this.user === 0 || this.image.writable(path, this.user);
  }

  private fromImage(name: string): string | undefined {
    const home = name === 'HOME' && this.user !== undefined ? this.image.homeOf(this.user) : undefined;
    return this.image.env?.get(name) ?? home;
  }

  private readMount(mount: Fields, index: number): Mount {
    const name = textOf(mount.name);
    const expanded = this.env.expand(textOf(mount.subPathExpr));
    return {
      name,
      path: canonical(resolvePath('', textOf(mount.mountPath) || UNKNOWN)),
      subPath: relativeToVolume(expanded.includes('$(') ? UNKNOWN : expanded || textOf(mount.subPath)),
      readOnly: mount.readOnly === true,
      place: below(this.place, 'volumeMounts', index),
      volume: this.pod.volumes.get(name),
    };
  }
}

/** Another long-running container of the pod that the manifests give this variable. */
export function containerSetting(container: Container, name: string): Container | undefined {
  return container.pod.containers.find(
    (other) => other !== container && !other.isInit && other.env.get(name).state === 'present',
  );
}
