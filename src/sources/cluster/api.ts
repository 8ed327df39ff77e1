import type { ClientRequest } from 'node:http';
import type { RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { retryAfterMs } from '../http/retry-after.ts';
import type { ItemSink } from './list-reader.ts';
import { type ApiResponse, type LineSink, readResponse } from './response.ts';

export interface ApiRequestOptions {
  body?: unknown;
  contentType?: string;
  timeoutMs?: number;
  /** For a list, which is then parsed as it arrives. */
  items?: ItemSink;
  /** For a watch. The request resolves when the server ends it. */
  lines?: LineSink;
  /** For a caller with no deadline. It retries as client-go does, and the timeout is for each try, without its login. */
  patient?: boolean;
}

/** The Kubernetes API as raw JSON. Rejects only on a network failure or a timeout; any status is an answer. */
export interface Api {
  request(method: string, path: string, options?: ApiRequestOptions): Promise<ApiResponse>;
}

/** How to reach one API server, and as whom. */
export interface Transport {
  /** The headers and client certificate for the next request. */
  credentials(): Promise<RequestOptions>;
  /** Makes the next `credentials()` log in again, unless that has happened since these were given out. */
  forget(refused: RequestOptions): void;
  open(options: RequestOptions): ClientRequest;
  /** Aborted when the connection is closed for good. */
  closed: AbortSignal;
}

const DEFAULT_TIMEOUT_MS = 10_000;
// As in client-go, rest/request.go and rest/with_retry.go.
const MOST_RETRIES = 10;
const PAUSE_AFTER_DROP_MS = 1000;

/** The connection ended before any answer. */
class Dropped extends Error {}

export function createApi(transport: Transport): Api {
  /** Tries again only where that needs no pause: after a kept connection that was closed, and once after a 401. */
  async function send(method: string, path: string, options: ApiRequestOptions): Promise<ApiResponse> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, patient } = options;
    const deadline = performance.now() + timeoutMs;
    const limited = <T>(work: Promise<T>): Promise<T> =>
      within(patient ? timeoutMs : deadline - performance.now(), work, timeoutMs);
    for (let mayLogIn = true; ;) {
      const credentials = await (patient ? transport.credentials() : limited(transport.credentials()));
      const request = transport.open({ ...credentials, method, path });
      try {
        const response = await limited(exchange(request, options));
        if (response.status !== 401 || !mayLogIn) return response;
        transport.forget(credentials);
        mayLogIn = false;
      } catch (error) {
        request.destroy();
        // Each failure takes one connection out of the pool, so this ends on a new one.
        if (!(error instanceof Dropped && request.reusedSocket)) throw error;
      }
    }
  }

  return {
    async request(method, path, options = {}) {
      for (let left = options.patient ? MOST_RETRIES : 0; left > 0; left--) {
        let pauseMs: number | undefined = PAUSE_AFTER_DROP_MS;
        try {
          const response = await send(method, path, options);
          pauseMs = pauseAskedBy(response);
          if (pauseMs === undefined || pauseMs > (options.timeoutMs ?? DEFAULT_TIMEOUT_MS)) return response;
        } catch (error) {
          if (!(error instanceof Dropped && method === 'GET')) throw error;
        }
        await sleep(pauseMs, undefined, { signal: transport.closed });
      }
      return send(method, path, options);
    },
  };
}

/** The status and the API server's own words for it, as in "403 secrets "x" is forbidden: ...". */
export function describeStatus({ status, body }: ApiResponse): string {
  const message = (body as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? `${status} ${message}` : `status ${status}`;
}

/** An answer other than the one that was needed. */
export class StatusError extends Error {
  readonly status: number;
  /** How long the server asked to be left alone. */
  readonly pauseMs: number;

  constructor(attempt: string, response: ApiResponse) {
    super(`cannot ${attempt}: ${describeStatus(response)}`);
    this.status = response.status;
    this.pauseMs = pauseAskedBy(response) ?? 0;
  }
}

function pauseAskedBy({ status, retryAfter }: ApiResponse): number | undefined {
  return status === 429 || status >= 500 ? retryAfterMs(retryAfter) : undefined;
}

function within<T>(leftMs: number, work: Promise<T>, timeoutMs: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new Error(`the API server did not answer within ${Math.round(timeoutMs)} ms`));
    const timer = setTimeout(giveUp, Math.max(leftMs, 0));
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function exchange(
  request: ClientRequest,
  { body, contentType, items, lines }: ApiRequestOptions,
): Promise<ApiResponse> {
  return new Promise((resolve, reject) => {
    let answered = false;
    request.on('response', (response) => {
      answered = true;
      readResponse(response, items, lines).then(resolve, reject);
    });
    request.on('error', (cause: NodeJS.ErrnoException) => {
      const dropped = !answered && (cause.code === 'ECONNRESET' || cause.code === 'EPIPE');
      const message = `cannot reach the API server: ${cause.message || cause.code}`;
      reject(dropped ? new Dropped(message, { cause }) : new Error(message, { cause }));
    });
    request.setHeader('accept', 'application/json');
    if (body !== undefined) request.setHeader('content-type', contentType ?? 'application/json');
    // Given a string, Node would encode the headers along with it.
    request.end(body === undefined ? undefined : Buffer.from(JSON.stringify(body)));
  });
}
