/** Major and minor as one ordered number: 2.14 is 2014. */
export type Version = number;

export function parseVersion(text: string): Version | undefined {
  const found = /^v?(\d{1,3})\.(\d{1,3})(?:\.\d{1,4})?(?:-rc\d{1,3})?$/.exec(text);
  return found ? Number(found[1]) * 1000 + Number(found[2]) : undefined;
}

type Release = `${number}.${number}`;

/** The releases that the code names, parsed once. */
const RELEASES = new Map<Release, Version | undefined>();

/** False for an unknown version, as is `before`: nothing is assumed. */
export function since(version: Version | undefined, release: Release): boolean {
  if (!RELEASES.has(release)) RELEASES.set(release, parseVersion(release));
  return version !== undefined && version >= (RELEASES.get(release) ?? Infinity);
}

export function before(version: Version | undefined, release: Release): boolean {
  return version !== undefined && !since(version, release);
}
