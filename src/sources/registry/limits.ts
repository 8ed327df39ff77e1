import { ImageReadError } from './error.ts';

const MIB = 2 ** 20;

/** The longest path on Linux. */
export const PATH_MAX = 4096;

/** Above real images. Listed in docs/limits.md. */
export const IMAGE_LIMITS = {
  layers: 256,
  /** Of all layers together, both as downloaded and as unpacked. */
  bytes: 32 * 1024 * MIB,
  /** Members of all layers together, and also paths of the whole image. */
  entries: 500_000,
  /** Characters in the names, link targets and program headers of those entries. */
  nameText: 64 * MIB,
  /** One index, manifest or image config. */
  documentBytes: 4 * MIB,
  /** Kept of plugin.yaml, passwd, group and the files in the plugin server's folder. The rest have no text. */
  settingsText: MIB,
  /** Kept of other shell scripts. */
  scriptsText: 4 * MIB,
  resolveMs: 60_000,
  readMs: 15 * 60_000,
  /** How long a server may send nothing. */
  silenceMs: 30_000,
  /** The longest Retry-After that is waited for. */
  retryAfterMs: 30_000,
  /** Further images wait their turn. */
  imagesAtOnce: 2,
  diskCacheBytes: 256 * MIB,
  /** Once for layers and documents that are not on disk, and once for finished images. */
  memoryCacheBytes: 32 * MIB,
};

export type ImageLimits = Readonly<typeof IMAGE_LIMITS>;

const COUNTED = {
  layers: 'layers',
  bytes: 'bytes',
  entries: 'entries',
  nameText: 'characters of file names',
} as const;

export function checkLimit(limits: ImageLimits, name: keyof typeof COUNTED, count: number): void {
  if (count <= limits[name]) return;
  throw new ImageReadError(`the image exceeds the limit of ${limits[name].toLocaleString('en-US')} ${COUNTED[name]}`);
}

export function seconds(milliseconds: number): string {
  return `${(milliseconds / 1000).toLocaleString('en-US')} s`;
}
