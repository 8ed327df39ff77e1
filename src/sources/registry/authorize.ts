import { dig, numberOf, textOf } from '../../model/fields.ts';
import { messageOf } from '../../text/quote.ts';
import type { Challenge } from './challenge.ts';
import type { Request } from './connections.ts';
import { ImageReadError } from './error.ts';
import { fetchReply, nextUrl, type Route } from './fetch.ts';
import { jsonIn } from './json.ts';
import type { CredentialLookup, Login } from './login.ts';
import { canonicalHost } from './name.ts';

// The requests follow containerd, core/remotes/docker/auth/fetch.go.

/** The answer to a challenge. */
export interface Grant {
  authorization: string;
  lifetimeMs: number;
  /** Ends the message if the registry refuses it. */
  ifRefused: string;
}

/** For a token that states no lifetime. A password is looked up again as often. */
const USUAL_LIFETIME_MS = 60_000;
const MAX_TOKEN_BYTES = 2 ** 20;

export async function authorize(
  route: Route,
  repository: string,
  challenge: Challenge,
  credentials: CredentialLookup | undefined,
  signal: AbortSignal,
): Promise<Grant> {
  const { host } = route.registry;
  let login: Login | undefined;
  let ifRefused: string;
  try {
    login = await credentials?.(canonicalHost(host), repository, signal);
    ifRefused = login ? 'refused the login' : 'no login for it was found';
  } catch (error) {
    // A public image needs no login, so a broken helper matters only after a refusal.
    signal.throwIfAborted();
    ifRefused = messageOf(error);
  }
  const grant = { lifetimeMs: USUAL_LIFETIME_MS, ifRefused };

  if (login?.kind === 'registry-token')
    return { ...grant, authorization: bearer(login.token, `the login for ${host}`) };
  if (challenge.scheme === 'basic') {
    if (login?.kind === 'password') return { ...grant, authorization: basic(login) };
    throw new ImageReadError(`${host} answered 401, and ${login ? 'the login for it has no password' : ifRefused}`);
  }

  const realm = nextUrl(route, challenge.realm, route.registry);
  const scopes = new Set([...challenge.scope.split(' ').filter(Boolean), `repository:${repository}:pull`]);
  const reply = await fetchReply(route, tokenRequest(realm, challenge.service, [...scopes], login), signal);
  if (reply.status !== 200) {
    await reply.discard();
    const service = reply.url.host === host ? host : `the token service ${reply.url.host} of ${host}`;
    const refused = reply.status === 401 || reply.status === 403;
    throw new ImageReadError(`${service} answered ${reply.status}${refused ? `, and ${ifRefused}` : ''}`);
  }
  const answer = jsonIn(await reply.whole(MAX_TOKEN_BYTES));
  const token = textOf(dig(answer, 'access_token')) || textOf(dig(answer, 'token'));
  const lifetimeMs = Math.ceil((numberOf(dig(answer, 'expires_in')) ?? 0) * 1000);
  return {
    ...grant,
    authorization: bearer(token, `the answer of ${realm.host}`),
    ...(Number.isSafeInteger(lifetimeMs) && lifetimeMs > 0 && { lifetimeMs }),
  };
}

function tokenRequest(realm: URL, service: string, scopes: readonly string[], login: Login | undefined): Request {
  if (login?.kind === 'identity-token') {
    const form = { grant_type: 'refresh_token', refresh_token: login.token, client_id: 'cmp-guard' };
    const body = new URLSearchParams({ ...form, service, scope: scopes.join(' ') }).toString();
    return { method: 'POST', url: realm, headers: { 'content-type': 'application/x-www-form-urlencoded' }, body };
  }
  const url = new URL(realm);
  if (service) url.searchParams.append('service', service);
  for (const scope of scopes) url.searchParams.append('scope', scope);
  return { method: 'GET', url, headers: login?.kind === 'password' ? { authorization: basic(login) } : {} };
}

function basic({ username, password }: { username: string; password: string }): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

function bearer(token: string, source: string): string {
  if (!/^[ -~]+$/.test(token)) throw new ImageReadError(`${source} holds no usable token`);
  return `Bearer ${token}`;
}
