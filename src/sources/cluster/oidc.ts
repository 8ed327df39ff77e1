import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import type { RequestOptions } from 'node:https';
import { dig, type Fields, mapOf, numberOf, textOf } from '../../model/fields.ts';
import { messageOf, quote } from '../../text/quote.ts';
import { openEndpoint } from '../http/endpoint.ts';
import { checkWritable, type Entry, saveProviderConfig } from './kubeconfig.ts';
import type { Login } from './login.ts';
import { type ApiResponse, readResponse } from './response.ts';

// This follows client-go v0.36.3, plugin/pkg/client/auth/oidc/oidc.go.

const EXPIRY_MARGIN_MS = 10_000;
const TIMEOUT_MS = 30_000;

type IssuerClient = (url: string, options?: RequestOptions, form?: Record<string, string>) => Promise<ApiResponse>;

/** The `oidc` auth-provider. A refresh token may work only once, so the new one is saved in the kubeconfig. */
export function oidcLogin(user: Entry, closed: AbortSignal): Login {
  const config = { ...mapOf(dig(user.fields, 'auth-provider', 'config')) };
  return async () => {
    if (expiryOf(config['id-token']) <= Date.now()) {
      if (!config['refresh-token']) throw new Error('there is no valid id-token, and no refresh-token to get one');
      checkWritable(user);
      const tokens = await refresh(config, issuerClient(config, closed));
      Object.assign(config, tokens);
      saveProviderConfig(user, tokens);
    }
    return { authorization: `Bearer ${textOf(config['id-token'])}`, expires: expiryOf(config['id-token']) };
  };
}

function expiryOf(token: unknown): number {
  try {
    const claims: unknown = JSON.parse(Buffer.from(textOf(token).split('.')[1] ?? '', 'base64url').toString());
    return (numberOf(dig(claims, 'exp')) ?? 0) * 1000 - EXPIRY_MARGIN_MS;
  } catch {
    return 0;
  }
}

async function refresh(config: Fields, send: IssuerClient): Promise<Fields> {
  const discovery = await send(
    `${textOf(config['idp-issuer-url']).replace(/\/$/, '')}/.well-known/openid-configuration`,
  );
  const url = textOf(dig(discovery.body, 'token_endpoint'));
  if (!url) throw new Error(`the OIDC issuer names no token_endpoint (status ${discovery.status})`);

  const [id, secret] = [textOf(config['client-id']), textOf(config['client-secret'])];
  const grant = { grant_type: 'refresh_token', refresh_token: textOf(config['refresh-token']) };
  // Some issuers want the client ID in a header and some in the form. Try both, as golang.org/x/oauth2 does.
  let reply = await send(url, { auth: `${encodeURIComponent(id)}:${encodeURIComponent(secret)}` }, grant);
  if (reply.status >= 300)
    reply = await send(url, {}, { ...grant, client_id: id, ...(secret && { client_secret: secret }) });

  const { id_token: idToken, refresh_token: next, error } = mapOf(reply.body);
  // Leave out error_description, because it may quote the token.
  if (reply.status >= 300)
    throw new Error(`the OIDC issuer refused the refresh-token with ${reply.status} ${quote(textOf(error))}`);
  if (!textOf(idToken)) throw new Error('the OIDC issuer sent no id_token; log in again with the scope "openid"');
  return { 'id-token': idToken, 'refresh-token': textOf(next) || grant.refresh_token };
}

function issuerClient(config: Fields, closed: AbortSignal): IssuerClient {
  const [data, file] = [textOf(config['idp-certificate-authority-data']), textOf(config['idp-certificate-authority'])];
  // Unlike the other paths of a kubeconfig, this one is relative to the working directory.
  const ca = data ? Buffer.from(data, 'base64') : file ? readFileSync(file) : undefined;
  return async (address, options, form) => {
    if (!/^https?:/.test(address) || !URL.canParse(address))
      throw new Error("the OIDC issuer's address is not an http or https URL");
    const url = new URL(address);
    const done = new AbortController();
    const end = (): void => done.abort();
    const timer = setTimeout(end, TIMEOUT_MS);
    closed.addEventListener('abort', end);
    try {
      const open = await openEndpoint(url, { closed: done.signal });
      const request = open({ ...options, ca, method: form ? 'POST' : 'GET', signal: done.signal });
      // An error after the headers is reported by `readResponse`.
      request.on('error', () => undefined).setHeader('accept', 'application/json');
      if (form) request.setHeader('content-type', 'application/x-www-form-urlencoded');
      request.end(form && new URLSearchParams(form).toString());
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      return await readResponse(response);
    } catch (error) {
      const cause = done.signal.aborted ? 'no answer in time' : messageOf(error);
      throw new Error(`cannot reach the OIDC issuer ${url.host}: ${cause}`, { cause: error });
    } finally {
      clearTimeout(timer);
      closed.removeEventListener('abort', end);
      end();
    }
  };
}
