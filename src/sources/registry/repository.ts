import type { Cache } from './cache.ts';
import type { Query, RegistryClient } from './client.ts';
import { DigestCheck, digestOf, isDigest, shortDigest } from './digest.ts';
import { ImageReadError } from './error.ts';
import type { ImageLimits } from './limits.ts';
import {
  type Artifact,
  type ConfigFile,
  type ImageManifest,
  type Index,
  MANIFEST_TYPES,
  parseConfig,
  parseManifest,
} from './manifest.ts';
import type { ImageName } from './name.ts';
import { Pace } from './pace.ts';
import type { Reply } from './reply.ts';

/** What all reads share. */
export interface Services {
  client: RegistryClient;
  cache: Cache;
  limits: ImageLimits;
}

const ACCEPTED = { manifests: MANIFEST_TYPES.join(', '), blobs: '*/*' };

/** The documents and blobs of one repository, until the signal aborts. */
export class Repository {
  readonly #services: Services;
  readonly #name: ImageName;
  readonly #signal: AbortSignal;
  readonly #pace: Pace;

  constructor(services: Services, name: ImageName, signal: AbortSignal) {
    this.#services = services;
    this.#name = name;
    this.#signal = signal;
    this.#pace = new Pace(signal);
  }

  /** Always asks the registry. HEAD comes first, as Docker Hub does not count it against the rate limit. */
  async digestOfTag(tag: string): Promise<string> {
    const head = await this.#ask('HEAD', 'manifests', tag);
    await head.discard();
    // Some proxies do not know HEAD.
    if (![200, 400, 405, 501].includes(head.status)) throw this.#failure(head, 'manifests', tag);
    const named = digestNamedBy(head);
    if (named) return named;

    const reply = await this.#get('manifests', tag);
    const bytes = await reply.whole(this.#services.limits.documentBytes);
    const digest = digestNamedBy(reply) ?? digestOf(bytes);
    await this.#keep(digest, bytes, reply);
    return digest;
  }

  async manifest(digest: string): Promise<Index | ImageManifest | Artifact> {
    return parseManifest(await this.#document('manifests', digest));
  }

  async config(digest: string): Promise<ConfigFile> {
    return parseConfig(await this.#document('blobs', digest));
  }

  /** The caller verifies it. */
  blob(digest: string): Promise<Reply> {
    return this.#get('blobs', digest);
  }

  async #document(kind: Query['kind'], digest: string): Promise<Buffer> {
    // Parsing many documents from memory would otherwise be one turn of the event loop.
    if (this.#pace.due) await this.#pace.rest();
    const cached = await this.#services.cache.get(`document ${digest}`);
    if (cached) return cached;
    const reply = await this.#get(kind, digest);
    const bytes = await reply.whole(this.#services.limits.documentBytes);
    await this.#keep(digest, bytes, reply);
    return bytes;
  }

  async #keep(digest: string, bytes: Buffer, { url }: Reply): Promise<void> {
    if (!new DigestCheck(digest).add(bytes).matches())
      throw new ImageReadError(`what ${url.host} sent does not have the digest ${shortDigest(digest)}`);
    await this.#services.cache.set(`document ${digest}`, bytes);
  }

  async #get(kind: Query['kind'], id: string): Promise<Reply> {
    const reply = await this.#ask('GET', kind, id);
    if (reply.status === 200) return reply;
    await reply.discard();
    throw this.#failure(reply, kind, id);
  }

  #ask(method: Query['method'], kind: Query['kind'], id: string): Promise<Reply> {
    return this.#services.client.ask(this.#name, { method, kind, id, accept: ACCEPTED[kind] }, this.#signal);
  }

  /** The body is never quoted, as a server may repeat a credential or a signed URL in it. */
  #failure({ url, status }: Reply, kind: Query['kind'], id: string): ImageReadError {
    if (status !== 404) return new ImageReadError(`${url.host} answered ${status}`);
    const what = isDigest(id) ? `${kind === 'blobs' ? 'blob' : 'manifest'} ${shortDigest(id)}` : `tag ${id}`;
    return new ImageReadError(`${url.host} answered 404 for the ${what} of ${this.#name.repository}`);
  }
}

function digestNamedBy({ status, headers }: Reply): string | undefined {
  const digest = headers['docker-content-digest'];
  return status === 200 && typeof digest === 'string' && isDigest(digest) ? digest : undefined;
}
