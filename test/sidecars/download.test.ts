// Runs the init container's script with real curl, tar and sha256sum. test/e2e/sidecars.e2e.ts runs it under busybox.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { variables } from '../../src/rules/examples/fixture.ts';
import { folderOf } from '../support/cli.ts';
import { run, succeed } from '../support/processes.ts';
import { containerOf, mutated, plugin, repoServer } from './support.ts';

const ODD = '$(TOOL)$$HOME`touch${IFS}x`;\'"&|';
const files: Record<string, Buffer> = { amd64: Buffer.from('for amd64'), arm64: Buffer.from('for arm64') };
const sumOf = (name: string) => createHash('sha256').update(files[name]!).digest('hex');

let requests: string[] = [];
let origin: string;
const server = createServer(({ url = '' }, response) => {
  requests.push(url);
  const name = /[^/]*$/.exec(url.split('?')[0]!)![0];
  if (name === 'moved') response.writeHead(302, { location: '/amd64' }).end();
  else response.writeHead(files[name] ? 200 : 404).end(files[name]);
});

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const cwd = folderOf({ 'linux-amd64/tool': 'unpacked', [`a ${ODD}`]: 'oddly named' });
  await succeed(run('tar', ['-czf', 'tool.tar.gz', 'linux-amd64', `a ${ODD}`], { cwd }));
  files['tool.tar.gz'] = readFileSync(join(cwd, 'tool.tar.gz'));
});
afterAll(() => server.close());
beforeEach(() => void (requests = []));

/** What the kubelet does to a command or a value (third_party/forked/golang/expansion/expand.go). */
const expand = (text: string, env: Record<string, string>) =>
  text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (name === undefined ? '$' : (env[name] ?? whole)));

async function install(tool: object, { machine = 'x86_64', volume = folderOf({}), main = {} } = {}) {
  const stored = await mutated(repoServer({ main }), [plugin({ tools: [{ name: 'tool', ...tool }] })]);
  const { command, env: listed } = containerOf(stored, 'cmp-demo-tool');
  const env: Record<string, string> = { NO_PROXY: '', no_proxy: '' };
  for (const { name, value = '' } of listed) env[name] = expand(value, env);
  const bin = folderOf({ uname: `#!/bin/sh\necho ${machine}\n` });
  chmodSync(join(bin, 'uname'), 0o755);
  const [shell, ...args] = command.map((text: string) => expand(text, env).replace('/cmp-tool', volume));
  const { status, stderr } = await run(shell, args, { env: { ...env, PATH: `${bin}:${process.env.PATH}` } });
  const path = join(volume, 'tool');
  return { status, stderr, volume, text: existsSync(path) ? readFileSync(path, 'utf8') : undefined };
}

test.each([
  ['x86_64', 'for amd64'],
  ['aarch64', 'for arm64'],
])('on %s it installs the tool %s', async (machine, text) => {
  const tool = { url: `${origin}/{arch}`, sha256: { amd64: sumOf('amd64'), arm64: sumOf('arm64').toUpperCase() } };
  expect(await install(tool, { machine })).toMatchObject({ status: 0, text });
});

test('it follows a redirect, and takes a file from an archive', async () => {
  expect((await install({ url: `${origin}/moved`, sha256: sumOf('amd64') })).text).toBe('for amd64');
  const archive = { url: `${origin}/tool.tar.gz`, sha256: sumOf('tool.tar.gz'), path: 'linux-{arch}/tool' };
  expect((await install(archive)).text).toBe('unpacked');
});

test.each([
  [
    'a wrong checksum',
    () => ({ url: `${origin}/amd64`, sha256: sumOf('arm64') }),
    () => `the download has the sha256 ${sumOf('amd64')}, but its definition says ${sumOf('arm64')}.`,
  ],
  ['a missing file', () => ({ url: `${origin}/none`, sha256: sumOf('amd64') }), () => 'the download failed.'],
  [
    'another architecture',
    () => ({ url: `${origin}/{arch}`, sha256: { arm64: sumOf('arm64') } }),
    () => 'its definition has no sha256 for x86_64 nodes.',
  ],
  [
    'a wrong path',
    () => ({ url: `${origin}/tool.tar.gz`, sha256: sumOf('tool.tar.gz'), path: 'tool' }),
    () => 'the download is no .tar.gz with the file tool.',
  ],
])('%s stops it with a plain message, also the second time', async (_, tool, message) => {
  const first = await install(tool());
  for (const { status, text, stderr } of [first, await install(tool(), { volume: first.volume })])
    expect([status, text, stderr.trimEnd().split('\n').at(-1)]).toEqual([
      1,
      undefined,
      `Cannot install tool: ${message()}`,
    ]);
});

test('after a restart it needs no server, and after a cut download it starts again', async () => {
  const tool = { url: `${origin}/amd64`, sha256: sumOf('amd64') };
  const { volume } = await install(tool, { volume: folderOf({ '.download': 'for a' }) });
  expect(await install(tool, { volume })).toMatchObject({ status: 0, text: 'for amd64' });
  expect(requests).toEqual(['/amd64']);
});

test("it goes through the repo-server's proxy", async () => {
  const url = 'http://127.0.0.1:1/amd64';
  const main = { env: variables({ HTTP_PROXY: origin }) };
  expect((await install({ url, sha256: sumOf('amd64') }, { main })).text).toBe('for amd64');
  expect(requests).toEqual([url]);
});

test('a URL and a path stay text', async () => {
  const { text, volume } = await install({
    url: `${origin}/tool.tar.gz?${ODD}{a,b}`,
    sha256: sumOf('tool.tar.gz'),
    path: `a ${ODD}`,
  });
  expect([text, readdirSync(volume), requests]).toEqual(['oddly named', ['tool'], [`/tool.tar.gz?${ODD}{a,b}`]]);
});
