import type { Knowledge } from '../knowledge.ts';
import { baseName, isWithin, REPO_SERVER_PROGRAM, SERVER_HOME, SERVER_PROGRAM } from '../paths.ts';
import type { Container } from '../pod/container.ts';
import { isInImage } from '../pod/image-file.ts';
import type { Pod } from '../pod/pod.ts';
import type { Call, Run } from '../run/call.ts';
import { Sidecar } from './sidecar.ts';
import { componentsOf, StartedPod } from './started-pod.ts';

function mentions(container: Container, program: string): boolean {
  return container.writtenArgv().some(({ text }) => baseName(text) === program || text.includes(`/${program} `));
}

/** A shell in an image's ENTRYPOINT whose script is not followed, such as a login shell. */
function isUnreadShell({ name, args, output, command }: Call): boolean {
  return /^(?:ba|da|a)?sh$/.test(name) && args.length > 0 && !output && isInImage(command.ref);
}

/**
 * Whether a container with an unknown entrypoint has the arguments or the mounts of a plugin sidecar. The socket volume
 * alone is not enough, because a log shipper may mount it too.
 */
function looksLikeSidecar({ container, opaque, calls }: Run): boolean {
  const startsUnknownCode =
    opaque || calls.some((call) => !call.program || isUnreadShell(call)) || calls.every((call) => call.name === 'tini');
  if (!startsUnknownCode || container.isInit || mentions(container, REPO_SERVER_PROGRAM)) return false;
  const hasPluginMounts = container.mounts.some(
    ({ path }) => isWithin(path, `${SERVER_HOME}/config`) || path === '/var/run/argocd',
  );
  return (
    mentions(container, SERVER_PROGRAM) ||
    (hasPluginMounts && container.mounts.some(({ path }) => isWithin(path, SERVER_HOME)))
  );
}

/** A started pod with its plugin sidecars. */
export class Workload extends StartedPod {
  readonly sidecars: readonly Sidecar[];

  constructor(pod: Pod, knowledge: Knowledge) {
    super(pod, knowledge);
    const sidecars: Sidecar[] = [];
    for (const run of this.starts.filter(({ container }) => !container.isInit)) {
      const component = this.components.find(({ container }) => container === run.container);
      const isSidecar = component ? component.name === SERVER_PROGRAM : looksLikeSidecar(run);
      if (isSidecar) sidecars.push(new Sidecar(this, sidecars, run, component?.call));
    }
    this.sidecars = sidecars;
  }

  /** Also one in an unknown image, whose entrypoint is given the repo-server as its argument. */
  get presumedRepoServer(): Container | undefined {
    const isNamed = (container: Container): boolean => !container.isInit && mentions(container, REPO_SERVER_PROGRAM);
    return this.repoServer?.container ?? (this.wrongHost ? undefined : this.pod.containers.find(isNamed));
  }

  /** A repo-server, or any other workload that runs the plugin server. */
  get hostsPlugins(): boolean {
    return this.repoServer !== undefined || this.sidecars.length > 0;
  }

  /**
   * There may be more plugins than were found: a container starts several servers, or is not recognised as a sidecar
   * but may share the socket volume.
   */
  get mayHideSidecars(): boolean {
    if (this.starts.some((run) => componentsOf(run).length > 1)) return true;
    const known = new Set([this.repoServer?.container, ...this.sidecars.map((sidecar) => sidecar.container)]);
    const shared = new Set(
      this.repoServer?.container.mounts.filter(({ path }) => path !== '/tmp').map(({ name }) => name),
    );
    return this.pod.containers.some(
      (container) =>
        !container.isInit &&
        !known.has(container) &&
        (container.hasUnknownMountPaths ||
          container.mounts.some(
            ({ name, path, volume }) => isWithin(path, SERVER_HOME) || (shared.has(name) && !volume?.readOnly),
          )),
    );
  }
}
