import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../text/quote.ts';
import { type Endpoint, openEndpoint } from '../http/endpoint.ts';
import { sharedController, untilAborted } from './cancel.ts';
import { codeOf, ImageReadError } from './error.ts';
import { isListed } from './hosts.ts';
import { seconds } from './limits.ts';
import { canonicalHost } from './name.ts';
import { Reply } from './reply.ts';

export interface Request {
  method: 'GET' | 'HEAD' | 'POST';
  url: URL;
  headers: OutgoingHttpHeaders;
  body?: string;
}

export interface ConnectionOptions {
  allowedHosts: readonly string[] | undefined;
  environment: NodeJS.ProcessEnv;
  silenceMs: number;
}

/** A server gave no answer in HTTP. */
export class ConnectionError extends ImageReadError {
  readonly host: string;
  readonly untrusted: boolean;

  constructor(host: string, error: unknown) {
    const code = codeOf(error);
    const untrusted = /CERT|SIGNATURE|ISSUER/.test(code);
    super(untrusted ? `the certificate of ${host} is not trusted (${code})` : `${host} could not be reached (${code})`);
    this.host = host;
    this.untrusted = untrusted;
  }
}

interface Pool {
  endpoint: Promise<Endpoint>;
  closing: AbortController;
}

const MAX_POOLS = 256;

/** Every request leaves through here, so the list of allowed hosts holds for all of them. */
export class Connections {
  readonly #options: ConnectionOptions;
  readonly #pools = new LRUCache<string, Pool>({ max: MAX_POOLS, dispose: ({ closing }) => closing.abort() });

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  checkAllowed(url: URL): void {
    const { allowedHosts } = this.#options;
    if (!allowedHosts || isListed(allowedHosts, url)) return;
    throw new ImageReadError(`the host ${canonicalHost(url.host)} is not in images.registries`);
  }

  /** Sends one request, and follows no redirect. */
  async send(request: Request, signal: AbortSignal): Promise<Reply> {
    signal.throwIfAborted();
    const { url } = request;
    this.checkAllowed(url);
    const endpoint = await this.#endpointFor(url);
    try {
      const response = await untilAborted(this.#exchange(endpoint, request, signal), signal);
      return new Reply(url, response, this.#options.silenceMs);
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof ImageReadError ? error : new ConnectionError(url.host, error);
    }
  }

  close(): void {
    this.#pools.clear();
  }

  #exchange(endpoint: Endpoint, request: Request, signal: AbortSignal): Promise<IncomingMessage> {
    const { method, url, headers, body } = request;
    const { silenceMs } = this.#options;
    return new Promise((resolve, reject) => {
      const sent = endpoint({ method, path: url.pathname + url.search, headers });
      let waiting = true;
      const stopWaiting = (): void => {
        waiting = false;
        clearTimeout(timer);
      };
      const abort = (): void => {
        stopWaiting();
        sent.destroy();
      };
      const timer = setTimeout(() => {
        reject(new ImageReadError(`${url.host} did not answer within ${seconds(silenceMs)}`));
        abort();
      }, silenceMs);
      sent.on('response', (response) => {
        stopWaiting();
        resolve(response);
      });
      sent.on('error', (error) => {
        // A server may close an idle connection just as it is used again.
        const stale = waiting && sent.reusedSocket && codeOf(error) === 'ECONNRESET';
        stopWaiting();
        if (stale) resolve(this.#exchange(endpoint, request, signal));
        else reject(error);
      });
      sent.on('close', () => signal.removeEventListener('abort', abort));
      signal.addEventListener('abort', abort);
      if (signal.aborted) abort();
      else sent.end(body);
    });
  }

  async #endpointFor(url: URL): Promise<Endpoint> {
    let pool = this.#pools.get(url.origin);
    if (!pool) {
      const closing = sharedController();
      const { environment } = this.#options;
      pool = { closing, endpoint: openEndpoint(new URL(url.origin), { environment, closed: closing.signal }) };
      this.#pools.set(url.origin, pool);
    }
    try {
      return await pool.endpoint;
    } catch (error) {
      throw new ImageReadError(`the setting ${messageOf(error)}`);
    }
  }
}
