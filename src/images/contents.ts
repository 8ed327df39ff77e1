/** How the kernel starts a file, as its first bytes tell. */
export type ProgramHeader =
  | { format: 'script'; /** The first line, without `#!` and the line feed. */ line: string }
  | {
      format: 'elf';
      /** In Go's words, as nodes and image indexes use them: `amd64`, `arm64`. Absent for a machine with no such name. */
      architecture?: string;
      /** The dynamic loader. `false` means that the program needs none. Absent if that could not be read. */
      loader?: string | false;
    };

/** One path of an image. A hard link is listed as a file, with the facts of its target. */
export interface ImageEntry {
  type: 'file' | 'directory' | 'symlink' | 'special';
  mode: number;
  owner: number;
  group: number;
  /** The target of a symlink as written, so it may be relative. */
  linksTo?: string;
  header?: ProgramHeader;
  /** Kept for a few small files only: plugin.yaml, /etc/passwd, /etc/group and shell scripts. */
  text?: string;
  /** A directory with more entries than are listed. Only a declaration in the config file has such. */
  partial?: boolean;
}

/** The part of an image's configuration that decides how a container starts. OCI image-spec 1.1, config.md. */
export interface ImageConfig {
  user: string;
  env: readonly string[];
  entrypoint: readonly string[];
  cmd: readonly string[];
  workingDirectory: string;
  /** The paths of its VOLUMEs. */
  volumes: readonly string[];
}

/** An image for one Linux architecture, with its layers applied. */
export interface ImageContents {
  architecture: string;
  config: ImageConfig;
  /** By absolute path. No parent in a path is a symlink, every parent is listed, and so is `/`. */
  entries: ReadonlyMap<string, ImageEntry>;
}

/** What a reference points to at one moment. */
export interface ResolvedImage {
  reference: string;
  /** The digest of the index, or of the manifest if there is no index. */
  digest: string;
  /** The Linux architectures that it is built for. */
  architectures: readonly string[];
  /** A runtime refuses an index that lacks the node's platform, but may pull a lone manifest of any. */
  isIndex: boolean;
}
