import { X509Certificate } from 'node:crypto';
import http, { type ClientRequest } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions, type PeerCertificate } from 'node:tls';
import { hostOf, portOf, proxyAgent, proxyFromEnvironment } from './proxy.ts';

export interface EndpointOptions {
  /** Overrides HTTPS_PROXY and HTTP_PROXY. */
  proxy?: URL | undefined;
  /** Where HTTPS_PROXY, HTTP_PROXY and NO_PROXY are read, if not in the process's own. */
  environment?: NodeJS.ProcessEnv;
  /** The name to verify in the server's certificate, if it is not the URL's host. */
  serverName?: string;
  insecure?: boolean;
  /** Lifts the limit on connections. A watch holds one for as long as it lasts. */
  forWatches?: boolean | undefined;
  /** Aborting it closes every connection. */
  closed: AbortSignal;
}

/** Starts a request. Its path is appended to that of the endpoint's URL. */
export type Endpoint = (options: RequestOptions) => ClientRequest;

/** Idle connections are dropped before the API server's 90 s, and before most load balancers' 60 s. */
const POOL = { keepAlive: true, maxSockets: 16, timeout: 50_000 };

/** A pool of connections to one server. It sends nothing yet. */
export async function openEndpoint(url: URL, options: EndpointOptions): Promise<Endpoint> {
  const { environment = process.env, proxy = proxyFromEnvironment(url, environment), closed } = options;
  const client = url.protocol === 'http:' ? http : https;
  const name = options.serverName || hostOf(url);
  const tls: ConnectionOptions = {
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_host, certificate) => checkIdentity(name, certificate),
    ...(options.insecure && { rejectUnauthorized: false }),
  };
  const pool = options.forWatches ? { ...POOL, maxSockets: Infinity } : POOL;
  const agent = proxy ? await proxyAgent(proxy, url, pool, closed) : new client.Agent({ ...pool, ...tls });
  closed.addEventListener('abort', () => agent.destroy());
  // A proxy agent uses its own TLS options to reach the proxy, so those for the server go on each request.
  const base = { ...(proxy && tls), agent, protocol: url.protocol, hostname: hostOf(url), port: portOf(url) };

  return ({ path, ...request }) => {
    // Without this, a request that was aborted by closing would be retried and keep the process alive.
    closed.throwIfAborted();
    const fullPath = path ? url.pathname.replace(/\/$/, '') + path : url.pathname + url.search;
    // Go trusts every certificate in a CA file, even one that is not a root. With no such file, this option would make
    // Node 20 forget NODE_EXTRA_CA_CERTS.
    const trust: ConnectionOptions = request.ca ? { allowPartialTrustChain: true } : {};
    return client.request({ ...base, ...trust, ...request, path: fullPath }).setHeader('user-agent', 'cmp-guard');
  };
}

/** Checks IP addresses itself, because in some Node releases (24.17, 24.18) the built-in check fails for IPv6. */
function checkIdentity(name: string, certificate: PeerCertificate): Error | undefined {
  if (!isIP(name)) return checkServerIdentity(name, certificate);
  if (new X509Certificate(certificate.raw).checkIP(name)) return undefined;
  return new Error(`its certificate is for ${certificate.subjectaltname ?? 'no address'}, and not for ${name}`);
}
