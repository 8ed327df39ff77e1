// Which findings `check` shows, and in what order.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configMap, deployment, WORKING } from '../manifests/forms.ts';
import { checked, cli, cliIn, type Files, folderOf } from '../support/cli.ts';

const bundle = (parts = {}) => `${configMap({ ...WORKING, ...parts })}---\n${deployment({ ...WORKING, ...parts })}`;
const BROKEN = bundle({ subPath: 'wrong.yaml' });
/** An error, a warning and advice. */
const MIXED = {
  'a/all.yaml': BROKEN,
  'b/all.yaml': deployment(WORKING).replace('metadata:', 'metadata:\n  namespace: b'),
  'c/all.yaml': bundle({ script: 'kustomize build . | cat' }).replaceAll(/^metadata:/gm, 'metadata:\n  namespace: c'),
};

async function report(files: Files, ...args: string[]) {
  const { status, stdout } = await cliIn(files, 'check', '--format', 'json', ...args, '.');
  const { findings } = JSON.parse(stdout);
  return { status, stdout, findings, rules: findings.map(({ rule }: any) => rule) };
}

describe('--baseline', () => {
  async function since(before: string, after: string, edit = (text: string) => text) {
    const baseline = join(folderOf({}), 'baseline.json');
    writeFileSync(baseline, edit((await report({ 'a.yaml': before })).stdout));
    return report({ 'a.yaml': after }, '--baseline', baseline);
  }

  test('a finding stays known when lines and list items move', async () => {
    const moved = BROKEN.replace(/^( +)- name: render\n/m, '$1- {name: other, image: alpine}\n$&');
    expect(moved).not.toBe(BROKEN);
    expect(await since(BROKEN, `# A comment\n\n${moved}`)).toMatchObject({ status: 0, rules: [] });
  });

  test('a new finding counts', async () => {
    const worse = bundle({ subPath: 'wrong.yaml', socket: false });
    expect(await since(BROKEN, worse)).toMatchObject({ status: 1, rules: ['socket-not-shared'] });
  });

  test('a second missing program counts, though the rule and the field are the same', async () => {
    const { findings } = await since(
      bundle({ script: 'helmfile template || true; kustomize build .' }),
      bundle({ script: 'helmfile template || true; tanka show .' }),
    );
    expect(findings.map(({ message }: any) => message)).toEqual([expect.stringContaining('"tanka"')]);
  });

  test('a warning that has become an error counts', async () => {
    const asWarning = (text: string) => text.replace(/"severity": ?"error"/, '"severity": "warning"');
    expect(await since(BROKEN, BROKEN, asWarning)).toMatchObject({ status: 1, rules: ['plugin-file-missing'] });
  });

  test('a report without fingerprints is matched by rule, file and message', async () => {
    const without = (text: string) => text.replaceAll('"fingerprint"', '"unused"');
    expect(await since(BROKEN, `\n${BROKEN}`, without)).toMatchObject({ status: 0, rules: [] });
  });

  test('a report that PowerShell saved as UTF-16 is read', async () => {
    const baseline = Buffer.from(`\ufeff${(await report({ 'a.yaml': BROKEN })).stdout}`, 'utf16le');
    const { status, stdout } = await cliIn({ 'a.yaml': BROKEN, old: baseline }, 'check', '--baseline', 'old', '.');
    expect([status, stdout]).toEqual([0, expect.stringContaining('1 more in the baseline')]);
  });

  test.each([
    ['gone.json', 'cannot read the baseline gone.json'],
    ['a.yaml', 'the baseline a.yaml is not a report of "check --format json": it is not JSON'],
    ['sarif.json', 'it has no list of findings'],
  ])('%s is refused', async (file, cause) => {
    const files = { 'a.yaml': BROKEN, 'sarif.json': '{"runs": []}' };
    const { status, stdout, stderr } = await cliIn(files, 'check', '--baseline', file, '.');
    expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining(cause)]);
  });

  test('SARIF carries the same fingerprints', async () => {
    const { findings } = await report(MIXED);
    const [{ results }] = JSON.parse((await cliIn(MIXED, 'check', '--format', 'sarif', '.')).stdout).runs;
    expect(results.map(({ partialFingerprints }: any) => partialFingerprints['cmpGuard/v1'])).toEqual(
      findings.map(({ fingerprint }: any) => fingerprint),
    );
    expect(new Set(findings.map(({ fingerprint }: any) => fingerprint)).size).toBe(3);
  });
});

describe('--exclude', () => {
  const files = {
    'prod/all.yaml': bundle(),
    'test/old/all.yaml': BROKEN.replaceAll(/^metadata:/gm, '$&\n  namespace: t'),
  };

  test.each(['test', 'test/', './test', 'test/**', 'old', '**/old/*.yaml'])('%s leaves the file out', async (glob) => {
    expect(await report(files, '--exclude', 'other', '--exclude', glob)).toMatchObject({ status: 0, rules: [] });
  });

  test.each(['tes', 'prod', 'old/all.yaml', '*.yml'])('%s does not', async (glob) => {
    expect(await report(files, '--exclude', glob)).toMatchObject({ status: 1 });
  });

  test('the configuration file can hold it', async () => {
    const configured = { ...files, config: 'exclude: [test]\n' };
    expect(await report(configured, '--config', 'config')).toMatchObject({ status: 0, rules: [] });
  });

  test('an excluded file may be unreadable', async () => {
    expect(
      await report({ ...files, 'test/a.yaml': 'name: repo-server\n  a: b: c\n' }, '--exclude', 'test'),
    ).toMatchObject({ status: 0 });
  });

  test('an excluded base is still a part of its overlay', async () => {
    const { findings } = await report(
      {
        'vendor/all.yaml': configMap(WORKING),
        'vendor/kustomization.yaml': 'resources: [all.yaml]\n',
        'prod/all.yaml': deployment({ ...WORKING, subPath: 'wrong.yaml' }),
        'prod/kustomization.yaml': 'resources: [../vendor, all.yaml]\n',
      },
      '--exclude',
      'vendor',
    );
    expect(findings).toMatchObject([{ rule: 'plugin-file-missing', severity: 'error' }]);
  });
});

describe('--min-severity', () => {
  const severities = async (files: Files, ...args: string[]) =>
    (await report(files, ...args)).findings.map(({ severity }: any) => severity);

  test('drops what is below it', async () => {
    expect(await severities(MIXED)).toEqual(['error', 'warning', 'info']);
    expect(await severities(MIXED, '--min-severity', 'warning')).toEqual(['error', 'warning']);
    expect(await severities(MIXED, '--min-severity', 'error')).toEqual(['error']);
  });

  test('the flag wins over the configuration file', async () => {
    const files = { ...MIXED, config: 'minSeverity: error\n' };
    expect(await severities(files, '--config', 'config')).toEqual(['error']);
    expect(await severities(files, '--config', 'config', '--min-severity', 'warning')).toEqual(['error', 'warning']);
  });

  test('text folds advice into one line unless asked', async () => {
    const folded = (await cliIn(MIXED, 'check', '.')).stdout;
    expect(folded).toContain('\nAdvice: pipe-hides-failure. To read it, add --min-severity info.\n');
    expect(folded).not.toContain('info[');
    expect((await cliIn(MIXED, 'check', '--min-severity', 'info', '.')).stdout).toContain('info[pipe-hides-failure]');
  });
});

test('what stops the apply comes before what stops the sidecar, and that before what fails a render', async () => {
  const { rules } = await checked({
    'a.yaml': bundle({ script: 'helmfile template', socket: false, declared: false }),
  });
  expect(rules).toEqual(['volume-undeclared', 'socket-not-shared', 'program-not-found']);
});

test('sidecars that share a cause share a finding', async () => {
  const input = deployment(WORKING).replace(
    /^( +)- name: render\n[^]*?mountPath: \/tmp\n/m,
    (sidecar) => sidecar + sidecar.replace('name: render', 'name: second').replace('render.yaml', 'second.yaml'),
  );
  const { findings } = JSON.parse((await cli(['check', '--format', 'json', '-'], { input })).stdout);
  expect(findings.filter(({ rule }: any) => rule === 'neighbour-absent')).toMatchObject([
    { container: 'render', alsoAt: [{ container: 'second', file: '<stdin>' }] },
  ]);
});
