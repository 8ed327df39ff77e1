import { assumedUnless, PROVED } from '../../text/evidence.ts';
import { resolvePath } from '../../text/path.ts';
import { isKnown, REPOSITORY, UNKNOWN } from '../../text/unknown.ts';
import type { Entry } from '../data.ts';
import { childRef, type FieldRef } from '../object.ts';
import { APP_DIRECTORY, canonical, CONFIG_DIRECTORY, isWithin, parentOf, TOKEN_DIRECTORY } from '../paths.ts';
import type { Container } from './container.ts';
import { type File, type FileLookup, UNKNOWN_MODE } from './file.ts';
import type { ListedFile } from './image-listing.ts';

/** Directories that always exist. The runtime creates the working directory and the parents of each mount point. */
export function alwaysExists(container: Container, path: string): boolean {
  return (
    path === '/' ||
    path === '/tmp' ||
    isWithin(APP_DIRECTORY, path) ||
    isWithin(container.workingDirectory, path) ||
    container.leadsToMount(path)
  );
}

/** Text in an image has no place in the manifests, so findings about it point to the `image` field. */
function textInImage(container: Container, text: string): Entry {
  return { text, secret: false, ref: childRef(container.ref, 'image') };
}

export function isInImage({ path }: FieldRef): boolean {
  return path.at(-1) === 'image' && typeof path.at(-2) === 'number';
}

function fromListing(container: Container, path: string, listed: ListedFile): File {
  const { type, mode, owner, group, linksTo, text, interpreterLine } = listed;
  const isDirectory = type === 'directory';
  return {
    directory: isDirectory,
    open: isDirectory,
    mode: mode === undefined || type === 'symlink' ? UNKNOWN_MODE : { bits: mode & 0o777, exact: true },
    owner,
    group,
    linksTo,
    content: text === undefined ? undefined : textInImage(container, text),
    isScript: interpreterLine !== undefined,
    imageOf: container,
    imagePath: path,
  };
}

/** What a container finds at start at a path that is outside all its mounts. */
export function imageFile(container: Container, path: string): FileLookup {
  const { image, pod } = container;
  const wanted = canonical(path);
  if (isWithin(path, REPOSITORY)) return { state: 'unknown', path };
  if (isWithin(wanted, TOKEN_DIRECTORY)) {
    const mounted = pod.automountsToken;
    if (mounted) return { state: 'present', path, file: { directory: false, mode: UNKNOWN_MODE, isUncertain: true } };
    const evidence = assumedUnless(!pod.isInjected, 'the injector that the pod asks for adds no token');
    return mounted === false ? { state: 'absent', path, evidence } : { state: 'unknown', path };
  }
  if (image.bakedPlugin !== undefined && path === `${CONFIG_DIRECTORY}/plugin.yaml`) {
    const content = textInImage(container, image.bakedPlugin);
    return { state: 'present', path, file: { directory: false, mode: UNKNOWN_MODE, content } };
  }
  const presence = image.holds(image.listing ? path : wanted);
  if (presence === 'present') {
    const listed = image.listing?.lstat(path);
    const file =
      typeof listed === 'object'
        ? fromListing(container, path, listed)
        : { directory: false, mode: { bits: 0o755, exact: true }, imageOf: container, imagePath: wanted };
    return { state: 'present', path, file };
  }
  // Workload identity webhooks mount tokens under /var/run/secrets, and only the ServiceAccount shows that they will.
  const injectable = isWithin(wanted, '/var/run/secrets') || (!/\/s?bin\/|\/argocd\//.test(path) && pod.isInjected);
  if (presence === 'unknown' || injectable) return { state: 'unknown', path };
  return { state: 'absent', path, evidence: presence === 'absent' ? PROVED : container.usualContents };
}

/** What the listing of a read image says of a file that is in that image, or is an unchanged copy from it. */
export function listedOrigin({ imageOf, imagePath, isUncertain }: File): ListedFile | undefined {
  const listed = imagePath === undefined || isUncertain ? undefined : imageOf?.image.listing?.lstat(imagePath);
  return typeof listed === 'object' ? listed : undefined;
}

/** The text of a script. Of one in an image whose text was not kept, it is the `#!` line and then unknown. */
export function scriptText(file: File): Entry | undefined {
  if (file.content || !file.imageOf) return file.content;
  const line = listedOrigin(file)?.interpreterLine;
  return line === undefined ? undefined : textInImage(file.imageOf, `#!${line}\n${UNKNOWN}`);
}

/**
 * One step in resolving a path through the symlinks of a read image. Undefined if there is none to take.
 *
 * The runtime resolves a mountPath through them too (runc v1.3.0, libcontainer/rootfs_linux.go). A path that leads to
 * such a mount is given the mountPath as it is written, because that is its name everywhere else.
 */
export function throughImageLink(
  container: Container,
  path: string,
  isUnchanged: (link: string) => boolean,
): string | undefined {
  const { listing } = container.image;
  if (!listing || !isKnown(path)) return undefined;
  const wanted = canonical(path);
  const located = container.locate(path)?.mount;
  const aliased = container.linkedMounts.find(
    ({ mount, realPath }) =>
      isWithin(wanted, realPath) && (!located || (mount !== located && realPath.length > located.path.length)),
  );
  if (aliased) return aliased.mount.path + wanted.slice(aliased.realPath.length);
  const link = located ? undefined : listing.firstLink(path);
  if (!link || !isUnchanged(link.path)) return undefined;
  // `..` after a name leads elsewhere if that name is a symlink too.
  if (/[^./]\/+\.\.(?:\/|$)/.test(link.target)) return UNKNOWN;
  return resolvePath(parentOf(link.path), link.target + path.slice(link.path.length));
}
