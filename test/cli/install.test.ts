// The package as users get it. It is built from a copy, so the checkout's dist/ is never touched.
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { load } from 'js-yaml';
import { beforeAll, expect, test } from 'vitest';
import { folderOf } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { ask, makeCertificates } from '../support/https.ts';
import { freePorts, run, start, succeed } from '../support/processes.ts';

const TIMEOUT_MS = 600_000;
const NPM_FLAGS = ['--prefer-offline', '--no-audit', '--no-fund'];

// npm needs the caller's proxy, and must not take the settings of the `npm test` that started this for its own.
const npmEnv = Object.fromEntries(
  Object.entries(process.env).map(([name, value]) => [
    name,
    /^npm_(?:package|lifecycle|config_(?:local_)?prefix)/.test(name) ? undefined : value,
  ]),
);
const npm = (cwd: string, ...args: string[]) => succeed(run('npm', [...args, ...NPM_FLAGS], { cwd, env: npmEnv }));

let repository: string;

beforeAll(async () => {
  repository = folderOf({});
  const listed = await succeed(run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']));
  for (const file of listed.split('\0').filter(existsSync)) cpSync(file, join(repository, file));
  const env = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_DIR: undefined, GIT_INDEX_FILE: undefined };
  const git = (...args: string[]) => succeed(run('git', args, { cwd: repository, env }));
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'A copy');
}, TIMEOUT_MS);

async function expectWorking(bin: string): Promise<void> {
  const { authority, leaf } = await makeCertificates();
  const cwd = folderOf({
    'tls.crt': leaf.cert,
    'tls.key': leaf.key,
    'a.yaml': readFileSync('examples/broken-plugin.yaml'),
  });
  const options = { cwd, env: { PATH: [bin, dirname(process.execPath), '/usr/bin'].join(delimiter) } };
  for (const name of ['cmp-guard', 'kubectl-cmp_guard']) {
    const checked = await run(name, ['check', 'a.yaml'], options);
    expect(checked).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^a\.yaml:\d+:\d+: error\[/),
      stderr: '',
    });
  }

  const [port] = await freePorts(1);
  const server = start(
    'cmp-guard',
    ['serve', `--port=${port}`, '--tls-cert-file=tls.crt', '--tls-key-file=tls.key'],
    options,
  );
  try {
    const body = readFileSync('examples/review.json');
    const { text } = await eventually(() => ask({ port, ca: authority.cert, path: '/validate', body }));
    expect(JSON.parse(text).response).toMatchObject({
      allowed: false,
      status: { message: expect.stringContaining('[') },
    });
  } finally {
    await server.stop();
  }
}

test('the pre-commit hook builds its clone, and reads the whole repository', { timeout: TIMEOUT_MS }, async () => {
  const [hook] = load(readFileSync('.pre-commit-hooks.yaml', 'utf8')) as any[];
  expect(hook).toMatchObject({ language: 'script', pass_filenames: false });
  const cwd = folderOf({ 'deep/down/a.yaml': readFileSync('examples/broken-plugin.yaml') });
  const env = { ...npmEnv, npm_config_prefer_offline: 'true' };
  const result = await run(join(repository, hook.entry), hook.args, { cwd, env });
  expect(result).toMatchObject({ status: 1, stdout: expect.stringMatching(/^deep\/down\/a\.yaml:\d+:\d+: error\[/m) });
});

test('works when installed globally from npm pack', { timeout: TIMEOUT_MS }, async () => {
  const prefix = folderOf({});
  if (!existsSync(join(repository, 'node_modules'))) await npm(repository, 'ci');
  await npm(repository, 'pack', '--pack-destination', prefix);
  await npm(prefix, 'install', '--global', '--prefix', prefix, `./${readdirSync(prefix)[0]}`);
  await expectWorking(join(prefix, 'bin'));
  const installed = readdirSync(join(prefix, 'lib/node_modules/cmp-guard'));
  expect(installed).toEqual(expect.arrayContaining(['helm-plugin', 'schemas']));
});

test('works when installed into a project from a git URL', { timeout: TIMEOUT_MS }, async () => {
  const project = folderOf({ 'package.json': '{"private": true}' });
  await npm(project, 'install', `git+${pathToFileURL(repository).href}`);
  await expectWorking(join(project, 'node_modules/.bin'));
});
