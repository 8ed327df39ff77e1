// Finds out which build of a program a call runs, because the accepted flags depend on the release.

import type { File } from '../model/pod/file.ts';
import type { Call } from '../model/run/call.ts';
import { parseVersion, type Version } from '../model/version.ts';
import { Evidence } from '../text/evidence.ts';

/** The file that a call runs, when that is known. */
export function binaryOf({ resolution }: Pick<Call, 'resolution'>): File | undefined {
  return 'found' in resolution ? resolution.found.file : undefined;
}

/** The release named in the URL that a program was downloaded from. */
export function downloadedVersion(call: Pick<Call, 'resolution'>): Version | undefined {
  const release = /(?:\/|%2F|[-_])v?(\d{1,3}\.\d{1,3})\.\d{1,3}(?=[/_-])/.exec(
    binaryOf(call)?.url?.replace(/^\w+:\/\/[^/]*/, '') ?? '',
  );
  return parseVersion(release?.[1] ?? '');
}

/** Whether a call runs the build that the official image ships, whose flags are all known. */
export function isBundled(call: Pick<Call, 'resolution'>): boolean {
  const { imageOf, imagePath, isUncertain } = binaryOf(call) ?? {};
  return imageOf?.image.isOfficial === true && imagePath !== undefined && !isUncertain;
}

/** The evidence that the flag table is complete for the build that a call runs. */
export function hasKnownFlags(call: Pick<Call, 'resolution'>, name: string): Evidence {
  const bundled = isBundled(call) ? binaryOf(call)?.imageOf?.imageEvidence : undefined;
  return bundled ?? Evidence.assumed(`this release of ${name} has the same flags as the releases that Argo CD ships`);
}

/** Whether a call runs a program of an image whose release of it is recent. A listing does not tell the release. */
export function isFromKnownImage(call: Pick<Call, 'resolution'>, name: string): boolean {
  const image = binaryOf(call)?.imageOf?.image;
  return !image?.listing && image?.holds(`/usr/local/bin/${name}`) === 'present';
}
