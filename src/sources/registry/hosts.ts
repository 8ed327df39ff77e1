import { isIPv4 } from 'node:net';
import { portOf } from '../http/proxy.ts';
import { canonicalHost } from './name.ts';

export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'));
}

/** An entry is a host or `*.domain`. With no port it covers only the usual one, so that no other can be probed. */
export function isListed(entries: readonly string[], url: URL): boolean {
  return entries.some((entry) => {
    const [, name = '', port] = /^(.*?)(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
    if (port ? Number(port) !== portOf(url) : url.port !== '') return false;
    if (name.startsWith('*.')) return url.hostname.endsWith(name.slice(1));
    return canonicalHost(name) === canonicalHost(url.hostname);
  });
}
