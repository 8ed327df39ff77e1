// What a change will break: through the installed chart, and with check --cluster and audit --upgrade-to.
import { dump } from 'js-yaml';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Fixture, manifest, render, renderYaml } from '../../src/rules/examples/fixture.ts';
import { cli, cliIn, type Files } from '../support/cli.ts';
import { configMap } from '../support/manifests.ts';
import { type Cluster, eventually, type Guard, installGuard, startCluster, succeed } from './support/index.ts';
import { ACCOUNT, apply, kubectl } from './support/writes.ts';

let cluster: Cluster;
let guard: Guard;

const VALUES = { replicas: 1, failurePolicy: 'Fail', applicationNamespaces: ['team-a', 'team-b'] };
const TODAY: Fixture = { generate: 'helm template shop . --post-renderer /bin/cat' };
const definition = (fixture: Fixture) => render({ ...TODAY, ...fixture })[0]!;
const VERSIONED = definition({ spec: { version: 'v2' } });

const application = (name: string, namespace: string, source: object = { plugin: { name: 'render' } }, status = {}) =>
  manifest('Application', name, { spec: { source: { path: name, ...source } }, status }, namespace);

const grant = (namespace: string, rule: object) => [
  manifest('Role', 'dana', { rules: [rule] }, namespace),
  manifest(
    'RoleBinding',
    'dana',
    {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'dana' },
      subjects: [{ kind: 'Group', name: 'platform' }],
    },
    namespace,
  ),
];

const applyAnywhere = (objects: object[]) =>
  succeed(cluster.kubectl(['apply', '-f', '-'], { input: objects.map((each) => JSON.stringify(each)).join('\n') }));

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installArgoCrds();
  guard = await installGuard(cluster, VALUES);
  await applyAnywhere([
    ACCOUNT,
    configMap('argocd-cmd-params-cm', { 'application.namespaces': 'team-a, team-b' }),
    ...render(TODAY),
    application('shop', 'argocd'),
    application('visible', 'team-a'),
    application('hidden', 'team-b'),
    application('discovered', 'argocd', {}, { resources: [{ message: '"sourceType":"Helm"' }], sourceType: 'Plugin' }),
    application('plain', 'argocd', {}, { sourceType: 'Directory' }),
    ...grant('argocd', { apiGroups: [''], resources: ['configmaps'], verbs: ['*'] }),
    ...grant('team-a', { apiGroups: ['argoproj.io'], resources: ['applications'], verbs: ['list'] }),
  ]);
});

afterAll(async () => {
  await guard?.stop();
  await cluster?.stop();
});

describe('check --cluster', () => {
  async function broughtIn(files: Files, ...flags: string[]) {
    const { status, stdout, stderr } = await cliIn(
      files,
      'check',
      '.',
      '--cluster',
      `--kubeconfig=${cluster.kubeconfig}`,
      '--format=json',
      ...flags,
    );
    expect(stderr).toBe('');
    const findings = JSON.parse(stdout).findings.filter(({ severity }) => severity !== 'info');
    return {
      status,
      findings,
      notChecked: JSON.parse(stdout).notChecked,
      rules: findings.map(({ rule }) => rule).sort(),
    };
  }

  test('files that the cluster already has bring in nothing', async () => {
    expect(await broughtIn({ 'all.yaml': renderYaml(TODAY) })).toMatchObject({ status: 0, findings: [] });
  });

  test('a rename names the Applications that it breaks, and nothing is written', async () => {
    const versions = () =>
      succeed(kubectl(cluster, 'get configmaps,deployments,applications -o jsonpath={..resourceVersion}'));
    const before = await versions();
    const { status, findings, rules } = await broughtIn({ 'plugin.yaml': dump(VERSIONED) });
    expect([status, rules]).toEqual([1, ['plugin-in-use-removed', 'plugin-name-unknown', 'pod-runs-stale-plugin']]);
    expect(findings.find(({ rule }) => rule === 'plugin-in-use-removed')).toMatchObject({
      file: 'plugin.yaml',
      message: expect.stringContaining('3 Applications (shop, team-a/visible and team-b/hidden)'),
    });
    expect(await versions()).toBe(before);
  });

  test('the cluster is the neighbour of a definition, and of an Application', async () => {
    const files = {
      'plugin.yaml': dump(definition({ generate: ['ytt', '-f', '.'] })),
      'app.yaml': dump(application('new', 'argocd', { plugin: { name: 'rendre' } })),
    };
    expect((await cliIn(files, 'check', '.')).status).toBe(0);
    const { findings } = await broughtIn(files);
    expect(findings.filter(({ severity }) => severity === 'error').map(({ rule, file }) => [rule, file])).toEqual([
      ['program-not-found', 'plugin.yaml'],
      ['plugin-name-unknown', 'app.yaml'],
    ]);
  });

  test('a fault that the cluster has already is not reported, and a Secret that it lacks is', async () => {
    await applyAnywhere([application('broken', 'argocd', { plugin: { name: 'gone' } })]);
    const workload = render({ ...TODAY, sidecar: { envFrom: [{ secretRef: { name: 'absent' } }] } })[1];
    expect((await broughtIn({ 'server.yaml': dump(workload) })).rules).toEqual(['neighbour-absent']);
    await succeed(kubectl(cluster, 'delete application/broken'));
  });

  test('values replace the repo-server, whatever its release is called', async () => {
    const values = dump({ nameOverride: 'other', repoServer: { extraContainers: [] } });
    expect((await broughtIn({ 'values.yaml': values }, '-n', 'argocd')).rules).toContain('plugin-in-use-removed');
  });

  test.each([
    [
      'a loose patch',
      manifest('Deployment', 'argocd-repo-server', {
        spec: { template: { spec: { containers: [{ name: 'repo-server', env: [{ name: 'A', value: 'b' }] }] } } },
      }),
    ],
    ['values that are one of several', { repoServer: { env: [{ name: 'A', value: 'b' }] } }],
  ])('%s takes the live sidecars to stay, and says so', async (_, part) => {
    const { rules, notChecked } = await broughtIn({ 'part.yaml': dump(part) }, '-n', 'argocd');
    expect([rules, notChecked]).toEqual([[], [expect.stringContaining('loses a sidecar')]]);
  });

  test('a plugin.yaml by itself replaces the live one of its name', async () => {
    const text = (VERSIONED as any).data['render.yaml'];
    expect((await broughtIn({ 'plugin.yaml': text })).findings).toContainEqual(
      expect.objectContaining({ rule: 'plugin-in-use-removed', file: 'plugin.yaml' }),
    );
    expect((await broughtIn({ 'plugin.yaml': text.replace('name: render', 'name: other') })).notChecked).toEqual([
      expect.stringContaining('what plugin other replaces'),
    ]);
  });

  test('an edit beside its unchanged Deployment leaves the Pods stale', async () => {
    expect((await broughtIn({ 'all.yaml': renderYaml({}) })).rules).toEqual(['pod-runs-stale-plugin']);
  });

  test('a namespace with no Argo CD is named', async () => {
    const { notChecked } = await broughtIn(
      { 'app.yaml': dump({ ...VERSIONED, metadata: { name: 'a' } }) },
      '-n',
      'nope',
    );
    expect(notChecked).toEqual([expect.stringContaining('namespace nope has no Argo CD')]);
  });

  test('a cluster that cannot be read is no clean result', async () => {
    const kubeconfig = dump({
      'current-context': 'a',
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
      clusters: [
        { name: 'a', cluster: { server: `https://127.0.0.1:${cluster.port}`, 'insecure-skip-tls-verify': true } },
      ],
      users: [{ name: 'a', user: { token: 'wrong' } }],
    });
    const { status, stdout, stderr } = await cliIn(
      { 'plugin.yaml': dump(VERSIONED), kubeconfig },
      'check',
      'plugin.yaml',
      '--cluster',
      '--kubeconfig=kubeconfig',
    );
    expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining('401')]);
  });
});

test('audit --upgrade-to reports only what the release adds', async () => {
  const rulesFor = async (version: string) => {
    const { stdout } = await cli([
      'audit',
      '-n',
      'argocd',
      `--kubeconfig=${cluster.kubeconfig}`,
      `--upgrade-to=${version}`,
      '--format=json',
    ]);
    return JSON.parse(stdout).findings.map(({ rule }) => rule);
  };
  expect([await rulesFor('3.4'), await rulesFor('3.5')]).toEqual([[], ['helm-arguments-invalid']]);
});

describe('the webhook', () => {
  const asDana = async () =>
    (await apply(cluster, [VERSIONED], '--dry-run=server', '--as=dana', '--as-group=platform')).stderr;

  test("it counts other namespaces' Applications, and by default names none", async () => {
    const stderr = await asDana();
    expect(stderr).toContain('becomes "render-v2", but is named by 3 Applications (shop and 2 more)');
    expect(stderr).not.toContain('did not check');
  });

  test('with the right to ask, it names those that the author may list', async () => {
    await guard.upgrade({ ...VALUES, nameTenantApplications: true });
    await eventually(async () => expect(await asDana()).toContain('3 Applications (shop, team-a/visible and 1 more)'));
  });

  test('a deletion warns, counts only what a plugin discovered, and goes through', async () => {
    await succeed(apply(cluster, [definition({ spec: { discover: { fileName: 'Chart.yaml' } } })]));
    const { status, stderr } = await kubectl(cluster, 'delete configmap/plugins');
    expect(status).toBe(0);
    expect(stderr).toMatch(/loses its ConfigMap plugins, but is named by 3[^]*1 Application \(discovered\) may rely/);
  });

  test('a deletion goes through with no replica, under failurePolicy Fail', async () => {
    await succeed(apply(cluster, [definition({})]));
    expect(await guard.whileDown(() => kubectl(cluster, 'delete configmap/plugins'))).toMatchObject({ status: 0 });
  });
});
