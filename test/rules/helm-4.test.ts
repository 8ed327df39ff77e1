// What the rules say of Helm 4, against real Helm 3 and 4. Every URL leads to a server of this test.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { folderOf } from '../support/cli.ts';
import { judge } from '../support/judge.ts';
import { run } from '../support/processes.ts';
import { requireTool } from '../support/tools.ts';

const server = createServer((_, response) => response.writeHead(404).end());
let host: string;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
});
afterAll(() => server.close());

async function errorOf(program: string, line: string) {
  const cwd = folderOf({ 'Chart.yaml': 'apiVersion: v2\nname: demo\nversion: 0.1.0\n' });
  const args = line.replace('https://github.com/a/b', `http://${host}/a/b.git`).replace('example.com', host).split(' ');
  return (
    await run(requireTool(program), args, {
      cwd,
      env: { HOME: cwd, XDG_CONFIG_HOME: cwd, XDG_DATA_HOME: cwd, XDG_CACHE_HOME: cwd, no_proxy: '*' },
    })
  ).stderr;
}

const reported = (version: string, line: string) =>
  judge({ version, spec: { init: { command: ['helm', ...line.split(' ')] } } }).filter(
    ({ rule }) => rule === 'helm-arguments-invalid',
  );

test.each([
  ['version --client', 'unknown flag: --client'],
  ['version --short -c', 'unknown shorthand flag'],
  ['repo add --force-update --no-update a http://example.com', 'unknown flag: --no-update'],
  ['repo update --fail-on-repo-update-fail', 'unknown flag: --fail-on'],
  ['template a . --post-renderer /bin/cat', 'Type:postrenderer/v1} not found'],
  ['template a . --post-renderer cat', 'Type:postrenderer/v1} not found'],
  ['registry login example.com/charts -u a -p b', 'invalid registry'],
  ['registry login https://example.com -u a -p b', 'invalid registry'],
  ['plugin install https://github.com/a/b', 'does not support verification'],
])('helm %s', async (line, text) => {
  expect(await errorOf('helm', line)).toContain(text);
  expect(await errorOf('helm3', line)).not.toContain(text);
  expect([reported('v3.4.3', line).length, reported('v3.5.1', line).length]).toEqual([0, 1]);
});

test.each([
  'version --short',
  'version --template -c',
  'version --client --help',
  'repo add a http://example.com --password --no-update',
  'template a . --post-renderer my-plugin',
  'registry login example.com -u a -p b/c',
  'plugin install https://github.com/a/b --verify=false',
  'plugin install ./plugin',
])('helm %s is silent', (line) => {
  expect(reported('v3.5.1', line)).toEqual([]);
});
