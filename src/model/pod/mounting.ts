// How the kubelet and the runtime set up a container's mounts.
// Observed on kubelet 1.34.3 with containerd 1.6.20 and runc 1.1.5.

import { type Evidence, PROVED } from '../../text/evidence.ts';
import { isKnown } from '../../text/unknown.ts';
import { isWithin, parentOf, TOKEN_DIRECTORY } from '../paths.ts';
import type { Container } from './container.ts';
import { certainFile, PLACEHOLDER } from './file.ts';
import type { PodFilesystem } from './filesystem.ts';
import type { Image } from './image.ts';
import type { Mount } from './volume.ts';

/** A mount that keeps its container from starting. */
export type MountFault = { mount: Mount; evidence: Evidence } & (
  | { cause: 'file-in-keys' | 'in-read-only'; outer: Mount }
  | { cause: 'absolute-link'; target: string }
  | { cause: 'over-token' | 'directory-over-file' }
);

/** The nearest mount that contains this one. */
function outerOf(container: Container, inner: Mount): Mount | undefined {
  return container.locate(parentOf(inner.path))?.mount;
}

function nestingFault(container: Container, mount: Mount, filesystem: PodFilesystem): MountFault | undefined {
  const outer = outerOf(container, mount);
  if (!outer || outer.subPath) return undefined;
  // In such a volume the kubelet creates a directory for each nested mount, so a file cannot be mounted there. It
  // compares the paths as written. Kubernetes commit 04791b490660, pkg/volume/util/nested_volumes.go.
  if (outer.volume?.type === 'keys' && isWithin(mount.writtenPath, outer.writtenPath)) {
    const isFile = mount.subPath && certainFile(filesystem.lstat(container, mount.path))?.directory === false;
    return isFile ? { cause: 'file-in-keys', mount, outer, evidence: PROVED } : undefined;
  }
  if (outer.volume?.type !== 'emptyDir' || !outer.readOnly) return undefined;
  const mountPoint = filesystem.inVolume(outer.name, mount.path.slice(outer.path.length));
  // Another container that may write to the volume can start first, and make the mount point.
  const isShared = container.podContainers.some(
    (other) => !other.isInit && other.mounts.some(({ name, readOnly }) => name === outer.name && !readOnly),
  );
  return mountPoint === 'absent' && !isShared ? { cause: 'in-read-only', mount, outer, evidence: PROVED } : undefined;
}

function hasFileAt({ listing, isOfficial }: Image, path: string): boolean {
  const listed = listing?.stat(path);
  if (listed) return typeof listed === 'object' && listed.type === 'file';
  return isOfficial === true && /^\/usr\/local\/bin\/(?:helm|kustomize|argocd)$/.test(path);
}

function ownFault(container: Container, mount: Mount, filesystem: PodFilesystem): MountFault | undefined {
  const { image, pod } = container;
  const source =
    mount.subPath && mount.volume?.type === 'emptyDir' ? filesystem.inVolume(mount.name, mount.subPath) : undefined;
  // The kubelet resolves a subPath's symlinks on the node, and rejects a target outside the volume.
  // Kubernetes commit 002d7746eaf9, pkg/volume/util/subpath/subpath_linux.go.
  const target = typeof source === 'object' && !source.optional ? source.linksTo : undefined;
  if (target?.startsWith('/') && isKnown(target)) return { cause: 'absolute-link', mount, target, evidence: PROVED };
  const hidesToken =
    mount.volume?.type === 'keys' && !mount.subPath && /^\/run\/secrets(?:\/kubernetes\.io)?$/.test(mount.writtenPath);
  if (
    hidesToken &&
    image.linksRun &&
    pod.automountsToken &&
    !container.mounts.some(({ path }) => isWithin(path, TOKEN_DIRECTORY))
  )
    return { cause: 'over-token', mount, evidence: container.imageEvidence };
  if (!hasFileAt(image, mount.path) || outerOf(container, mount)) return undefined;
  const isDirectory = certainFile(filesystem.lstat(container, mount.path))?.directory;
  const found = filesystem.find(container, mount.path);
  const evidence = container.imageEvidence.and(found.state === 'absent' ? found.evidence : PROVED);
  return isDirectory ? { cause: 'directory-over-file', mount, evidence } : undefined;
}

export function mountFaults(container: Container, filesystem: PodFilesystem): MountFault[] {
  if (container.hasUnknownMountPaths) return [];
  return container.mounts.flatMap(
    (mount) => ownFault(container, mount, filesystem) ?? nestingFault(container, mount, filesystem) ?? [],
  );
}

/** The files after a container's mounts are set up, which creates missing subPaths and mount points. */
export function mounted(container: Container, before: PodFilesystem): PodFilesystem {
  let filesystem = before;
  for (const mount of container.hasUnknownMountPaths ? [] : container.mounts) {
    const size = filesystem.size;
    if (mount.volume?.type === 'emptyDir' && mount.subPath)
      filesystem = filesystem.withMountPoint(mount.name, mount.subPath, PLACEHOLDER);
    const outer = outerOf(container, mount);
    if (outer?.volume?.type === 'emptyDir' && !outer.readOnly)
      filesystem = filesystem.withMountPoint(
        outer.name,
        outer.subPath + mount.path.slice(outer.path.length),
        'unknown',
      );
    container.pod.budget.spend('comparedPair', filesystem.size ** 2 - size ** 2);
  }
  return filesystem;
}
