// Node reads NODE_EXTRA_CA_CERTS only as it starts, so these tests run the reader as a bundle in a process of its own.
import { execFileSync } from 'node:child_process';
import { connect } from 'node:net';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { makeCertificates } from '../support/https.ts';
import { fileWriter, run, scratchFolder, succeed } from '../support/processes.ts';
import { requireTool, toolPath } from '../support/tools.ts';
import { bundle } from './bundle.ts';
import { newRegistry } from './readers.ts';
import type { Registry } from './registry.ts';
import { archive, file } from './tar.ts';

// As in Go, 127.0.0.1 is never proxied. This address reaches the same servers, and is.
const ADDRESS = '0.0.0.0';
const folder = scratchFolder();
const { authority, leaf } = await makeCertificates(ADDRESS);
const TRUST = { NODE_EXTRA_CA_CERTS: fileWriter(folder)('ca.pem', authority.cert) };

beforeAll(() => bundle(['test/registry/read-once.ts'], folder));

async function read(env: NodeJS.ProcessEnv, ...args: string[]): Promise<string> {
  const options = { env: { NO_PROXY: '', no_proxy: '', ...env } };
  return (await succeed(run(process.execPath, [join(folder, 'read-once.mjs'), ...args], options))).trim();
}

const hostOf = ({ host }: Registry) => host.replace('127.0.0.1', ADDRESS);

async function secureRegistry(): Promise<Registry> {
  const registry = await newRegistry(leaf);
  registry.image([archive([file('a')])]);
  return registry;
}

/** Tunnels to the one registry, whatever it is asked for. */
async function proxyTo({ url }: Registry, status = 200) {
  const proxy = await newRegistry();
  const tunnels: unknown[][] = [];
  proxy.server.on('connect', (request, client) => {
    tunnels.push([request.url, request.headers['proxy-authorization']]);
    client.on('error', () => client.destroy()).write(`HTTP/1.1 ${status} Status\r\n\r\n`);
    if (status !== 200) return void client.end();
    const server = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => client.destroy());
    client.pipe(server).pipe(client);
  });
  return { host: proxy.host, tunnels };
}

test('an added CA is trusted', async () => {
  const reference = `${hostOf(await secureRegistry())}/app`;
  expect(await read({}, reference)).toMatch(/^the certificate of .* is not trusted/);
  expect(await read(TRUST, reference)).toBe('/ /a');
});

test('HTTPS_PROXY is used, unless NO_PROXY covers the host', async () => {
  const registry = await secureRegistry();
  const proxy = await proxyTo(registry);
  const env = { ...TRUST, HTTPS_PROXY: `http://ann:secret@${proxy.host}` };
  expect(await read({ ...env, NO_PROXY: ADDRESS }, `${hostOf(registry)}/app`)).toBe('/ /a');
  expect(proxy.tunnels).toEqual([]);
  expect(await read(env, `${hostOf(registry)}/app`)).toBe('/ /a');
  expect(proxy.tunnels[0]).toEqual([hostOf(registry), `Basic ${btoa('ann:secret')}`]);
});

test("a proxy's failure is named, and its password is not", async () => {
  const registry = await secureRegistry();
  const { host } = await proxyTo(registry, 407);
  const reference = `${hostOf(registry)}/app`;
  expect(await read({ HTTPS_PROXY: `http://ann:secret@${host}` }, reference)).toBe(
    `${hostOf(registry)} could not be reached (the proxy ${host} answered 407)`,
  );
  expect(await read({ HTTPS_PROXY: `ftp://ann:secret@${host}` }, reference)).toBe(
    'the setting HTTPS_PROXY is not an http, https or socks5 URL',
  );
});

test('HTTP_PROXY is used for a mirror over plain http', async () => {
  const [mirror, proxy] = [await newRegistry(), await newRegistry()];
  proxy.image([archive([file('a')])]);
  expect(await read({ HTTP_PROXY: proxy.url }, 'app', `http://${hostOf(mirror)}`)).toBe('/ /a');
  expect(proxy.requests[0]?.path).toBe(`http://${hostOf(mirror)}/v2/library/app/manifests/latest`);
});

test('a registry that is not on loopback is never asked over plain http, nor leads there', async () => {
  const [plain, secure] = [await newRegistry(), await secureRegistry()];
  secure.hook = (_request, response) => response.writeHead(307, { location: plain.url }).end();
  expect(await read({}, `${hostOf(plain)}/app`)).toMatch(/could not be reached \(E/);
  expect(await read(TRUST, `${hostOf(secure)}/app`)).toBe(`${hostOf(secure)} pointed to ${plain.host} over plain http`);
  expect(plain.requests).toEqual([]);
});

test.runIf(toolPath('zstd'))('the bundle holds the zstd decoder', async () => {
  const registry = await newRegistry();
  registry.image([registry.layer(archive([file('a')]), (input) => execFileSync(requireTool('zstd'), { input }))]);
  expect(await read({}, `${registry.host}/app`)).toBe('/ /a');
});
