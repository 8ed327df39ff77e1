import { quote } from '../../text/quote.ts';
import { ImageReadError } from './error.ts';
import type { Platform } from './manifest.ts';
import type { Repository } from './repository.ts';

// The spellings follow containerd/platforms, database.go.

const ALIASES = new Map([
  ['x86_64', 'amd64'],
  ['x86-64', 'amd64'],
  ['aarch64', 'arm64'],
  ['i386', '386'],
  ['armhf', 'arm'],
  ['armel', 'arm'],
]);

/** What a usual node takes, best first. Any other variant comes after these. */
const VARIANTS = new Map([
  ['amd64', ['', 'v1']],
  ['arm64', ['', 'v8', '8', 'v8.0']],
  ['arm', ['v7', '7', '', 'v6', '6', 'v5', '5']],
]);

/** Members of an index that are fetched only to learn their platform. */
const MAX_OPENED = 32;

export interface Platforms {
  isIndex: boolean;
  /** For each Linux architecture, the digest of the manifest that a node would run. */
  manifests: ReadonlyMap<string, string>;
}

export async function platformsOf(repository: Repository, root: string): Promise<Platforms> {
  const best = new Map<string, { digest: string; rank: number }>();
  const offer = (digest: string, platform: Platform): void => {
    const spelt = platform.architecture.toLowerCase();
    const architecture = ALIASES.get(spelt) ?? spelt;
    if (!/^(?:linux)?$/i.test(platform.os) || !/^(?!unknown$)[a-z0-9]{1,16}$/.test(architecture)) return;
    const variants = VARIANTS.get(architecture) ?? [''];
    const rank = variants.includes(platform.variant) ? variants.indexOf(platform.variant) : variants.length;
    if (rank < (best.get(architecture)?.rank ?? Infinity)) best.set(architecture, { digest, rank });
  };

  let isIndex = false;
  const unopened = [root];
  for (const digest of unopened) {
    const manifest = await repository.manifest(digest);
    isIndex ||= manifest.kind === 'index';
    if (manifest.kind === 'image') offer(digest, (await repository.config(manifest.config)).platform);
    if (manifest.kind === 'artifact' && digest === root)
      throw new ImageReadError(`it is not a container image, but has the type ${quote(manifest.type)}`);
    for (const member of manifest.kind === 'index' ? manifest.members : []) {
      if (member.platform) offer(member.digest, member.platform);
      else if (unopened.push(member.digest) > MAX_OPENED + 1)
        throw new ImageReadError(`the index exceeds the limit of ${MAX_OPENED} members with no platform`);
    }
  }
  if (best.size === 0) throw new ImageReadError('the image is not built for Linux');
  return { isIndex, manifests: new Map([...best].map(([architecture, { digest }]) => [architecture, digest])) };
}
