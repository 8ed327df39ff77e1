/** A compiled program, as one platform of an image has it. */
export interface Binary {
  /** The architecture of the image that holds it. */
  platform: string;
  /** The architecture that it was compiled for. */
  architecture: string | undefined;
  /** The path of its dynamic loader, if it is known to need one. */
  loader: string | undefined;
}

/** A file of an image. A fact in which the image's platforms differ is left out. */
export interface ListedFile {
  type: 'file' | 'directory' | 'symlink';
  mode: number | undefined;
  owner: number | undefined;
  group: number | undefined;
  linksTo: string | undefined;
  text: string | undefined;
  /** The `#!` line of a script, without those two characters. */
  interpreterLine: string | undefined;
  /** One for each platform. Empty unless it is a compiled program on all of them. */
  binaries: readonly Binary[];
}

/** The files of an image that was read. An answer holds on every platform that the pod may run on. */
export interface ImageListing {
  /** Follows the symlinks among the parents of a path, and not the path itself. */
  lstat(path: string): ListedFile | 'absent' | 'unknown';
  /** Follows every symlink. */
  stat(path: string): ListedFile | 'absent' | 'unknown';
  /** The path with every symlink resolved. It is UNKNOWN if the platforms differ. */
  realPath(path: string): string;
  /** The names in some directories, on the first platform. It goes through the whole listing. */
  namesIn(directories: readonly string[]): string[];
  /** Whether any directory may hold a program of this name. */
  mayHaveProgram(name: string): boolean;
  /** The outermost symlink in a path. Its target is UNKNOWN if the platforms differ. */
  firstLink(path: string): { path: string; target: string } | undefined;
}
