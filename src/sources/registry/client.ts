import { LRUCache } from 'lru-cache';
import { authorize, type Grant } from './authorize.ts';
import { type Challenge, parseChallenge } from './challenge.ts';
import { ConnectionError, Connections, type Request } from './connections.ts';
import { ImageReadError } from './error.ts';
import { fetchReply, type Route } from './fetch.ts';
import { isLoopback } from './hosts.ts';
import type { ImageLimits } from './limits.ts';
import type { CredentialLookup } from './login.ts';
import { canonicalHost, DOCKER_HUB, DOCKER_HUB_API, type ImageName } from './name.ts';
import type { Reply } from './reply.ts';
import { SharedWork } from './shared-work.ts';

export interface ClientOptions {
  /** By host, or `*` for every other. A mirror replaces the registry, with no fallback. */
  mirrors?: ReadonlyMap<string, URL> | undefined;
  /** If given, no other host is contacted. That holds for mirrors, token services and redirects too. */
  allowedHosts?: readonly string[] | undefined;
  credentials?: CredentialLookup | undefined;
  /** For HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
  environment: NodeJS.ProcessEnv;
}

/** What to get from a repository. OCI distribution-spec 1.1, "Pull". */
export interface Query {
  method: 'GET' | 'HEAD';
  kind: 'manifests' | 'blobs';
  /** A tag or a digest. */
  id: string;
  accept: string;
}

const MAX_REMEMBERED = 256;

/** Finds an image's registry and logs in to it. */
export class RegistryClient {
  readonly #connections: Connections;
  readonly #mirrors: ReadonlyMap<string, URL>;
  readonly #credentials: CredentialLookup | undefined;
  readonly #maxRetryAfterMs: number;
  readonly #grants = new LRUCache<string, Grant>({ max: MAX_REMEMBERED });
  readonly #logins = new SharedWork<Grant>();
  /** The loopback registries that turned out to speak plain http. */
  readonly #plain = new LRUCache<string, true>({ max: MAX_REMEMBERED });

  constructor({ mirrors = new Map(), allowedHosts, credentials, environment }: ClientOptions, limits: ImageLimits) {
    this.#connections = new Connections({ allowedHosts, environment, silenceMs: limits.silenceMs });
    this.#mirrors = new Map([...mirrors].map(([host, url]) => [canonicalHost(host), url]));
    this.#credentials = credentials;
    this.#maxRetryAfterMs = limits.retryAfterMs;
  }

  /** Throws if the image's registry may not be contacted, so that the cache gives no answer for it either. */
  checkAllowed(name: ImageName): void {
    this.#connections.checkAllowed(this.#mirrorOf(name) ?? registryOf(name));
  }

  /** The last answer, after logins and redirects. It throws where the registry refuses access. */
  async ask(name: ImageName, query: Query, signal: AbortSignal): Promise<Reply> {
    const askAt = (registry: URL): Promise<Reply> => this.#askAt(registry, name.repository, query, signal);
    const mirror = this.#mirrorOf(name);
    if (mirror) return askAt(mirror);
    const secure = registryOf(name);
    if (!isLoopback(secure)) return askAt(secure);

    // As docker does, try a loopback registry over https and then over plain http.
    const plain = new URL(`http://${name.host}`);
    if (this.#plain.has(name.host)) return askAt(plain);
    try {
      return await askAt(secure);
    } catch (error) {
      if (!(error instanceof ConnectionError) || error.untrusted || error.host !== secure.host) throw error;
    }
    const reply = await askAt(plain);
    // An https server answers plain http with 400.
    if (reply.status !== 400) this.#plain.set(name.host, true);
    return reply;
  }

  close(): void {
    this.#connections.close();
  }

  #mirrorOf({ host }: ImageName): URL | undefined {
    return this.#mirrors.get(host) ?? this.#mirrors.get('*');
  }

  async #askAt(registry: URL, repository: string, query: Query, signal: AbortSignal): Promise<Reply> {
    const route = { connections: this.#connections, registry, maxRetryAfterMs: this.#maxRetryAfterMs };
    const root = `${registry.origin}${registry.pathname.replace(/\/(?:v2\/?)?$/, '')}/v2/${repository}`;
    const send = (url: URL, grant: Grant | undefined): Promise<Reply> => {
      const headers: Request['headers'] = {
        accept: query.accept,
        ...(grant && { authorization: grant.authorization }),
      };
      return fetchReply(route, { method: query.method, url, headers }, signal);
    };
    // Another server's challenge is never answered, as the login is for the registry alone.
    const refused = ({ url, status }: Reply): boolean => url.origin === registry.origin && [401, 403].includes(status);

    const url = new URL(`${root}/${query.kind}/${query.id}`);
    const earlier = this.#grants.get(root);
    let reply = await send(url, earlier);
    if (earlier && refused(reply) && !challengeIn(reply)) {
      // Some registries refuse an expired token with no new challenge.
      await reply.discard();
      this.#grants.delete(root);
      reply = await send(url, undefined);
    }
    if (!refused(reply)) return reply;
    await reply.discard();
    const challenge = challengeIn(reply);
    if (!challenge) throw new ImageReadError(`${registry.host} answered ${reply.status}, and offered no way to log in`);

    const grant = await this.#logIn(root, route, repository, challenge, signal);
    const challenger = reply.url;
    reply = await send(challenger, grant);
    if (refused(reply) && reply.url.href !== challenger.href && challengeIn(reply)) {
      // The registry sent the request on to another of its own paths, which asks for the login in its turn.
      await reply.discard();
      reply = await send(reply.url, grant);
    }
    if (!refused(reply)) return reply;
    await reply.discard();
    this.#grants.delete(root);
    throw new ImageReadError(`${registry.host} answered ${reply.status}, and ${grant.ifRefused}`);
  }

  #logIn(key: string, route: Route, repository: string, challenge: Challenge, signal: AbortSignal): Promise<Grant> {
    return this.#logins.run(key, signal, async (shared) => {
      const grant = await authorize(route, repository, challenge, this.#credentials, shared);
      this.#grants.set(key, grant, { ttl: grant.lifetimeMs });
      return grant;
    });
  }
}

function registryOf({ host }: ImageName): URL {
  return new URL(`https://${host === DOCKER_HUB ? DOCKER_HUB_API : host}`);
}

function challengeIn({ status, headers }: Reply): Challenge | undefined {
  return status === 401 ? parseChallenge(headers['www-authenticate'] ?? '') : undefined;
}
