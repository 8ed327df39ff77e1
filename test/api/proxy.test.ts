// Which proxy is chosen. Nothing connects here; test/cluster/connect.test.ts goes through proxies beside kubectl.
import { expect, test } from 'vitest';
import { proxyFromEnvironment } from '../../src/sources/http/proxy.ts';

const chosen = (url: string, env: NodeJS.ProcessEnv) => proxyFromEnvironment(new URL(url), env)?.href;

test.each([
  ['https://api.example.test', '', true],
  ['https://localhost:6443', '', false],
  ['https://127.8.0.1', '', false],
  ['https://[::1]', '', false],
  ['https://api.example.test', 'a, *', false],
  ['https://api.example.test', ' EXAMPLE.test ', false],
  ['https://example.test', 'example.test', false],
  ['https://example.test', '.example.test', true],
  ['https://api.example.test', '*.example.test', false],
  ['https://myexample.test', 'example.test', true],
  ['https://example.test', 'example.test:443', false],
  ['https://example.test:6443', 'example.test:443', true],
  ['https://192.0.2.1', '192.0.2.0/24', false],
  ['https://192.0.2.129', '192.0.2.0/25', true],
  ['https://192.0.2.1', '2.1,192.0.2.0/99,::/0,/,:443', true],
  ['https://192.0.2.1:6443', '192.0.2.1:6443', false],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://[2001:db8::1]', '2001:DB8:0::1', false],
  ['https://[2001:db8::1]', '[2001:db8::1]:443', false],
  ['https://[2001:db8::1]', '[2001:db8::1]:6443', true],
])('%s with NO_PROXY=%j goes through the proxy: %s', (url, NO_PROXY, proxied) => {
  expect(chosen(url, { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY })).toBe(
    proxied ? 'http://proxy.test:3128/' : undefined,
  );
});

test('each scheme has its own variable, and upper case wins', () => {
  const env = { HTTPS_PROXY: 'http://upper.test', https_proxy: 'http://lower.test', http_proxy: 'http://plain.test' };
  expect(chosen('https://api.test', env)).toBe('http://upper.test/');
  expect(chosen('http://api.test', env)).toBe('http://plain.test/');
  expect(chosen('https://api.test', { HTTP_PROXY: 'http://plain.test' })).toBeUndefined();
  expect(chosen('https://api.test', { ...env, no_proxy: 'test' })).toBeUndefined();
});

test('a bad address is named by its variable, as it may hold a password', () => {
  expect(() => chosen('https://api.test', { HTTPS_PROXY: 'ftp://a:hunter2@proxy.test' })).toThrow(
    /^HTTPS_PROXY is not an http, https or socks5 URL$/,
  );
});
