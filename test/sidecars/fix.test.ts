// "fix" writes the sidecar that the webhook would build.
import { dump, load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { manifest, variables } from '../../src/rules/examples/fixture.ts';
import { checked, cli, cliIn, fixed, folderOf } from '../support/cli.ts';
import { objectsIn } from '../support/manifests.ts';
import { run, succeed } from '../support/processes.ts';
import { requireTool } from '../support/tools.ts';
import { containerOf, mutated, plugin, podOf, repoServer, SUM, variablesOf } from './support.ts';

const REQUEST = {
  tools: [{ name: 'argocd-vault-plugin', url: 'https://example.com/avp', sha256: SUM }],
  env: variables({
    AVP_TYPE: 'vault',
    AVP_AUTH_TYPE: 'k8s',
    AVP_K8S_ROLE: 'argocd',
    VAULT_ADDR: 'https://vault.example.com',
  }),
};
const COMMAND = ['argocd-vault-plugin', 'generate', '.'];
const PLUGIN = plugin(REQUEST, { command: COMMAND });
const CMP = { cmp: { create: true, plugins: { demo: { generate: { command: COMMAND }, 'x-sidecar': REQUEST } } } };
const operator = (spec: object) =>
  dump({ ...manifest('ArgoCD', 'argocd', { spec }), apiVersion: 'argoproj.io/v1beta1' });

/** What the webhook builds, less the checksum. */
async function built() {
  const stored = await mutated(repoServer(), [PLUGIN]);
  containerOf(stored).env.pop();
  return podOf(stored);
}

/** The files after a fix, which must leave nothing to report and nothing more to fix. */
async function settled(files: Record<string, string>) {
  const first = await fixed(files);
  expect([first.changed.length, first.unmet]).toEqual([1, 0]);
  expect((await checked(first.files)).faults).toEqual([]);
  expect((await fixed(first.files)).changed).toEqual([]);
  return first.files;
}

test('into a manifest', async () => {
  const files = await settled({ 'plugin.yaml': dump(PLUGIN), 'server.yaml': dump(repoServer()) });
  expect(podOf(load(files['server.yaml']!))).toEqual(await built());
});

test.each([
  [
    'a strategic merge patch',
    dump({
      ...manifest('Deployment', 'argocd-repo-server', {}),
      spec: { template: { spec: { priorityClassName: 'high' } } },
    }),
  ],
  ['a JSON patch', dump([{ op: 'add', path: '/spec/template/spec/priorityClassName', value: 'high' }])],
])('into a base or %s, as real kustomize builds it', async (_, patch) => {
  const files = await settled({
    'kustomization.yaml':
      'resources: [plugin.yaml, server.yaml]\npatches: [{path: patch.yaml, target: {kind: Deployment}}]\n',
    'plugin.yaml': dump(PLUGIN),
    'server.yaml': dump(repoServer()),
    'patch.yaml': patch,
  });
  const objects = objectsIn(await succeed(run(requireTool('kustomize'), ['build', folderOf(files)])));
  expect(containerOf(objects.find(({ kind }) => kind === 'Deployment'))).toEqual((await built()).containers[1]);
});

test("in a base it has the base's image, which an overlay changes for both", async () => {
  const files = await settled({
    'base/kustomization.yaml': 'resources: [plugin.yaml, server.yaml]\n',
    'base/plugin.yaml': dump(PLUGIN),
    'base/server.yaml': dump(repoServer()),
    'prod/kustomization.yaml':
      'resources: [../base]\nimages: [{name: quay.io/argoproj/argocd, newName: example.com/argoproj/argocd, newTag: v3.2.0}]\n',
  });
  expect(containerOf(load(files['base/server.yaml']!)).image).toBe('quay.io/argoproj/argocd:v3.1.5');
});

test('a template expression in values is left to the user', async () => {
  const demo = {
    generate: { command: ['kustomize', 'build'] },
    'x-sidecar': { env: variables({ A: '{{ .Name }}-x' }) },
  };
  const { status, stderr } = await cliIn(
    { 'values.yaml': dump({ configs: { cmp: { create: true, plugins: { demo } } } }) },
    'fix',
    '--diff',
    '.',
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining('value: "<unknown>-x"')]);
});

describe('over a remote base', () => {
  const files = (ref: string) => ({
    'kustomization.yaml': `namespace: argocd\nresources:\n- https://raw.githubusercontent.com/argoproj/argo-cd/${ref}/manifests/install.yaml\n- plugin.yaml\npatches:\n- path: patch.yaml\n`,
    'plugin.yaml': dump(PLUGIN),
    'patch.yaml':
      'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: argocd-repo-server\nspec:\n  template:\n    spec:\n      priorityClassName: high\n',
  });

  test('into the patch, with the image of that release', async () => {
    expect(containerOf(load((await settled(files('v3.1.5')))['patch.yaml']!)).image).toBe(
      'quay.io/argoproj/argocd:v3.1.5',
    );
  });

  test('with no release it makes no image up', async () => {
    const { status, stdout, stderr } = await cliIn(files('stable'), 'fix', '--diff', '.');
    expect([status, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(/such as its image[^]*name: cmp-demo\n/);
  });
});

test.each([
  ['with no repoServer', dump({ configs: CMP })],
  ['with an empty one', `repoServer:\n${dump({ configs: CMP })}`],
  ['with one in braces', `repoServer: {}\n${dump({ configs: CMP })}`],
  ['with other settings', dump({ repoServer: { replicas: 2, image: { tag: 'v3.1.5' } }, configs: CMP })],
  ['as JSON', JSON.stringify({ configs: CMP }, null, 2)],
  ['of a subchart', dump({ 'argo-cd': { configs: CMP } })],
])("into the chart's values %s", async (_, text) => {
  const values: any = load((await settled({ 'values.yaml': text }))['values.yaml']!);
  expect((values['argo-cd'] ?? values).repoServer).toMatchObject({
    extraContainers: [{ name: 'cmp-demo', image: expect.stringContaining('.Values.repoServer.image.tag') }],
    initContainers: [{ name: 'cmp-demo-argocd-vault-plugin' }],
  });
});

test.each([{ server: { insecure: true } }, { repo: { replicas: 2 } }])(
  'into an ArgoCD resource with %j',
  async (spec) => {
    const files = await settled({ 'plugin.yaml': dump(PLUGIN), 'argocd.yaml': operator(spec) });
    const [sidecar] = (load(files['argocd.yaml']!) as any).spec.repo.sidecarContainers;
    expect([sidecar.name, sidecar.image]).toEqual(['cmp-demo', undefined]);
  },
);

test('in a pipe it keeps the checksum, so that a post-renderer rolls the Pods', async () => {
  const stdout = await succeed(cli(['fix', '-'], { input: `${dump(PLUGIN)}---\n${dump(repoServer())}` }));
  expect(variablesOf(containerOf(objectsIn(stdout)[1]))).toHaveProperty('CMP_GUARD_CHECKSUM');
});

test('it prints a Role that the plugin needs, and does not write it', async () => {
  const reading = plugin({ tools: REQUEST.tools }, { command: [...COMMAND, '-s', 'argocd:vault'] });
  const account = manifest('ServiceAccount', 'argocd-repo-server', {});
  const { stdout, stderr } = await cliIn(
    { 'all.yaml': [reading, account, repoServer()].map((each) => dump(each)).join('---\n') },
    'fix',
    'all.yaml',
  );
  expect(objectsIn(stdout).map(({ kind }) => kind)).toEqual(['ConfigMap', 'ServiceAccount', 'Deployment']);
  expect(stderr).toMatch(/grants no rights[^]*kind: Role\n[^]*kind: RoleBinding\n/);
});
