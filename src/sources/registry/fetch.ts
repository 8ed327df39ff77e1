import { setTimeout } from 'node:timers/promises';
import { retryAfterMs } from '../http/retry-after.ts';
import type { Connections, Request } from './connections.ts';
import { ImageReadError } from './error.ts';
import { isLoopback } from './hosts.ts';
import { seconds } from './limits.ts';
import type { Reply } from './reply.ts';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const BUSY = [429, 502, 503, 504];
/** The pause before each further attempt, where the server names none. */
const PAUSES_MS = [250, 500, 1000];

/** The way to one registry, and to the servers that it sends its clients to. */
export interface Route {
  connections: Connections;
  registry: URL;
  maxRetryAfterMs: number;
}

/** Follows redirects, and tries a busy server again. */
export async function fetchReply(route: Route, first: Request, signal: AbortSignal): Promise<Reply> {
  let request = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const reply = await sendPatiently(route, request, signal);
    const { location } = reply.headers;
    // The body of a POST is a credential.
    if (!REDIRECTS.includes(reply.status) || !location || request.method === 'POST') return reply;
    await reply.discard();
    const { authorization: _credential, ...headers } = request.headers;
    request = { method: request.method, url: nextUrl(route, location, request.url), headers };
  }
  throw new ImageReadError(`${first.url.host} redirected more than ${MAX_REDIRECTS} times`);
}

/** A URL that the server at `from` named. Only a registry that speaks plain http itself may lead to plain http. */
export function nextUrl({ registry }: Route, text: string, from: URL): URL {
  const url = URL.canParse(text, from.href) ? new URL(text, from) : undefined;
  if (url?.protocol === 'https:') return url;
  if (url?.protocol !== 'http:') throw new ImageReadError(`${from.host} pointed to an address that is not an http URL`);
  if (registry.protocol === 'http:' && (isLoopback(url) || !isLoopback(registry))) return url;
  throw new ImageReadError(`${from.host} pointed to ${url.host} over plain http`);
}

async function sendPatiently(route: Route, request: Request, signal: AbortSignal): Promise<Reply> {
  for (const usualMs of PAUSES_MS) {
    const reply = await route.connections.send(request, signal);
    if (!BUSY.includes(reply.status)) return reply;
    await reply.discard();
    const pauseMs = retryAfterMs(reply.headers['retry-after']) ?? usualMs;
    if (pauseMs > route.maxRetryAfterMs)
      throw new ImageReadError(`${reply.url.host} answered ${reply.status}, and asked to wait ${seconds(pauseMs)}`);
    await setTimeout(pauseMs, undefined, { signal });
  }
  return route.connections.send(request, signal);
}
