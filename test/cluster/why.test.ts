import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Fixture, manifest, render } from '../../src/rules/examples/fixture.ts';
import { vaultFixture } from '../../src/rules/examples/vault.ts';
import { wrapped } from '../diagnosis/support.ts';
import { cli } from '../support/cli.ts';
import { startFront } from './support/front.ts';
import { type Cluster, eventually, startCluster, succeed } from './support/index.ts';
import { kubeconfigWith } from './support/kubeconfig.ts';
import { pods } from './support/objects.ts';

let cluster: Cluster;

const NAMED: Fixture = { source: { plugin: { name: 'render' } } };
const LOCAL = { server: 'https://kubernetes.default.svc' };
const GREEN = { sync: { status: 'Synced' }, health: { status: 'Healthy' } };
const RENDERED = { ...GREEN, sourceType: 'Plugin', resources: [{ kind: 'Service', name: 'web' }] };
const notFound = (name: string) =>
  `could not find cmp-server plugin with name "${name}" supporting the given repository`;
const failing = (message: string) => ({
  sync: { status: 'Unknown' },
  conditions: [{ type: 'ComparisonError', message }],
});

async function apply(namespace: string, objects: any[]): Promise<void> {
  await cluster.createNamespace(namespace);
  const items = objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace } }));
  await succeed(
    cluster.kubectl(['apply', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) }),
  );
}

/** An Argo CD whose Application "shop" has this status. No controller runs, so the test writes it. */
function install(namespace: string, fixture: Fixture, status: object, ...others: object[]): Promise<void> {
  const objects = render(fixture).map((each: any) =>
    each.kind === 'Application' ? { ...each, spec: { ...each.spec, destination: LOCAL }, status } : each,
  );
  return apply(namespace, [manifest('ServiceAccount', 'argocd-repo-server', {}), ...objects, ...others]);
}

async function setPodStatus(namespace: string, status: object) {
  const pod = await eventually(async () => (await cluster.read(pods(namespace))).items[0]);
  const patch = JSON.stringify({ status });
  await succeed(
    cluster.kubectl([
      'patch',
      'pod',
      pod.metadata.name,
      '-n',
      namespace,
      '--subresource=status',
      '--type=merge',
      '-p',
      patch,
    ]),
  );
  return pod.metadata;
}

/** There is no kubelet, so a proxy serves the logs, by container and `previous`. */
async function withLogs(logs: Record<string, string>): Promise<string> {
  const { port } = await startFront(cluster, {
    intercept({ url = '' }, response) {
      const { pathname, searchParams } = new URL(url, 'https://localhost');
      if (!pathname.endsWith('/log')) return false;
      response.end(logs[`${searchParams.get('container')} ${searchParams.get('previous')}`] ?? '');
      return true;
    },
  });
  return kubeconfigWith(cluster, (config) => (config.clusters[0].cluster.server = `https://127.0.0.1:${port}`));
}

const run = (args: string[], kubeconfig = cluster.kubeconfig) => cli(['why', ...args, '--kubeconfig', kubeconfig]);

async function why(args: string[], kubeconfig?: string) {
  const stdout = await succeed(run([...args, '--format=json'], kubeconfig));
  return { stdout, ...JSON.parse(stdout) };
}

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installArgoCrds();
  await install('renamed', { source: { plugin: { name: 'old' } } }, failing(notFound('old')));
  await install('argocd', NAMED, RENDERED);
});

afterAll(() => cluster?.stop());

test('names a rename, with the name that is asked for and the one that is served', async () => {
  await install('versioned', { ...NAMED, spec: { version: 'v2' } }, failing(notFound('render')));
  const cause = { rule: 'plugin-name-unknown', confirmed: true, owner: 'application' };
  expect((await why(['renamed/shop'])).causes[0]).toMatchObject({
    ...cause,
    message: expect.stringMatching(/"old".*"render"/),
  });
  expect((await why(['shop', '-n', 'versioned'])).causes[0]).toMatchObject({
    ...cause,
    message: expect.stringMatching(/"render".*"render-v2"/),
  });
});

test('a working Application has no cause, and is looked for in argocd', async () => {
  expect(await why(['shop'])).toMatchObject({ causes: [], errors: [], notChecked: [] });
  expect((await run(['shop'])).stdout).toMatch(/It reports no error\.\nIt is served by container "render"/);
});

test('says when there is no such Application, or several', async () => {
  expect(await run(['argocd/blog'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no Application blog'),
  });
  expect(await run(['shop', '-A'])).toMatchObject({ status: 2, stderr: expect.stringContaining('renamed/shop') });
});

test('follows an Application to the Argo CD of another namespace, and reads its last operation', async () => {
  await install(
    'platform',
    { generate: ['ytt', '-f', '.'] },
    {},
    manifest('ConfigMap', 'argocd-cmd-params-cm', { data: { 'application.namespaces': 'team' } }),
  );
  const operationState = { phase: 'Error', message: wrapped('exec: "ytt": executable file not found in $PATH') };
  const status = { controllerNamespace: 'platform', sync: { status: 'OutOfSync' }, operationState };
  await apply('team', [manifest('Application', 'wiki', { spec: { source: NAMED.source }, status })]);
  expect(await why(['wiki', '-A'])).toMatchObject({
    causes: [{ rule: 'program-not-found', confirmed: true, owner: 'platform' }],
    errors: [{ origin: 'Last operation' }],
  });
});

test("a failed init container's log and the Pod's Events explain a plugin that is not found", async () => {
  await install('stuck', { ...NAMED, tools: ['ytt'] }, failing(notFound('render')));
  const crashed = {
    state: { waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated: { exitCode: 1, reason: 'Error' } },
  };
  const { name, uid } = await setPodStatus('stuck', { initContainerStatuses: [{ name: 'download', ...crashed }] });
  const involvedObject = { kind: 'Pod', namespace: 'stuck', name, uid };
  await apply('stuck', [
    manifest('Event', 'pull', {
      involvedObject,
      type: 'Warning',
      reason: 'Failed',
      message: 'Failed to pull image "a"',
    }),
  ]);
  const log = 'curl: (22) https://ci:CANARY@a.example/ytt\nCannot install ytt: the download failed.\n';
  const { causes, errors, stdout } = await why(['stuck/shop'], await withLogs({ 'download true': log }));
  expect(causes.slice(0, 2).map(({ message }) => message)).toEqual([
    expect.stringContaining('could not download'),
    expect.stringContaining('cannot pull'),
  ]);
  expect(errors[1].message).toContain('Cannot install ytt');
  expect(stdout).not.toContain('CANARY');
});

test("a line of the shared log confirms nothing, and the log's manifests are never shown", async () => {
  await install('busy', { ...NAMED, generate: ['ytt', '-f', '.'] }, failing(wrapped('odd')));
  await setPodStatus('busy', { conditions: [{ type: 'Ready', status: 'True' }] });
  const log = 'level=error msg="sh: 1: ytt: not found"\nlevel=debug msg="db: CANARY level=error"\n';
  const { causes, errors, stdout } = await why(['busy/shop'], await withLogs({ 'render false': log }));
  expect(causes[0]).toMatchObject({ rule: 'program-not-found', confirmed: false });
  expect(errors[1].origin).toContain('which all Applications share');
  expect(stdout).not.toContain('CANARY');
});

test('a green Application whose placeholders no plugin filled is answered, with no value of its Secret', async () => {
  const spec = { discover: { find: { command: ['sh', '-c', 'test -f secret.yaml'] } } };
  const secret = manifest('Secret', 'db', { stringData: { user: 'CANARY', word: 'CANARY<path:kv/data/CANARY#a>' } });
  const resources = [{ kind: 'Secret', namespace: 'green', name: 'db' }];
  await install(
    'green',
    vaultFixture({}, { spec, source: {} }),
    { ...GREEN, sourceType: 'Directory', resources },
    secret,
  );
  const { causes, errors, stdout } = await why(['green/shop']);
  expect(causes[0]).toMatchObject({ rule: 'discovery-never-matches', confirmed: true });
  expect(errors).toEqual([{ origin: 'Secret green/db', message: 'data.word holds the placeholder <path:…>' }]);
  expect(stdout).not.toContain('CANARY');

  const blind = await why(['green/shop', '--no-read-secrets']);
  expect(blind.errors).toEqual([]);
  expect(blind.notes).toContainEqual(expect.stringContaining('No plugin ran'));
  expect(blind.notChecked).toContainEqual(expect.stringContaining('--no-read-secrets'));
});

test('a developer who may only get their Application has an answer, and is told what was not seen', async () => {
  const rules = [{ apiGroups: ['argoproj.io'], resources: ['applications'], resourceNames: ['shop'], verbs: ['get'] }];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'developer' };
  await apply('renamed', [
    manifest('ServiceAccount', 'developer', {}),
    manifest('Role', 'developer', { rules }),
    manifest('RoleBinding', 'developer', {
      roleRef,
      subjects: [{ kind: 'ServiceAccount', name: 'developer', namespace: 'renamed' }],
    }),
  ]);
  const token = await succeed(cluster.kubectl(['create', 'token', 'developer', '-n', 'renamed']));
  const kubeconfig = kubeconfigWith(cluster, (config) => (config.users[0].user.token = token.trim()));
  const { causes, notChecked } = await eventually(() => why(['renamed/shop'], kubeconfig));
  expect(causes[0]).toMatchObject({ rule: 'plugin-name-unknown', confirmed: false });
  expect(notChecked).toContainEqual(expect.stringMatching(/Pods.*forbidden/));
  expect(await run(['argocd/shop'], kubeconfig)).toMatchObject({ status: 2, stderr: expect.stringContaining('403') });
});
