// What a write or a deletion says about the plugins that are in use.
import { describe, expect, test } from 'vitest';
import { definitionText, type Fixture, manifest, render } from '../../src/rules/examples/fixture.ts';
import { vaultFixture } from '../../src/rules/examples/vault.ts';
import { mutated, plugin, repoServer } from '../sidecars/support.ts';
import { configMap } from '../support/manifests.ts';
import { laterSource, readerOf, webhookOver } from '../support/review.ts';

const application = (name: string, source: object, namespace?: string) =>
  manifest('Application', name, { spec: { source: { path: name, ...source } } }, namespace);
const naming = (plugin: string, ...names: string[]) =>
  names.map((name) => application(name, { plugin: { name: plugin } }));
const USERS = naming('render', 'shop', 'billing', 'search', 'mail', 'blog');

/** The warnings of one rule for an update, or with no new object for a deletion. */
async function warnings(rule: string, cluster: object[], oldObject: object, object?: object, settings = {}) {
  const request = object ? { operation: 'UPDATE', oldObject } : { operation: 'DELETE', object: null, oldObject };
  const { response } = await webhookOver(
    laterSource(() => cluster),
    settings,
  )('validate', object ?? oldObject, request);
  expect(response.allowed).toBe(true);
  return (response.warnings ?? [])
    .filter((each) => each.includes(`[${rule}]`))
    .map((each) => each.replace(/^.*?\] /, ''));
}

const inUse = (...args: [object[], object, object?, object?]) => warnings('plugin-in-use-removed', ...args);

function edit(fixture: Fixture, earlier: Fixture = {}) {
  const [[oldObject, workload], [object]] = [render(earlier), render(fixture)];
  return { oldObject: oldObject!, workload: workload as any, object: object! };
}

describe('plugin-in-use-removed', () => {
  test('a version gives the number, the first names and the name to use', async () => {
    const { oldObject, workload, object } = edit({ spec: { version: 'v2' } });
    expect(await inUse([oldObject, workload, ...USERS], oldObject, object)).toEqual([
      'Plugin "render" becomes "render-v2", but is named by 5 Applications (billing, blog, mail and 2 more). Their next render fails. They must say plugin.name: render-v2 from now on.',
    ]);
  });

  test.each([
    [499, 'named by 499 Applications (app-0,'],
    [500, 'named by at least 500 Applications (app-0,'],
  ])('the count of %i Applications says whether the search may have stopped', async (length, text) => {
    const { oldObject, workload, object } = edit({ spec: { version: 'v2' } });
    const users = naming('render', ...Array.from({ length }, (_, index) => `app-${index}`));
    expect(await inUse([oldObject, workload, ...users], oldObject, object)).toEqual([expect.stringContaining(text)]);
  });

  test('a workload that drops its sidecar', async () => {
    const { oldObject, workload } = edit({});
    expect(await inUse([oldObject, workload, ...USERS.slice(0, 1)], workload, repoServer())).toEqual([
      'Plugin "render" loses its sidecar, but is named by 1 Application (shop). Their next render fails. Give them another plugin first.',
    ]);
  });

  test('the deletion of a ConfigMap says that placeholders would be applied', async () => {
    const [oldObject, workload] = render(vaultFixture({}, { spec: { discover: { fileName: '*.yaml' } } }));
    const text = (
      await inUse([oldObject!, workload!, application('shop', {}), ...naming('render', 'mail')], oldObject!)
    ).join('\n');
    expect(text).toMatch(
      /loses its ConfigMap plugins, but is named by 1 Application \(mail\)[^]*With no plugin, their placeholders would be applied unfilled/,
    );
    expect(text).toContain(
      '1 Application (shop) may rely on its discovery. Their placeholders would be applied unfilled.',
    );
  });

  test('a key that is removed, but not one that is renamed before its subPath', async () => {
    const { oldObject, workload } = edit({});
    const cluster = [oldObject, workload, ...USERS];
    const text = (oldObject as any).data['render.yaml'];
    expect(await inUse(cluster, oldObject, configMap('plugins', {}))).toEqual([
      expect.stringContaining('is removed from ConfigMap plugins'),
    ]);
    expect(await inUse(cluster, oldObject, configMap('plugins', { 'new.yaml': text }))).toEqual([]);
  });

  test('a key that gives way to one new plugin offers its name', async () => {
    const { oldObject, workload } = edit({});
    const object = configMap('plugins', {
      'next.yaml': definitionText('next', { generate: { command: ['kustomize', 'build'] } }),
    });
    expect((await inUse([oldObject, workload, ...USERS], oldObject, object)).join()).toContain(
      'they must say plugin.name: next',
    );
  });

  test.each([
    ['a new name', configMap('demo', plugin({}, { name: 'next' }).data), 'becomes "next"'],
    ['no x-sidecar', plugin(undefined), 'loses its sidecar'],
    ['a deletion', undefined, 'loses its sidecar'],
  ])('a generated sidecar, on %s', async (_, object, what) => {
    const cluster = [plugin({}), await mutated(repoServer(), [plugin({})]), ...naming('demo', 'shop')];
    expect(await inUse(cluster, plugin({}), object, { sidecars: true })).toEqual([
      expect.stringContaining(`"demo" ${what}, but`),
    ]);
  });

  test('an ArgoCD resource that drops a sidecar', async () => {
    const { oldObject, workload } = edit({});
    const { containers, volumes } = workload.spec.template.spec;
    const resource = (repo: object) => ({
      ...manifest('ArgoCD', 'argocd', { spec: { repo } }),
      apiVersion: 'argoproj.io/v1beta1',
    });
    const before = resource({ sidecarContainers: containers.slice(1), volumes: volumes.slice(3) });
    expect(await inUse([oldObject, ...USERS], before, resource({}))).toEqual([
      expect.stringContaining('loses its sidecar'),
    ]);
  });

  test('another repo-server still serves it', async () => {
    const { oldObject, workload } = edit({});
    const other = { ...workload, metadata: { name: 'other', namespace: 'argocd' } };
    expect(await inUse([oldObject, workload, other, ...USERS], workload, repoServer())).toEqual([]);
  });

  test('a harmless edit, and the deletion of an unused ConfigMap, list no Application', async () => {
    const { oldObject, workload, object } = edit({ generate: ['kustomize', 'build'] });
    const unused = configMap('old', { 'plugin.yaml': definitionText('render', { generate: { command: ['cat'] } }) });
    const source = laterSource(() => [oldObject, workload, unused, ...USERS]);
    const review = webhookOver(source);
    await review('validate', object, { operation: 'UPDATE', oldObject });
    const { response } = await review('validate', unused, { operation: 'DELETE', object: null, oldObject: unused });
    expect([response.warnings, source.reads.filter((read) => read.startsWith('Application'))]).toEqual([undefined, []]);
  });

  test('it warns without a number when Applications cannot be listed', async () => {
    const { oldObject, workload, object } = edit({ spec: { version: 'v2' } });
    const reader = readerOf([oldObject, workload]);
    const source = {
      ...laterSource(() => [oldObject, workload]),
      list: (kind, namespace) =>
        kind === 'Application' ? ({ state: 'unknown', reason: 'forbidden' } as const) : reader.list(kind, namespace),
    };
    const { response } = await webhookOver(source)('validate', object, { operation: 'UPDATE', oldObject });
    expect(response.warnings?.[0]).toContain('Applications that could not be counted');
  });
});

describe('pod-runs-stale-plugin', () => {
  const EDITED = { generate: ['kustomize', 'build', '--enable-helm'] };
  const stale = (change: (workload: any) => unknown, fixture: Fixture = EDITED, settings = {}) => {
    const { oldObject, workload, object } = edit(fixture);
    change(workload);
    return warnings('pod-runs-stale-plugin', [oldObject, workload], oldObject, object, settings);
  };
  const withChecksum = ({ spec }: any) =>
    (spec.template.spec.containers[1].env = [{ name: 'CMP_GUARD_CHECKSUM', value: 'a' }]);

  test('it gives the command that restarts the Pods', async () => {
    expect((await stale(() => 0)).join(' ')).toMatch(
      /keep the old definition of plugin "render", as a subPath mount is never updated\..*"kubectl -n argocd rollout restart deployment\/argocd-repo-server"/,
    );
  });

  test("the operator's Pods are deleted instead", async () => {
    const owned = ({ metadata }: any) => (metadata.ownerReferences = [{ kind: 'ArgoCD' }]);
    expect((await stale(owned)).join()).toContain('delete pods -l app.kubernetes.io/name=argocd-repo-server');
  });

  test.each([
    ['helm', 0],
    ['kubectl-edit', 1],
  ])("with the chart's checksum, a write by %s gets %d", async (manager, count) => {
    const { oldObject, workload, object } = edit(EDITED);
    workload.spec.template.metadata.annotations = { 'checksum/cmp-cm': 'a' };
    workload.metadata.annotations = { 'reloader.stakater.com/auto': 'false' };
    (object as any).metadata.managedFields = [{ manager, fieldsV1: { 'f:data': { 'f:render.yaml': {} } } }];
    const lines = await warnings('pod-runs-stale-plugin', [oldObject, workload], oldObject, object);
    expect(lines.filter((line) => line.includes('keep the old'))).toHaveLength(count);
  });

  test('a checksum helps only while the controller runs', async () => {
    expect(await stale(withChecksum, EDITED, { sidecars: true })).toEqual([]);
    expect(await stale(withChecksum, EDITED, { sidecars: true, mode: 'warn' })).not.toEqual([]);
  });

  test.each<[string, (workload: any) => unknown, Fixture?]>([
    ['with no replica', ({ spec }) => (spec.replicas = 0)],
    ['with no Pod', (workload) => (workload.status = { observedGeneration: 1 })],
    ['under Reloader', ({ metadata }) => (metadata.annotations = { 'reloader.stakater.com/auto': 'true' })],
    ['for another key', () => 0, { files: { 'notes.txt': 'hello' } }],
    [
      'for a comment',
      () => 0,
      { files: { 'render.yaml': `# Renders.\n${(render({})[0] as any).data['render.yaml']}` } },
    ],
  ])('it is silent %s', async (_, change, fixture) => {
    expect(await stale(change, fixture)).toEqual([]);
  });
});
