import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { configMap } from '../support/manifests.ts';
import { type Cluster, eventually, type Guard, installGuard, RELEASE, startCluster } from './support/index.ts';
import {
  configMaps,
  deployment,
  deployments,
  pluginConfigMap,
  pods,
  REPO_SERVER_POD,
  UNRELATED_POD,
} from './support/objects.ts';

const MIB = 2 ** 20;
const VALUES = { replicas: 2, timeoutSeconds: 2, applicationNamespaces: ['tenant'] };

let cluster: Cluster;
let guard: Guard;
let serial = 0;

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installArgoCrds();
  guard = await installGuard(cluster, { ...VALUES, failurePolicy: 'Fail' });
});

afterAll(async () => {
  await guard?.stop();
  await cluster?.stop();
});

const fresh = (): string => `object-${serial++}`;
const create = (path: string, body: object) => cluster.api.request('POST', path, { body, timeoutMs: 60_000 });
const patch = (path: string, body: object) =>
  cluster.api.request('PATCH', path, { body, contentType: 'application/merge-patch+json', timeoutMs: 60_000 });
const argo = (plural: string, namespace = 'argocd', version = 'v1alpha1'): string =>
  `/apis/argoproj.io/${version}/namespaces/${namespace}/${plural}`;
const custom = (kind: string, spec?: object, version = 'v1alpha1') => ({
  apiVersion: `argoproj.io/${version}`,
  kind,
  metadata: { name: fresh() },
  spec,
});
const running = (args: string[]) => ({ containers: [{ name: 'main', image: 'example', args }] });

/** The API server's own counts, by webhook, of the calls that it tried and of the CEL that failed. */
async function counts(): Promise<Map<string, number>> {
  const totals = new Map<string, number>();
  for (const line of (await cluster.read<string>('/metrics')).split('\n')) {
    const match =
      /^apiserver_admission_(webhook_request|match_condition_evaluation_errors)_total.*name="(.+?)\.cmp-guard".* (\d+)$/.exec(
        line,
      );
    if (!match) continue;
    const key = match[1] === 'webhook_request' ? match[2]! : `CEL error in ${match[2]}`;
    totals.set(key, (totals.get(key) ?? 0) + Number(match[3]));
  }
  return totals;
}

/** The webhooks that the API server called during `write`. A write that calls none cannot have waited for one. */
async function calledBy(write: () => Promise<unknown>): Promise<string[]> {
  const before = await counts();
  await write();
  return [...(await counts())]
    .filter(([name, count]) => count > (before.get(name) ?? 0))
    .map(([name]) => name)
    .sort();
}

const dryRun = (path: string, body: object): Promise<string[]> => calledBy(() => create(`${path}?dryRun=All`, body));

describe('which webhooks a write calls', () => {
  const WORKLOAD = ['workloads.mutate', 'workloads.validate'];
  const ADVISORY_WORKLOAD = ['advisory-workloads.mutate', 'advisory-workloads.validate'];
  const bypass = { annotations: { 'cmp-guard/ignore': '*' } };
  const owned = { ownerReferences: [{ apiVersion: 'argoproj.io/v1beta1', kind: 'ArgoCD', name: 'a', uid: 'a' }] };

  test.each([
    ['plugin.yaml', configMap('a', { 'plugin.yaml': '' }), ['plugins.validate']],
    ['a plugin under another key', configMap('a', { x: 'kind: ConfigManagementPlugin' }), ['plugins.validate']],
    ['argocd-cm', configMap('argocd-cm', { 'plugin.yaml': '' }), ['advisory-configmaps.validate']],
    ['a bypassed plugin', pluginConfigMap('a', undefined, bypass), ['advisory-configmaps.validate']],
    ["the operator's plugin", pluginConfigMap('a', undefined, owned), ['advisory-configmaps.validate']],
    ['scripts only', configMap('a', { 'run.sh': 'true' }), []],
    ['no data', configMap('a'), []],
  ])('ConfigMap: %s', async (_title, body, expected) => {
    expect(await dryRun(configMaps(), body)).toEqual(expected);
  });

  test.each([
    ['a repo-server', deployment('a', REPO_SERVER_POD), WORKLOAD],
    // The stale record is removed, after which nothing is left to validate.
    [
      'recorded repairs',
      deployment('a', UNRELATED_POD, { annotations: { 'cmp-guard/repairs': '{}' } }),
      ['workloads.mutate'],
    ],
    ['a bypassed repo-server', deployment('a', REPO_SERVER_POD, bypass), ADVISORY_WORKLOAD],
    ["the operator's repo-server", deployment('a', REPO_SERVER_POD, owned), ADVISORY_WORKLOAD],
    ['argocd-server', deployment('a', running(['/usr/local/bin/argocd-server'])), ['advisory-workloads.validate']],
    ['a client of the repo-server', deployment('a', running(['--repo-server', 'argocd-repo-server:8081'])), []],
    ['no containers', deployment('a', { containers: null }), []],
    ['no spec', { metadata: { name: 'a' } }, []],
  ])('Deployment: %s', async (_title, body, expected) => {
    expect(await dryRun(deployments(), body)).toEqual(expected);
  });

  test.each(['StatefulSet', 'DaemonSet'])('%s that runs the plugin server', async (kind) => {
    const { spec, ...rest } = deployment('a', running(['sh', '-c', 'exec /var/run/argocd/argocd-cmp-server']));
    const body = { ...rest, kind, spec: { selector: spec.selector, template: spec.template } };
    expect(await dryRun(`/apis/apps/v1/namespaces/argocd/${kind.toLowerCase()}s`, body)).toContain('workloads.mutate');
  });

  test('a Pod, on creation only', async () => {
    const name = fresh();
    expect(await calledBy(() => create(pods(), { metadata: { name }, spec: REPO_SERVER_POD }))).toEqual([
      'pods.mutate',
    ]);
    expect(await calledBy(() => patch(`${pods()}/${name}`, { metadata: { labels: { a: 'b' } } }))).toEqual([]);
  });

  test.each([
    ['a plugin', 'Application', { source: { plugin: {} } }, true],
    ['a plugin in sources', 'Application', { sources: [{ path: '.' }, { plugin: { name: 'a' } }] }, true],
    [
      'a placeholder',
      'Application',
      { source: { helm: { valuesObject: { a: [1, 0.5, { b: '<path:a#b>' }] } } } },
      true,
    ],
    ['a plugin', 'ApplicationSet', { template: { spec: { source: { plugin: {} } } } }, true],
    ['plain Helm', 'Application', { source: { helm: { valuesObject: { plugin: true, b: null } } } }, false],
    ['a plugin generator', 'ApplicationSet', { generators: [{ plugin: {} }], template: { spec: {} } }, false],
    ['no spec', 'Application', undefined, false],
  ])('%s in an %s', async (_title, kind, spec, called) => {
    const webhooks = await dryRun(argo(`${kind.toLowerCase()}s`), custom(kind, spec));
    expect(webhooks).toEqual(called ? ['applications.validate'] : []);
  });

  test.each(['v1alpha1', 'v1beta1'])("the operator's ArgoCD, in %s", async (version) => {
    const body = custom('ArgoCD', { repo: {} }, version);
    expect(await dryRun(argo('argocds', 'argocd', version), body)).toEqual(['operator.validate']);
  });

  test("only Applications in a tenant's namespace, and nothing in any other", async () => {
    const application = custom('Application', { source: { plugin: {} } });
    expect(await dryRun(argo('applications', 'tenant'), application)).toEqual(['applications.validate']);
    expect(await dryRun(argo('applications', 'default'), application)).toEqual([]);
    for (const namespace of ['tenant', 'default', RELEASE]) {
      expect(await dryRun(configMaps(namespace), pluginConfigMap('a'))).toEqual([]);
      expect(await dryRun(pods(namespace), { metadata: { name: 'a' }, spec: REPO_SERVER_POD })).toEqual([]);
    }
  });
});

describe.each([
  ['Fail', 'hung'],
  ['Fail', 'down'],
  ['Ignore', 'hung'],
  ['Ignore', 'down'],
])('with failurePolicy %s and every replica %s', (failurePolicy, state) => {
  const application = custom('Application', { source: { plugin: {} } });
  const doomed = pluginConfigMap(fresh(), ['cat', 'all.yaml'], { finalizers: ['example.com/hold'] });

  beforeAll(async () => {
    await guard.kill();
    await guard.upgrade({ ...VALUES, failurePolicy });
    await create(argo('applications'), application);
    await eventually(async () => (await create(configMaps(), doomed)).status === 201);
    if (state === 'down') await guard.kill();
    else for (const replica of guard.replicas) replica.child.kill('SIGSTOP');
  });

  const manyKeys = Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`key-${index}`, 'x']));
  test.each([
    ['a small ConfigMap', configMaps(), configMap(fresh(), { a: 'b' })],
    ['an empty ConfigMap', configMaps(), configMap(fresh())],
    ['a 1 MiB ConfigMap', configMaps(), configMap(fresh(), { a: 'x'.repeat(MIB - 1) })],
    ['a ConfigMap of 20,000 keys', configMaps(), configMap(fresh(), manyKeys)],
    ['a Deployment', deployments(), deployment(fresh(), UNRELATED_POD)],
    ['a Deployment with a 1 MiB script', deployments(), paused(running(['x'.repeat(MIB)]))],
    ['a Deployment with 30,000 arguments', deployments(), paused(running(Array(30_000).fill('x')))],
    ['a Pod', pods(), { metadata: { name: fresh() }, spec: UNRELATED_POD }],
  ])('%s is created and updated with no call', async (_title, path, body) => {
    const own = `${path}/${body.metadata.name}`;
    const webhooks = await calledBy(async () => {
      expect((await create(path, body)).status).toBe(201);
      expect((await patch(own, { metadata: { labels: { a: 'b' } } })).status).toBe(200);
    });
    expect(webhooks).toEqual([]);
    await cluster.api.request('DELETE', own);
  });

  test("an Application's status is written with no call", async () => {
    const webhooks = await calledBy(async () => {
      const own = `${argo('applications')}/${application.metadata.name}`;
      expect((await patch(own, { status: { sync: { status: 'Synced' } } })).status).toBe(200);
    });
    expect(webhooks).toEqual([]);
  });

  test('a plugin ConfigMap is deleted, finalizer and all', async () => {
    const own = `${configMaps()}/${doomed.metadata.name}`;
    const webhooks = await calledBy(async () => {
      await cluster.api.request('DELETE', own);
      await patch(own, { metadata: { finalizers: null } });
    });
    expect(webhooks).toEqual(['deletions.validate']);
    expect((await cluster.api.request('GET', own)).status).toBe(404);
  });

  test('a plugin follows the policy, while Pods, Applications and the emergency bypass get through', async () => {
    const bypass = { annotations: { 'cmp-guard/ignore': '*' } };
    const [plugin, ...others] = await Promise.all([
      create(configMaps(), pluginConfigMap(fresh(), ['cat', 'all.yaml'])),
      create(pods(), { metadata: { name: fresh() }, spec: REPO_SERVER_POD }),
      create(argo('applications'), custom('Application', { source: { plugin: {} } })),
      create(configMaps(), pluginConfigMap(fresh(), undefined, bypass)),
      create(`${deployments()}?dryRun=All`, deployment(fresh(), REPO_SERVER_POD, bypass)),
    ]);
    expect(plugin.status).toBe(failurePolicy === 'Fail' ? 500 : 201);
    expect(others.map(({ status }) => status)).toEqual([201, 201, 201, 201]);
  });
});

/** A Deployment that makes no Pods, which for these sizes would only keep the controllers busy. */
function paused(podSpec: object) {
  const body = deployment(fresh(), podSpec);
  return { ...body, spec: { ...body.spec, paused: true } };
}
