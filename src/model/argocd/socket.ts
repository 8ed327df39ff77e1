import { isKnown } from '../../text/unknown.ts';
import { fact } from '../facts.ts';
import { isWithin, parentOf } from '../paths.ts';
import type { Container, Location } from '../pod/container.ts';
import type { Run } from '../run/call.ts';
import { type Directory, type PluginServer, socketDirectory } from './plugin-server.ts';

export interface SocketLink {
  /** The sidecar creates its socket in `own`, and the repo-server looks for sockets in `watched`. */
  own: Directory;
  watched: Directory;
  repoServer: Container;
  /** The same two directories as locations in a volume. Undefined for a directory that is not in a volume. */
  ownLocation: Location | undefined;
  watchedLocation: Location | undefined;
  /** Whether both are the same directory of the same storage. Undefined when unknown. */
  shared: boolean | undefined;
}

/** All containers of a pod share this directory, even without a volume. */
const SHARED_MEMORY = '/dev/shm';

function mayBeLinked(directory: Directory, { writes, container, filesystem }: Run): boolean {
  if (container.image.listing && filesystem.realPath(container, directory.path) !== directory.path) return true;
  return writes.some(({ op, path }) => op === 'link' && isWithin(directory.path, parentOf(path)));
}

/** How a sidecar's socket reaches the repo-server of its pod. */
export const socketLink = fact((sidecar: PluginServer): SocketLink | undefined => {
  const main = sidecar.workload.repoServer;
  if (!main) return undefined;
  const { container } = sidecar;
  const [own, watched] = [sidecar.socketDirectory, socketDirectory(main.call.scope, main.container)];
  const [ownLocation, watchedLocation] = [container.locate(own.path), main.container.locate(watched.path)];
  const link = (shared: boolean | undefined): SocketLink => ({
    own,
    watched,
    repoServer: main.container,
    ownLocation,
    watchedLocation,
    shared,
  });
  const names = [
    own.path,
    watched.path,
    ...[ownLocation, watchedLocation].map((each) => (each ? each.mount.name + each.inVolume : '')),
  ];
  const linked = mayBeLinked(own, sidecar.start) || mayBeLinked(watched, main.call.run);
  if (linked || !names.every(isKnown) || container.hasUnknownMountPaths || main.container.hasUnknownMountPaths)
    return link(undefined);
  if (ownLocation && names[2] === names[3]) return link(true);
  if (!ownLocation && !watchedLocation && own.path === watched.path && isWithin(own.path, SHARED_MEMORY))
    return link(true);
  // Two PersistentVolumeClaims or hostPath volumes may be the same storage under different names.
  const aliased = ownLocation?.mount.volume?.type === 'other' && watchedLocation?.mount.volume?.type === 'other';
  return link(aliased ? undefined : false);
});
