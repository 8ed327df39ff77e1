import { quote } from '../../text/quote.ts';
import { isDigest } from './digest.ts';
import { ImageReadError } from './error.ts';

// This follows distribution/reference, normalize.go.

export const DOCKER_HUB = 'docker.io';
export const DOCKER_HUB_API = 'registry-1.docker.io';

export interface ImageName {
  /** In lower case, with its port if it has one. */
  host: string;
  repository: string;
  tag: string;
  digest: string | undefined;
}

const HOST = /^(?:[a-z0-9][a-z0-9.-]*|\[[a-f0-9:]+\])(?::\d{1,5})?$/;
const COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;

/** Docker Hub has three names. */
export function canonicalHost(host: string): string {
  const lower = host.toLowerCase();
  return lower === 'index.docker.io' || lower === DOCKER_HUB_API ? DOCKER_HUB : lower;
}

export function parseImageName(reference: string): ImageName {
  const [, name = '', tag = 'latest', digest] = /^([^@]{1,255}?)(?::([^:/@]*))?(?:@(.*))?$/.exec(reference) ?? [];
  const parts = name.split('/');
  const hasHost = parts.length > 1 && /[.:A-Z]|^localhost$/.test(parts[0] ?? '');
  const host = hasHost ? canonicalHost(parts.shift() ?? '') : DOCKER_HUB;
  const valid =
    HOST.test(host) &&
    URL.canParse(`https://${host}`) &&
    parts.every((part) => COMPONENT.test(part)) &&
    TAG.test(tag) &&
    (digest === undefined || isDigest(digest));
  if (!valid) throw new ImageReadError(`${quote(reference)} is not a valid image reference`);
  if (host === DOCKER_HUB && parts.length === 1) parts.unshift('library');
  return { host, repository: parts.join('/'), tag, digest };
}
