import { readdirSync, readFileSync } from 'node:fs';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { RECIPES } from '../../src/edit/recipes.ts';
import { checked, cli, fixed } from '../support/cli.ts';
import { objectsIn } from '../support/manifests.ts';
import { CMP_GUARD, run, succeed } from '../support/processes.ts';
import { readerOf, webhookOver } from '../support/review.ts';
import { repoServer, SUM } from './support.ts';

const ANSWERS: Record<string, string[]> = {
  'argocd-vault-plugin': [`sha256-amd64=${SUM}`, 'vault-address=https://vault.example.com:8200', 'vault-role=argocd'],
  helmfile: [`sha256-amd64=${SUM}`, `sha256-arm64=${SUM}`],
  'kustomize-helm': [],
  'private-charts': ['repository-secret=charts'],
};

test('it lists the plugins, and examples/plugins has each', async () => {
  const names = (await succeed(cli(['init']))).match(/^\S+/gm);
  expect(names).toEqual(Object.keys(ANSWERS));
  expect(readdirSync('examples/plugins')).toEqual(names!.map((name) => `${name}.yaml`));
});

describe.each(Object.entries(ANSWERS))('%s', (name, answers) => {
  const flags = answers.flatMap((answer) => ['--set', answer]);

  test('with no answers it is the example, which has no checksum and cannot be applied unfilled', async () => {
    const { status, stdout, stderr } = await cli(['init', name]);
    expect([status, stdout]).toEqual([0, readFileSync(`examples/plugins/${name}.yaml`, 'utf8')]);
    expect(stdout).not.toMatch(/[\da-f]{64}/);
    for (const answer of answers) expect(stderr).toContain(`<${answer.split('=')[0]}>`);
    const { response } = await webhookOver(readerOf([]), { sidecars: true })('validate', objectsIn(stdout)[0]);
    expect(response.allowed).toBe(answers.length === 0);
  });

  test.each([[[]], [['--values']]])('with its answers and %j it gives a sidecar and no warning', async (form) => {
    const { stdout, stderr } = await cli(['init', name, ...flags, ...form]);
    expect([stderr, stdout.includes('<')]).toEqual(['', false]);
    const files = { 'plugin.yaml': stdout, ...(form.length === 0 && { 'server.yaml': dump(repoServer()) }) };
    expect((await checked(files)).faults).toEqual([]);
    expect(Object.values((await fixed(files)).files).join()).toContain(`- name: cmp-${name}\n`);
  });
});

test('on a terminal it asks, and asks again after an answer that cannot be right', async () => {
  const command = `'${process.execPath}' '${CMP_GUARD}' init helmfile`;
  const stdout = await succeed(run('script', ['-qec', command, '/dev/null'], { input: `abc\n${SUM}\n\n` }));
  expect(stdout.match(/Give the sha256 of \S+linux_\w+/g)?.map((line) => line.slice(-5))).toEqual([
    'amd64',
    'amd64',
    'arm64',
  ]);
  expect(stdout).toMatch(new RegExp(`sha256:\\s+amd64: ${SUM}\\s*$`));
});

test.each([
  [['helmfil'], 'Did you mean helmfile?'],
  [['constructor'], 'there is no plugin'],
  [['helmfile', '--set', 'sha256=hunter2'], 'KEY is sha256-amd64 or sha256-arm64'],
  [['helmfile', '--set', 'sha256-amd64=hunter2'], 'sha256-amd64 must be the sha256 of https://'],
])('%j is refused', async (args, message) => {
  const { status, stdout, stderr } = await cli(['init', ...args]);
  expect([status, stdout, stderr.includes('hunter2')]).toEqual([2, '', false]);
  expect(stderr).toContain(message);
});

test('the hand-wired recipe for private charts has the same script', () => {
  expect(RECIPES['private-charts']!.files).toEqual({
    'helm-with-login.sh': readFileSync('examples/private-charts/helm-with-login.sh', 'utf8'),
  });
});
