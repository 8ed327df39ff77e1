/** Major and minor as one ordered number: 2.14 is 2014. */
export type Version = number;

export function parseVersion(text: string): Version | undefined {
  const found = /^v?(\d{1,3})\.(\d{1,3})(?:\.\d{1,4})?(?:-rc\d{1,3})?$/.exec(text);
  return found ? Number(found[1]) * 1000 + Number(found[2]) : undefined;
}

export function formatVersion(version: Version): string {
  return `${Math.floor(version / 1000)}.${version % 1000}`;
}

type Release = `${number}.${number}`;

/** For an unknown version, both `since` and `before` are false. */
export function since(version: Version | undefined, release: Release): boolean {
  return version !== undefined && version >= (parseVersion(release) ?? Infinity);
}

export function before(version: Version | undefined, release: Release): boolean {
  return version !== undefined && !since(version, release);
}
