import { symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { hashSync } from 'bcryptjs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { deployment, type Fixture, manifest, officialImage, render } from '../../src/rules/examples/fixture.ts';
import { cli, folderOf } from '../support/cli.ts';
import { configMap } from '../support/manifests.ts';
import { CMP_GUARD, freePorts } from '../support/processes.ts';
import { laterSource, patched, webhookOver } from '../support/review.ts';
import { type Cluster, eventually, startCluster, succeed } from './support/index.ts';
import { kubeconfigWith } from './support/kubeconfig.ts';
import { configMaps, pluginConfigMap, pods } from './support/objects.ts';

let cluster: Cluster;

async function apply(namespace: string, objects: any[]): Promise<void> {
  await cluster.createNamespace(namespace);
  const account = manifest('ServiceAccount', 'argocd-repo-server', {});
  const items = [account, ...objects].map((each: any) => ({ ...each, metadata: { ...each.metadata, namespace } }));
  await succeed(
    cluster.kubectl(['apply', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) }),
  );
}

const guard = (args: string[], kubeconfig = cluster.kubeconfig) => cli([...args, '--kubeconfig', kubeconfig]);

async function audit(args: string[], kubeconfig?: string) {
  const { status, stdout, stderr } = await guard(['audit', '--format', 'json', ...args], kubeconfig);
  expect(stderr).toBe('');
  const report = JSON.parse(stdout);
  return { status, stdout, ...report, rules: report.findings.map(({ rule }: any) => rule) };
}

/** The kubeconfig of an account that has only these rights, in namespace broken. */
async function userWho(name: string, rules: object[]): Promise<string> {
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name };
  const subjects = [{ kind: 'ServiceAccount', name, namespace: 'broken' }];
  await apply('broken', [
    manifest('ServiceAccount', name, {}),
    manifest('Role', name, { rules }),
    manifest('RoleBinding', name, { roleRef, subjects }),
  ]);
  const token = await succeed(cluster.kubectl(['create', 'token', name, '-n', 'broken']));
  return kubeconfigWith(cluster, (config) => (config.users[0].user.token = token.trim()));
}

const REPO_SERVER = { kind: 'Deployment', name: 'argocd-repo-server' };
const BROKEN: Fixture = { generate: ['jq', '.'], without: ['socket'], source: { plugin: { name: 'render' } } };

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installArgoCrds();
  await apply('working', render({ source: { plugin: { name: 'render' } } }));
  await apply('broken', [...render(BROKEN), pluginConfigMap('unloadable')]);
});

afterAll(() => cluster?.stop());

test('a working installation has no finding', async () => {
  expect(await audit(['-n', 'working'])).toMatchObject({
    status: 0,
    findings: [],
    summary: { judged: 3 },
    wouldDeny: [],
    reliesOnRepairs: [],
    notChecked: [],
  });
});

test('tells what enforcing would deny from what it would repair, once for a workload and its Pods', async () => {
  await eventually(async () => (await cluster.read(pods('broken'))).items.length > 0);
  const report = await audit(['-n', 'broken']);
  expect(report.rules.sort()).toEqual(['plugin-unloadable', 'program-not-found', 'socket-not-shared']);
  expect(report).toMatchObject({
    status: 1,
    wouldDeny: [
      { object: REPO_SERVER, rules: ['program-not-found'] },
      { object: { kind: 'ConfigMap', name: 'unloadable' }, rules: ['plugin-unloadable'] },
    ],
    reliesOnRepairs: [{ object: REPO_SERVER, rules: ['socket-not-shared'] }],
  });
  const { stdout } = await guard(['audit', '-n', 'broken']);
  expect(stdout).toMatch(/^Deployment broken\/argocd-repo-server: error\[socket-not-shared\]: /m);
  expect(stdout).toMatch(/^Enforcing would deny.*\n {2}Deployment broken\/argocd-repo-server: program-not-found\n/m);
  expect(stdout).toContain('3 errors in 4 objects in namespace broken.');
});

test('a workload that the webhook has repaired relies on that', async () => {
  const objects = render({ without: ['server'] });
  const workload = objects.pop();
  await apply('repaired', [
    ...objects,
    patched(workload, await webhookOver(laterSource(() => objects))('mutate', workload)),
  ]);
  expect(await audit(['-n', 'repaired'])).toMatchObject({
    status: 0,
    findings: [],
    reliesOnRepairs: [{ object: REPO_SERVER, rules: ['server-binary-missing'] }],
  });
});

test("takes kubectl's flags and variable", async () => {
  const kubeconfig = kubeconfigWith(cluster, ({ contexts }) =>
    contexts.push({ name: 'other', context: { ...contexts[0].context, namespace: 'broken' } }),
  );
  const inDefault = await cli(['audit'], { env: { KUBECONFIG: kubeconfig } });
  expect(inDefault.stdout).toMatch(/^Nothing was judged: .* in namespace default; choose another with -n/);
  expect((await audit(['--context', 'other'], kubeconfig)).status).toBe(1);
  expect((await audit(['--context', 'other', '-n', 'working'], kubeconfig)).status).toBe(0);
  const all = await audit(['-A', '-n', 'working']);
  expect(all.wouldDeny).toHaveLength(2);
  expect(all.summary.judged).toBeGreaterThanOrEqual(7);
});

test('runs as a kubectl plugin', async () => {
  const bin = folderOf({});
  symlinkSync(CMP_GUARD, join(bin, 'kubectl-cmp_guard'));
  const env = { PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter) };
  expect(await succeed(cluster.kubectl(['cmp-guard', 'audit', '-n', 'working'], { env }))).toContain(
    'No findings in 3 objects',
  );
});

test('reads past the first page of a list', async () => {
  await cluster.createNamespace('large');
  const bodies = [
    ...Array.from({ length: 520 }, (_, index) => configMap(`a-${index}`, {}, 'large')),
    pluginConfigMap('z'),
  ];
  for (let at = 0; at < bodies.length; at += 20)
    await Promise.all(
      bodies.slice(at, at + 20).map((body) => cluster.api.request('POST', configMaps('large'), { body })),
    );
  expect((await cluster.read(configMaps('large'))).items.length).toBeGreaterThan(520);
  expect((await audit(['-n', 'large'])).findings).toMatchObject([{ rule: 'plugin-unloadable', object: { name: 'z' } }]);
});

test('judges what a user may read, and lists the rest', async () => {
  const kubeconfig = await userWho('narrow', [{ apiGroups: ['apps'], resources: ['deployments'], verbs: ['list'] }]);
  const report = await audit(['-n', 'broken'], kubeconfig);
  expect(report.rules).toEqual(['socket-not-shared']);
  expect(report.notChecked).toEqual(
    expect.arrayContaining([
      'ConfigMap broken/plugins: forbidden',
      'the Pods of broken: forbidden',
      'the Applications of broken: forbidden',
    ]),
  );
  expect((await guard(['audit', '-n', 'broken'], kubeconfig)).stdout).toMatch(
    /^Not checked:\n {2}ConfigMap broken\/plugins: forbidden$/m,
  );
  expect((await guard(['audit', '-n', 'broken', '--format', 'junit'], kubeconfig)).stderr).toContain(
    'not checked: the Pods of broken',
  );

  const listed = await guard(['plugins', '-n', 'broken'], kubeconfig);
  expect(listed.stdout).toContain('ConfigMap plugins, which was not read');
  expect(listed.stderr).toContain('ConfigMap broken/plugins: forbidden');
});

test.each(['audit', 'plugins'])('%s exits with 2 and the cause when it can read nothing', async (command) => {
  const [port] = await freePorts(1);
  const failures: [kubeconfig: string, args: string[], cause: string][] = [
    [await userWho('nobody', []), [], 'could read nothing in broken: forbidden'],
    [kubeconfigWith(cluster, (config) => (config.users[0].user.token = 'wrong')), [], '401 Unauthorized'],
    [
      kubeconfigWith(cluster, (config) => (config.clusters[0].cluster.server = `https://127.0.0.1:${port}`)),
      [],
      'ECONNREFUSED',
    ],
    [cluster.kubeconfig, ['--context', 'gone'], 'has no context "gone"'],
  ];
  for (const [kubeconfig, args, cause] of failures) {
    const result = await guard([command, '-n', 'broken', ...args], kubeconfig);
    expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });
  }
});

test('finds a Pod that started before its plugin.yaml was last written', async () => {
  await apply('stale', render({}));
  const { metadata } = await eventually(async () => (await cluster.read(pods('stale'))).items[0] ?? false);
  // With no kubelet, the test says when the container started.
  const rulesIfStarted = async (hours: number) => {
    const state = { running: { startedAt: new Date(Date.now() + hours * 3_600_000).toISOString() } };
    const status = {
      containerStatuses: [{ name: 'render', image: 'a', imageID: 'a', ready: true, restartCount: 0, state }],
    };
    const patch = ['--subresource=status', '--type=merge', '-p', JSON.stringify({ status })];
    await succeed(cluster.kubectl(['patch', 'pod', metadata.name, '-n', 'stale', ...patch]));
    return (await audit(['-n', 'stale'])).findings;
  };
  expect(await rulesIfStarted(1)).toEqual([]);
  expect(await rulesIfStarted(-1)).toMatchObject([
    { rule: 'pod-runs-stale-plugin', severity: 'warning', object: { kind: 'Pod', name: metadata.name } },
  ]);
});

test("tells the admin password's race from a later change, and prints no Secret", async () => {
  const server = deployment('argocd-server', {
    containers: [{ name: 'server', image: officialImage(), args: ['/usr/local/bin/argocd-server'] }],
  });
  await apply('admin', [
    server,
    manifest('Secret', 'argocd-initial-admin-secret', { stringData: { password: 'hunter2' } }),
  ]);
  const initial = await cluster.read('/api/v1/namespaces/admin/secrets/argocd-initial-admin-secret');
  const auditIfStored = async (password: string, secondsLater: number) => {
    const time = new Date(Date.parse(initial.metadata.creationTimestamp) + secondsLater * 1000).toISOString();
    const stringData = { 'admin.password': hashSync(password, 4), 'admin.passwordMtime': time };
    await apply('admin', [manifest('Secret', 'argocd-secret', { stringData })]);
    const { findings, stdout } = await audit(['-n', 'admin']);
    expect(stdout).not.toMatch(/hunter2|aHVudGVyMg|\$2b\$/);
    return findings;
  };
  const rule = 'admin-password-mismatch';
  expect(await auditIfStored('hunter2', 1)).toEqual([]);
  expect(await auditIfStored('other', 86_400)).toMatchObject([
    { rule, severity: 'info', message: expect.stringContaining('changed later') },
  ]);
  expect(await auditIfStored('other', 1)).toMatchObject([
    {
      rule,
      severity: 'warning',
      message: expect.stringContaining('raced'),
      fix: expect.stringContaining('patch secret argocd-secret'),
    },
  ]);
  expect((await guard(['audit', '-n', 'admin', '--fail-on', 'warning'])).status).toBe(1);

  const unread = await audit(['-n', 'admin', '--no-read-secrets']);
  expect(unread.findings).toEqual([]);
  expect(unread.notChecked).toContain('Secret admin/argocd-secret: reading Secrets is off (--no-read-secrets)');
});

test('plugins lists the sidecars of a cluster, with their Applications', async () => {
  const { plugins } = JSON.parse(await succeed(guard(['plugins', '-A', '--format', 'json'])));
  expect(plugins.filter(({ workload }: any) => ['broken', 'working'].includes(workload.namespace))).toMatchObject([
    { name: 'render', programs: [{ name: 'jq', source: 'missing' }], applications: ['Application broken/shop'] },
    { name: 'render', programs: [{ name: 'kustomize' }], token: 'none', applications: ['Application working/shop'] },
  ]);
});
