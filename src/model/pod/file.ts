import type { Entry } from '../data.ts';
import type { KubeObject, Place } from '../object.ts';
import type { Container } from './container.ts';
import type { Mount } from './volume.ts';

export interface File {
  directory: boolean;
  executable: boolean | undefined;
  /** The one user, beside root, who may execute it. */
  owner?: number | undefined;
  /** Its text, when it is a key of a ConfigMap or Secret, or a copy of one. */
  content?: Entry;
  /** The permission bits, for a file of a ConfigMap or Secret volume. */
  mode?: number;
  /** The container whose command put it there. */
  writer?: { container: Container; place: Place };
  /** The container whose image it first came from. */
  imageOf?: Container;
  url?: string;
  linksTo?: string;
}

export interface FoundFile {
  state: 'present';
  path: string;
  file: File;
  mount?: Mount;
}

export interface MissingFile {
  state: 'absent';
  path: string;
  /** False when the absence is only likely. */
  proven: boolean;
  mount?: Mount;
  /** For a volume of keys: the paths that it does hold, and the object that they come from. */
  siblings?: string[];
  holder?: KubeObject;
  /** The path is a link, and this is where it leads. */
  danglesTo?: string;
}

export type FileLookup = FoundFile | MissingFile | { state: 'unknown'; path: string; mount?: Mount };

/** A file with some fields changed. Naming every field keeps all files of one shape, which a spread would not. */
export function changedFile(file: File, changes: Partial<File>): File {
  const { directory, executable, owner, content, mode, writer, imageOf, url, linksTo } = file;
  const copy = { directory, executable, owner, content, mode, writer, imageOf, url, linksTo } satisfies Record<
    keyof File,
    unknown
  >;
  return Object.assign(copy, changes);
}

export const DIRECTORY: File = { directory: true, executable: false };
