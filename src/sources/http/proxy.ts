import type { Agent, AgentOptions, ClientRequest } from 'node:http';
import { BlockList, isIP } from 'node:net';

// The choice of proxy follows Go: golang.org/x/net, http/httpproxy/proxy.go.

const LOOPBACK = ['127.0.0.0/8', '::1'];

/** A URL's host without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}

/** Errors name the `setting` and do not quote the URL, because it may contain a password. */
export function parseProxy(text: string, setting: string): URL {
  const address = text.includes('://') ? text : `http://${text}`;
  if (/^(?:https?|socks5h?):/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new Error(`${setting} is not an http, https or socks5 URL`);
}

export function proxyFromEnvironment(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  if (!variable(name) || url.hostname === 'localhost') return undefined;
  const exceptions = [...LOOPBACK, ...variable('NO_PROXY').toLowerCase().split(',')];
  return exceptions.some((entry) => covers(entry.trim(), url)) ? undefined : parseProxy(variable(name), name);
}

/** Whether an entry of NO_PROXY applies: `*`, a CIDR range, or an address or domain with an optional port. */
function covers(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const host = hostOf(url);
  const [, network, prefix] = /^(.+)\/(\d{1,3})$/.exec(entry) ?? [];
  if (network) return inRange(host, network, Number(prefix));
  const [, name = entry, port] = /^\[(.+)\]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(url)) return false;
  if (isIP(name) || isIP(host)) return inRange(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain !== '' && (host === domain || host.endsWith(domain.startsWith('.') ? domain : `.${domain}`));
}

function inRange(address: string, network: string, prefix?: number): boolean {
  const version = isIP(network);
  const [family, bits] = version === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (version === 0 || version !== isIP(address) || (prefix ?? bits) > bits) return false;
  const range = new BlockList();
  range.addSubnet(network, prefix ?? bits, family);
  return range.check(address, family);
}

/** `closed` aborts the connections that still wait for the proxy. They are not in the agent's pool yet. */
export async function proxyAgent(proxy: URL, url: URL, pool: AgentOptions, closed: AbortSignal): Promise<Agent> {
  if (proxy.protocol.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // Go always lets the proxy resolve the host name, which is what socks5h means.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), pool);
  }
  if (url.protocol === 'http:') {
    const { HttpProxyAgent } = await import('http-proxy-agent');
    return new HttpProxyAgent(proxy, { ...pool, signal: closed });
  }
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  // By default the agent returns a proxy's 403 as if the server had sent it.
  const onConnect = ({ statusCode }: { statusCode: number }, request: ClientRequest): void => {
    if (statusCode !== 200) request.emit('error', new Error(`the proxy ${proxy.host} answered ${statusCode}`));
  };
  return new HttpsProxyAgent(proxy, { ...pool, signal: closed }).on('proxyConnect', onConnect);
}
