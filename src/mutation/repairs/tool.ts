import { baseName, isWithin, parentOf } from '../../model/paths.ts';
import type { Container } from '../../model/pod/container.ts';
import type { File } from '../../model/pod/file.ts';
import type { PodFilesystem } from '../../model/pod/filesystem.ts';
import { may } from '../../model/pod/permissions.ts';
import type { Call } from '../../model/run/call.ts';
import { searchPath } from '../../model/run/resolve.ts';
import type { Repair } from '../addition.ts';
import { STAGING_DIRECTORY } from '../sidecars/tools.ts';
import { mountRepair } from './repair.ts';

export interface Staged {
  volume: string;
  /** With a leading slash. */
  path: string;
  file: File;
  /** The init container that writes it. */
  writer: Container;
}

/** The files of this name that init containers provably leave in volumes. */
export function stagedFiles(container: Container, filesystem: PodFilesystem, name: string): Staged[] {
  return [...filesystem.volumeFiles()].flatMap(({ volume, path, file }) => {
    const writer = file.writer?.container;
    const usable = writer?.isInit && baseName(path) === name && container.pod.volumes.has(volume);
    // A tool from a definition comes and goes with its own sidecar.
    const isGenerated = writer?.mounts.some((mount) => mount.path === STAGING_DIRECTORY);
    return usable && !isGenerated ? [{ volume, path, file, writer }] : [];
  });
}

/** Mounts the one staged copy of a program where the call will find it. */
export function toolRepair({ run, command, name, scope, filesystem }: Call): Repair | undefined {
  const [staged, another] = stagedFiles(run.container, filesystem, name);
  if (!staged || another || may(run.container, 'execute', staged.file) === false || staged.file.linksTo !== undefined)
    return undefined;
  const { directories } = searchPath(scope);
  const preferred = directories.includes('/usr/local/bin') ? ['/usr/local/bin', ...directories] : directories;
  const paths = command.text.includes('/') ? [command.text] : preferred.map((directory) => `${directory}/${name}`);
  for (const mountPath of paths.filter((path) => path.startsWith('/'))) {
    const repair = mountRepair(run.container, {
      name: staged.volume,
      mountPath,
      subPath: staged.path.slice(1),
      readOnly: true,
    });
    if (repair) return repair;
  }
  return undefined;
}

/** Mounts the volume that holds the server binary where the sidecar looks for it. */
export function serverRepair(server: Call): Repair | undefined {
  const [{ container }, { filesystem }] = [server.run, server];
  const [staged, another] = stagedFiles(container, filesystem, server.name);
  const wanted = server.command.text;
  if (!staged || another || !wanted.startsWith('/') || !wanted.endsWith(staged.path)) return undefined;
  const mountPath = wanted.slice(0, -staged.path.length);
  const link = staged.file.linksTo;
  if (link?.startsWith('/') && !isWithin(link, mountPath)) return undefined;
  // A whole volume over a directory of the image would hide what is in it.
  if (!isWithin(mountPath, '/var/run/argocd') && container.image.holds(`${parentOf(wanted)}/sh`) !== 'absent')
    return toolRepair(server);
  return mountRepair(container, { name: staged.volume, mountPath });
}
