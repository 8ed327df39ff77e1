import type { Version } from '../version.ts';
import type { ImageListing } from './image-listing.ts';

/** `unlikely` means probably absent, but not proved. */
export type Presence = 'present' | 'absent' | 'unlikely' | 'unknown';

/** What is known of one container image. Anything left out is unknown. */
export interface Image {
  /** These facts are certain. That holds for a known release of the official image, and for read and declared images. */
  proven: boolean;
  /** The official Argo CD image. Its tag names either a release that cmp-guard knows, or no release. */
  isOfficial?: boolean;
  argocdVersion?: Version;
  /** Its registry was asked for it, and gave no answer. */
  isUnread?: boolean;
  /** Its files, if it was read. */
  listing?: ImageListing | undefined;
  /** The architectures that a read image is built for, and whether an index lists them. */
  builtFor?: { architectures: readonly string[]; isIndex: boolean } | undefined;
  user?: number;
  /** Set if its USER is a name, and not a number. */
  userName?: string | undefined;
  /** Every variable that it sets. */
  env?: ReadonlyMap<string, string>;
  entrypoint?: readonly string[];
  /** The arguments that follow the entrypoint when the container gives none. */
  cmd?: readonly string[] | undefined;
  workingDirectory?: string;
  /** The paths of its VOLUMEs, which a read-only root file system does not cover. */
  volumes?: readonly string[];
  /** What `sh` is. An old dash has no pipefail, a new one has it, and any other may. */
  sh?: 'old-dash' | 'dash' | 'new-dash' | 'busybox';
  hasCaBundle?: boolean;
  /** /var/run is a link to /run. */
  linksRun?: boolean;
  /** The text of a plugin.yaml that is built into the image. */
  bakedPlugin?: string;
  holds(path: string): Presence;
  homeOf(user: number): string | undefined;
  /** The user's group, if the user is in exactly one. */
  groupOf?(user: number): number | undefined;
  writable(path: string, user: number): boolean | undefined;
}

export const UNKNOWN_IMAGE: Image = {
  proven: false,
  holds: () => 'unknown',
  homeOf: () => undefined,
  writable: () => undefined,
};
