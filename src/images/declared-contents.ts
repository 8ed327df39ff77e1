// The contents of an image as the config file holds them. schemas/config.schema.json describes the fields.

import { parentsOf } from '../model/paths.ts';
import type { Image } from '../model/pod/image.ts';
import { UNKNOWN } from '../text/unknown.ts';
import type { ImageConfig, ImageContents, ImageEntry, ProgramHeader } from './contents.ts';
import { architecturesToRead, imageOn } from './platforms.ts';

/** Files that are alike but for their paths. */
export interface DeclaredFiles {
  paths: string[];
  type?: ImageEntry['type'];
  mode?: string;
  owner?: number;
  group?: number;
  linksTo?: string;
  elf?: string;
  loader?: string;
  interpreter?: string;
  text?: string;
  partial?: boolean;
}

export interface DeclaredPlatform extends Partial<Omit<ImageConfig, 'entrypoint'>> {
  architecture: string;
  /** False if it is not known. */
  entrypoint?: readonly string[] | false;
  files?: DeclaredFiles[];
}

export interface DeclaredContents {
  digest?: string;
  index?: boolean;
  platforms: DeclaredPlatform[];
}

const DIRECTORY: ImageEntry = { type: 'directory', mode: 0o755, owner: 0, group: 0 };

function headerOf({ elf, loader, interpreter, text }: DeclaredFiles): ProgramHeader | undefined {
  if (elf !== undefined) return { format: 'elf', architecture: elf, loader };
  const line = interpreter ?? /^#!(.*)/.exec(text ?? '')?.[1];
  return line === undefined ? undefined : { format: 'script', line };
}

function contentsOf({ architecture, files, entrypoint = [], ...config }: DeclaredPlatform): ImageContents {
  const entries = new Map<string, ImageEntry>([['/', DIRECTORY]]);
  for (const group of files ?? []) {
    const { paths, linksTo, text, partial, mode = '0755', owner = 0 } = group;
    const type = group.type ?? (linksTo === undefined ? 'file' : 'symlink');
    const entry = { type, mode: parseInt(mode, 8), owner, group: group.group ?? 0, linksTo, text, partial };
    for (const path of paths) {
      for (const parent of parentsOf(path)) if (!entries.has(parent)) entries.set(parent, DIRECTORY);
      entries.set(path, { ...entry, header: headerOf(group) });
    }
  }
  const defaults = { user: '', env: [], cmd: [], workingDirectory: '', volumes: [] };
  return { architecture, config: { ...defaults, ...config, entrypoint: entrypoint || [UNKNOWN] }, entries };
}

/** Returns the image as a pod on the given nodes would have it. */
export function declaredContents({ index, platforms }: DeclaredContents): (nodes: readonly string[]) => Image {
  const offered = { architectures: platforms.map(({ architecture }) => architecture), isIndex: index === true };
  // A platform with no list of files is only known to exist.
  const listed = platforms.filter(({ files }) => files !== undefined).map(contentsOf);
  return (nodes) => {
    const wanted = architecturesToRead(offered, nodes);
    const known = listed.filter(({ architecture }) => wanted.includes(architecture));
    return imageOn(known.length === wanted.length ? known : [], offered);
  };
}
