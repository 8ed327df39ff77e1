// check --upgrade-to reports what a release would add, and nothing else.
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { type Fixture, manifest, renderYaml, sidecarOf, variables } from '../../src/rules/examples/fixture.ts';
import { requesting } from '../../src/rules/examples/sidecar-request.ts';
import { cli, cliIn } from '../support/cli.ts';

async function added(input: string, version: string, ...flags: string[]) {
  const { status, stdout } = await cli(['check', '-', '--upgrade-to', version, '--format=json', ...flags], { input });
  const { findings, notChecked } = JSON.parse(stdout);
  const faults = findings.filter(({ severity }) => severity !== 'info');
  return { status, notChecked, faults, verdicts: faults.map(({ severity, rule }) => `${severity} ${rule}`) };
}

const POST_RENDERER = { generate: 'helm template shop . --post-renderer /bin/cat' };
const ELSEWHERE: Fixture = {
  without: ['server'],
  mounts: [{ name: 'var-files', mountPath: '/opt/argocd' }],
  sidecar: { command: ['/opt/argocd/argocd-cmp-server'] },
};
const LEGACY = manifest('ConfigMap', 'argocd-cm', {
  data: { configManagementPlugins: '- {name: old, generate: {command: [cat]}}' },
});
const DOMAIN = variables({ DOMAIN: 'example.com' });
const READS_DOMAIN = { version: 'v2.3.17', generate: 'helm template shop . --set domain="$DOMAIN"' };

test.each<[string, Fixture, last: string, first: string, string[]]>([
  ['Helm 4', POST_RENDERER, '3.4', '3.5', ['error helm-arguments-invalid']],
  ['Helm 4 in a generated sidecar', requesting({}, POST_RENDERER), '3.4', '3.5', ['error helm-arguments-invalid']],
  ['a server binary that became a link', ELSEWHERE, '3.2', '3.3', ['error server-binary-missing']],
  [
    'a tool that was only recommended',
    { generate: 'set -e; patch -p1 <fix.diff >&2; kustomize build' },
    '3.3',
    '3.4',
    ['warning program-not-found'],
  ],
  ['Helm 2', { version: 'v2.3.17', generate: ['helm2', 'template', '.'] }, '2.3', '2.4', ['error program-not-found']],
  [
    'a plugin in argocd-cm',
    { version: 'v2.7.18', objects: [LEGACY], source: { plugin: { name: 'old' } } },
    '2.7',
    '2.8',
    ['error plugin-name-unknown', 'warning plugin-left-in-argocd-cm'],
  ],
  [
    "an Application's variable",
    { ...READS_DOMAIN, source: { plugin: { env: DOMAIN } }, spec: { discover: { fileName: 'Chart.yaml' } } },
    '2.3',
    '2.4',
    ['warning variable-prefix-mismatch'],
  ],
  [
    "the repo-server's variable",
    { ...READS_DOMAIN, main: { env: DOMAIN } },
    '2.3',
    '2.4',
    ['warning variable-on-other-container'],
  ],
  [
    'the modes of repository files',
    { version: 'v2.7.18', generate: ['./render.sh'] },
    '2.7',
    '2.8',
    ['error repository-script-not-executable'],
  ],
])('%s', async (_, fixture, last, first, verdicts) => {
  const input = renderYaml(fixture);
  expect((await added(input, last)).verdicts).toEqual([]);
  expect((await added(input, first)).verdicts).toEqual(verdicts);
});

test('a fault of today is not reported, and sets no exit status', async () => {
  expect(await added(renderYaml({ generate: ['ytt', '-f', '.'] }), '3.5')).toMatchObject({ status: 0, faults: [] });
});

test('a helm that is downloaded stays what it is', async () => {
  const install =
    'curl -fsSL https://get.helm.sh/helm-v3.18.4-linux-amd64.tar.gz | tar -xz -C /tools --strip-components=1 linux-amd64/helm';
  expect((await added(renderYaml({ ...POST_RENDERER, tools: ['helm'], install }), '3.5')).faults).toEqual([]);
});

test('in values it points to the line', async () => {
  const generate = { command: ['helm', 'template', '.', '--post-renderer=./patch.sh'] };
  const values = dump({
    global: { image: { tag: 'v3.2.1' } },
    configs: { cmp: { create: true, plugins: { demo: { generate, 'x-sidecar': {} } } } },
  });
  const { status, stdout } = await cliIn({ 'values.yaml': values }, 'check', '.', '--upgrade-to=v3.5.1');
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/^values.yaml:14:\d+: error[^]*only what Argo CD 3.5 would add/),
  ]);
});

test('the release of --argocd-version moves too', async () => {
  expect((await added(dump(LEGACY), '2.8', '--argocd-version=2.7')).verdicts).toEqual([
    'warning plugin-left-in-argocd-cm',
  ]);
});

test('values that name no release are for that of --argocd-version', async () => {
  const sidecar = sidecarOf({ ...ELSEWHERE, without: ['server', 'tmp'], image: 'alpine:3' });
  const volumes = [{ name: 'definitions', configMap: { name: 'plugins' } }];
  const input = dump({ repoServer: { extraContainers: [sidecar], volumes } });
  expect((await cli(['check', '-', '--argocd-version=3.2'], { input })).status).toBe(0);
  expect((await added(input, '3.3', '--argocd-version=3.2')).verdicts).toEqual([
    expect.stringContaining('server-binary-missing'),
  ]);
});

test('it says what it cannot know', async () => {
  const { verdicts, notChecked } = await added(
    renderYaml({ ...POST_RENDERER, main: { image: 'example.com/argocd-custom:7' } }),
    '4.1',
  );
  expect(verdicts).toEqual(['error helm-arguments-invalid']);
  expect(notChecked).toEqual([
    'Argo CD 4.1, which is newer than any release that cmp-guard knows: it judged by 3.5',
    expect.stringContaining('image example.com/argocd-custom:7, which is not known to be the official one'),
  ]);
});

test.each([
  [['--upgrade-to=latest'], 'takes a release such as 3.5'],
  [['--context=prod'], 'need --cluster'],
])('%j is refused', async (flags, message) => {
  expect(await cli(['check', '-', ...flags], { input: '' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
