// A plugin is one ConfigMap: the chart with its controller, a kubelet and Argo CD, in a namespace that enforces restricted.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stockPodSpec } from '../../src/model/argocd/stock.ts';
import { deployment, manifest, officialImage, variables } from '../../src/rules/examples/fixture.ts';
import { eventually } from '../support/eventually.ts';
import { configMap } from '../support/manifests.ts';
import { CMP_GUARD, fileWriter, run, scratchFolder, succeed } from '../support/processes.ts';
import { GUARD_REPOSITORY, pushGuardImage } from './images/cmp-guard.ts';
import { pushStandIn } from './images/stand-ins.ts';
import { inNamespace, installArgocd, prepareArgocd, REDIS_ADDRESS, REDIS_FLAG, RESTRICTED } from './node/argocd.ts';
import { apply, createNamespace, helm, kubectl, read } from './node/client.ts';
import { KUBECONFIG, NODE_ADDRESS } from './node/layout.ts';
import { downloadPath, LOGIN, PRIVATE_HOST } from './servers/downloads.ts';
import { APP_PATH, CHART_USERS, createRepository, REPOSITORY_URL } from './servers/repository.ts';

const STOCK = { namespace: 'gitops', address: '10.96.0.82' };
const FROM_CHART = { namespace: 'gitops-by-helm', address: '10.96.0.83' };
const RELEASE = ['builder', '--namespace=builder', '--timeout=240s', '--wait'];
const TOOLS_IMAGE = 'alpine/k8s:1.34.1';
// Under the three minutes after which Argo CD tries a failed render again by itself.
const PATIENTLY = { timeoutMs: 150_000, intervalMs: 500 };
const hostAliases = [
  { ip: NODE_ADDRESS, hostnames: ['example.com', 'github.com', 'charts.example.com', PRIVATE_HOST] },
];

const sumOf = (name: string) =>
  createHash('sha256')
    .update(readFileSync(downloadPath(name)))
    .digest('hex');

const definition = (greeting: string, sha256 = sumOf('yq')) => `apiVersion: v1
kind: ConfigMap
metadata: {name: greeter, namespace: ${STOCK.namespace}}
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata: {name: greeter}
    spec:
      generate: {command: [yq, '.data.greeting = "${greeting}"', all.yaml]}
      x-sidecar:
        tools:
          - name: yq
            url: https://example.com/yq_linux_amd64
            sha256: ${sha256}
`;

function stockRepoServer(): any {
  const spec: any = stockPodSpec({ image: officialImage(), main: 'argocd-repo-server', linksServer: false });
  for (const { securityContext } of [...spec.containers, ...spec.initContainers])
    Object.assign(securityContext, RESTRICTED);
  const homes = Object.fromEntries(
    ['CACHE', 'CONFIG', 'DATA'].map((kind) => [`HELM_${kind}_HOME`, '/helm-working-dir']),
  );
  Object.assign(spec.containers[0], {
    args: [REDIS_FLAG],
    env: variables(homes),
    readinessProbe: { httpGet: { path: '/healthz', port: 8084 }, periodSeconds: 1 },
  });
  const pod = { ...spec, hostAliases, automountServiceAccountToken: false, terminationGracePeriodSeconds: 1 };
  return inNamespace(STOCK.namespace, [deployment('argocd-repo-server', pod)])[0];
}

/** It deploys into a namespace of its own name. */
async function createApplication(namespace: string, name: string, source: object, destination = name) {
  await createNamespace(destination);
  const spec = {
    project: 'default',
    source: { repoURL: REPOSITORY_URL, path: APP_PATH, targetRevision: 'main', ...source },
    destination: { server: 'https://kubernetes.default.svc', namespace: destination },
    syncPolicy: { automated: { selfHeal: true } },
  };
  await succeed(apply([manifest('Application', name, { spec }, namespace)]));
}

const applyText = (text: string) => kubectl(['apply', '--filename=-'], text);
const statusOf = async (name: string, { namespace } = STOCK) =>
  (await read(`/apis/argoproj.io/v1alpha1/namespaces/${namespace}/applications/${name}`)).status;
const repoServer = ({ namespace } = STOCK) =>
  read(`/apis/apps/v1/namespaces/${namespace}/deployments/argocd-repo-server`);
const revisionOf = async (place = STOCK) =>
  Number((await repoServer(place)).metadata.annotations['deployment.kubernetes.io/revision']);
const inStock = (...args: string[]) => succeed(kubectl([`--namespace=${STOCK.namespace}`, ...args]));
const untilRolledOut = () => inStock('rollout', 'status', 'deployment/argocd-repo-server', '--timeout=240s');

const untilSynced = (name: string, place = STOCK) =>
  eventually(async () => {
    const { sync, operationState, conditions } = await statusOf(name, place);
    expect([sync.status, operationState?.phase], JSON.stringify(conditions)).toEqual(['Synced', 'Succeeded']);
  }, PATIENTLY);

const untilGreeted = (name: string, greeting: string, place = STOCK) =>
  eventually(async () => {
    const deployed = await read(`/api/v1/namespaces/${name}/configmaps/a`).catch(() => undefined);
    expect(deployed?.data.greeting, JSON.stringify((await statusOf(name, place))?.conditions)).toBe(greeting);
  }, PATIENTLY);

beforeAll(async () => {
  for (const image of [officialImage(), 'curlimages/curl:8.16.0', TOOLS_IMAGE]) await pushStandIn(image);
  await pushGuardImage('e2e');
  for (const { namespace } of [STOCK, FROM_CHART]) {
    await createNamespace(namespace);
    await succeed(kubectl(['label', `namespace/${namespace}`, 'pod-security.kubernetes.io/enforce=restricted']));
  }
  const values = `image.repository=${GUARD_REPOSITORY},image.tag=e2e,replicas=1,sidecars.enabled=true,argocdNamespaces={${STOCK.namespace},${FROM_CHART.namespace}}`;
  await succeed(helm(['install', ...RELEASE, 'charts/cmp-guard', `--set=${values}`, '--create-namespace']));
});

// Argo CD's controller watches every object on the node, which would slow the tests that follow.
afterAll(async () => {
  await succeed(helm(['uninstall', ...RELEASE, '--ignore-not-found']));
  for (const { namespace } of [STOCK, FROM_CHART])
    await succeed(kubectl([`--namespace=${namespace}`, 'delete', 'deployments,statefulsets', '--all']));
});

describe("with Argo CD's own manifests", () => {
  let first: any;

  beforeAll(async () => {
    await installArgocd(STOCK);
    const stock = ['ssh-known-hosts', 'tls-certs', 'gpg-keys'].map((name) =>
      configMap(`argocd-${name}-cm`, {}, STOCK.namespace),
    );
    await succeed(apply([...stock, stockRepoServer()]));
    await untilRolledOut();
    first = await repoServer();
    await createApplication(STOCK.namespace, 'greeted', { plugin: { name: 'greeter' } });
    await eventually(
      async () => JSON.stringify((await statusOf('greeted')).conditions).includes('cmp-server plugin'),
      PATIENTLY,
    );
  });

  test('one apply of 15 lines gives a plugin with a downloaded tool, and the Application syncs', async () => {
    expect(definition('hello').trimEnd().split('\n')).toHaveLength(15);
    expect(await applyText(definition('hello'))).toMatchObject({ status: 0, stderr: '' });
    await untilGreeted('greeted', 'hello');
    expect(await revisionOf()).toBe(2);
  });

  test('an edit changes what it renders, with no other command', async () => {
    await succeed(applyText(definition('good morning')));
    await untilGreeted('greeted', 'good morning');
    expect(await revisionOf()).toBe(3);
  });

  test('an Argo CD that manages itself stays Synced, and does not roll the Pods', async () => {
    const repoURL = await createRepository('self', { 'repo-server.json': JSON.stringify(stockRepoServer()) });
    await createApplication(STOCK.namespace, 'self', { repoURL, path: '.' }, STOCK.namespace);
    await untilSynced('self');
    const { history } = await statusOf('self');
    await inStock('patch', 'application/self', '--type=merge', '--patch={"operation": {"sync": {}}}');
    await eventually(async () => (await statusOf('self')).history.length > history.length, PATIENTLY);
    await untilSynced('self');
    expect(await revisionOf()).toBe(3);
  });

  test('a wrong checksum stops the new Pod with a plain message, and the old Pod goes on', async () => {
    await succeed(applyText(definition('never', '0'.repeat(63) + 'f')));
    await eventually(async () => {
      const { items } = await read(`/api/v1/namespaces/${STOCK.namespace}/pods`);
      expect(JSON.stringify(items.map(({ status }) => status.initContainerStatuses))).toContain(
        `Cannot install yq: the download has the sha256 ${sumOf('yq')}, but its definition says 000`,
      );
    }, PATIENTLY);
    expect((await repoServer()).status.availableReplicas).toBe(1);
    await untilGreeted('greeted', 'good morning');
  });

  test('a rename warns with the name of the Application, which then fails, and "why" names the rename', async () => {
    const { stderr } = await applyText(definition('good morning').replace('{name: greeter}\n', '{name: welcomer}\n'));
    expect(stderr).toMatch(
      /plugin-in-use-removed\] Plugin "greeter" becomes "welcomer", but is named by 1 Application \(greeted\)/,
    );
    await eventually(async () => JSON.stringify((await repoServer()).spec).includes('cmp-welcomer'), PATIENTLY);
    await untilRolledOut();
    // Argo CD has the last render in its cache.
    await eventually(
      async () => {
        await inStock('annotate', '--overwrite', 'application/greeted', 'argocd.argoproj.io/refresh=hard');
        return JSON.stringify((await statusOf('greeted')).conditions ?? []).includes('cmp-server plugin');
      },
      { ...PATIENTLY, intervalMs: 3000 },
    );
    const why = ['why', `${STOCK.namespace}/greeted`, `--kubeconfig=${KUBECONFIG}`, '--format=json'];
    const [cause] = JSON.parse((await run(process.execPath, [CMP_GUARD, ...why])).stdout).causes;
    expect(cause).toMatchObject({ rule: 'plugin-name-unknown', confirmed: true });
    expect(`${cause.message} ${cause.fix}`).toMatch(/greeter[^]*welcomer/);
  });

  test('deleting it leaves the template as it was at first', async () => {
    await inStock('delete', 'configmap/greeter');
    await eventually(async () => expect((await repoServer()).spec.template).toEqual(first.spec.template), PATIENTLY);
    await untilRolledOut();
    expect((await statusOf('self')).sync.status).toBe('Synced');
  });

  test('the plugins of "init", and a tool from an image, come with one rollout and render', async () => {
    const init = (name: string, ...answers: string[]) =>
      succeed(
        run(process.execPath, [
          CMP_GUARD,
          'init',
          name,
          '-n',
          STOCK.namespace,
          ...answers.map((each) => `--set=${each}`),
        ]),
      );
    const secret = manifest(
      'Secret',
      'charts',
      { stringData: { url: `https://${PRIVATE_HOST}`, ...LOGIN } },
      STOCK.namespace,
    );
    const bundle = [
      await init('helmfile', `sha256-amd64=${sumOf('helmfile.tar.gz')}`),
      await init('kustomize-helm'),
      await init('private-charts', 'repository-secret=charts'),
      definition('from an image').replace(/url: [^]*/, `image: ${TOOLS_IMAGE}\n            path: /usr/bin/yq\n`),
      JSON.stringify(secret),
    ];
    const paths = { helmfile: APP_PATH, 'kustomize-helm': CHART_USERS.public, 'private-charts': CHART_USERS.private };
    const before = await revisionOf();
    for (const [name, path] of Object.entries(paths))
      await createApplication(STOCK.namespace, name, { path, plugin: { name } });
    expect(await applyText(bundle.join('---\n'))).toMatchObject({ status: 0, stderr: '' });
    for (const name of Object.keys(paths)) await untilSynced(name);
    await untilGreeted('greeted', 'from an image');
    expect(await revisionOf()).toBe(before + 1);
  });
});

// The chart is not part of this repository. See docs/testing.md.
const charts = process.env.ARGOCD_CHARTS;

describe.runIf(charts)('with the values of the argo-cd chart', () => {
  const write = fileWriter(scratchFolder());

  function upgrade(greeting: string | undefined) {
    const newest = readdirSync(charts!).sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))[0]!;
    const greeter = {
      generate: { command: ['yq', `.data.greeting = "${greeting}"`, 'all.yaml'] },
      'x-sidecar': { tools: [{ name: 'yq', url: 'https://example.com/yq_linux_amd64', sha256: sumOf('yq') }] },
    };
    const [off, none] = [{ enabled: false }, { replicas: 0 }];
    const values = {
      fullnameOverride: 'argocd',
      crds: { install: false },
      global: { image: { tag: 'v3.1.5' }, hostAliases },
      configs: {
        params: { 'repo.server': `${FROM_CHART.address}:8081`, 'redis.server': REDIS_ADDRESS },
        secret: { extra: { 'server.secretkey': 'unused' } },
        ...(greeting && { cmp: { create: true, plugins: { greeter } } }),
      },
      repoServer: { terminationGracePeriodSeconds: 1 },
      ...Object.fromEntries(['redis', 'redisSecretInit', 'dex', 'notifications'].map((name) => [name, off])),
      server: none,
      applicationSet: none,
    };
    const file = write('values.json', JSON.stringify(values));
    return succeed(
      helm([
        'upgrade',
        '--install',
        'argocd',
        join(charts!, newest),
        `--namespace=${FROM_CHART.namespace}`,
        `--values=${file}`,
      ]),
    );
  }

  test('a plugin is added, edited and removed, each with one rollout', async () => {
    await prepareArgocd(FROM_CHART);
    await upgrade(undefined);
    const first = await repoServer(FROM_CHART);
    await createApplication(FROM_CHART.namespace, 'greeted-by-helm', { plugin: { name: 'greeter' } });
    for (const [index, greeting] of ['hello', 'hello', 'good morning'].entries()) {
      await upgrade(greeting);
      await untilGreeted('greeted-by-helm', greeting, FROM_CHART);
      expect(await revisionOf(FROM_CHART)).toBe([2, 2, 3][index]);
    }
    await upgrade(undefined);
    await eventually(
      async () => expect((await repoServer(FROM_CHART)).spec.template).toEqual(first.spec.template),
      PATIENTLY,
    );
  });
});

test('the sidecars work on after cmp-guard is uninstalled, in a new Pod too', async () => {
  await succeed(helm(['uninstall', ...RELEASE]));
  await inStock('delete', 'pods', '--selector=app.kubernetes.io/name=argocd-repo-server');
  await inStock(
    'wait',
    'pods',
    '--selector=app.kubernetes.io/name=argocd-repo-server',
    '--for=condition=Ready',
    '--timeout=120s',
  );
  await createApplication(STOCK.namespace, 'greeted-later', { plugin: { name: 'greeter' } });
  await eventually(
    async () => {
      await inStock('annotate', '--overwrite', 'application/greeted-later', 'argocd.argoproj.io/refresh=hard');
      expect((await read('/api/v1/namespaces/greeted-later/configmaps/a')).data.greeting).toBe('from an image');
    },
    { ...PATIENTLY, intervalMs: 3000 },
  );
});
