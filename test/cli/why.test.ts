import { expect, test } from 'vitest';
import { renderYaml } from '../../src/rules/examples/fixture.ts';
import { LIMITS } from '../../src/text/limits.ts';
import { wrapped } from '../diagnosis/support.ts';
import { cli, cliIn } from '../support/cli.ts';

const MANIFESTS = renderYaml({ generate: ['ytt', '-f', '.'] });
const ERROR = wrapped('exec: "ytt": executable file not found in $PATH');

test('names the confirmed cause, its owner, its line and its fix', async () => {
  const { status, stdout } = await cliIn({ 'argocd.yaml': MANIFESTS }, 'why', '--error', ERROR, '.');
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /Message: exec: "ytt".*\n\n1\. Confirmed \[program-not-found\], for the platform team\n[^]*At: argocd\.yaml:\d+:\d+\n +Fix: /,
  );
});

test('standard input holds the error, in UTF-16 too, or the files', async () => {
  const cause = { rule: 'program-not-found', owner: 'platform', message: expect.any(String), fix: expect.any(String) };
  const alone = await cli(['why', '--format=json', '--error', '-'], {
    input: Buffer.from(`\ufeff${ERROR}`, 'utf16le') as never,
  });
  expect(JSON.parse(alone.stdout).causes[0]).toEqual({ ...cause, confirmed: false });
  const withFiles = await cli(['why', '--format=json', '--error', ERROR, '-'], { input: MANIFESTS });
  expect(JSON.parse(withFiles.stdout).causes[0]).toMatchObject({ ...cause, confirmed: true });
});

test('says that it does not know, and shows the innermost message', async () => {
  const { status, stdout } = await cli(['why', '--error', wrapped('`render` failed exit status 3: out of cheese')]);
  expect(status).toBe(0);
  expect(stdout).toContain('Command: render (exit status 3)\n  Message: out of cheese\n\ncmp-guard does not know');
});

test.each(
  [
    [['why'], '', 'name an Application'],
    [['why', ERROR], '', 'use --error'],
    [['why', 'a/../b'], '', 'is not one [NAMESPACE/]APP'],
    [['why', '--error', ' '], '', 'is empty'],
    [['why', '--error', '-', '-'], ERROR, 'not both'],
    [['why', '--error', ERROR, '--context', 'a'], '', 'not both'],
    [['why', '--error', ERROR, 'absent.yaml'], '', 'no such file'],
    [['why', '--error', '-'], 'a'.repeat(LIMITS.errorText + 1), 'exceeds the limit of 262,144 bytes'],
    [['explain', ERROR], '', 'cmp-guard why --error'],
  ].map(([args, input, words]) => ({ args: args as string[], input: input as string, words })),
)('refuses with $words', async ({ args, input, words }) => {
  expect(await cli(args, { input })).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(words as string),
  });
});
