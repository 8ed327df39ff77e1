// Generated sidecars and the real API server: what it accepts, and what real clients do to them.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { manifest, variables } from '../../src/rules/examples/fixture.ts';
import { containerOf, plugin, podOf, repoServer, SUM, variablesOf } from '../sidecars/support.ts';
import { WITH_SIDECARS } from './support/controller.ts';
import { type Cluster, eventually, type Guard, installGuard, startCluster, succeed } from './support/index.ts';
import { ACCOUNT, apply, emptyNamespace, kubectl, newestPod, storedRepoServer } from './support/writes.ts';

let cluster: Cluster;
let guard: Guard;

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installArgoCrds();
  guard = await installGuard(cluster, { ...WITH_SIDECARS, replicas: 1 });
  await succeed(apply(cluster, [ACCOUNT]));
});

afterAll(async () => {
  await guard?.stop();
  await cluster?.stop();
});

beforeEach(() => emptyNamespace(cluster));

const versioned = (version: string) => plugin({ env: variables({ VERSION: version }) });
const untilVersion = (version: string, read = () => storedRepoServer(cluster)) =>
  eventually(async () => expect(variablesOf(containerOf(await read()) ?? {}).VERSION).toBe(version));

test('every field together gives a template that meets the restricted level', async () => {
  const sources = [
    { secret: { name: 'a' } },
    { serviceAccountToken: { path: 'jwt', audience: 'vault', expirationSeconds: 600 } },
  ];
  const volumes = Object.entries({
    emptyDir: { medium: 'Memory', sizeLimit: '1Gi' },
    configMap: { name: 'a', items: [{ key: 'a.b', path: 'x/y', mode: 0o400 }], optional: true },
    secret: { secretName: 'a', defaultMode: 0o440 },
    projected: { sources },
    persistentVolumeClaim: { claimName: 'a', readOnly: true },
    csi: { driver: 'secrets-store.csi.k8s.io', volumeAttributes: { class: 'a' } },
  }).map(([type, source]) => ({ name: type.toLowerCase(), [type]: source }));
  const request = {
    image: 'example.com/tools',
    imagePullPolicy: 'Never',
    tools: [
      { name: 'G++_1.x', url: 'https://example.com/a?b=$(HOME)', sha256: SUM },
      { name: 'x'.repeat(100), image: 'example.com/jq:1', path: '/bin/jq' },
    ],
    env: [
      { name: 'a.b-c', value: '' },
      { name: 'LIMIT', value: '', valueFrom: { resourceFieldRef: { resource: 'limits.cpu', divisor: 1 } } },
      { name: 'APP', valueFrom: { fieldRef: { fieldPath: "metadata.annotations['example.com/App_1']" } } },
    ],
    envFrom: [{ prefix: 'A_', configMapRef: { name: 'a', optional: true } }],
    resources: { requests: { cpu: '.5', memory: 1e6 }, limits: { cpu: 1.5, 'ephemeral-storage': '1G' } },
    securityContext: { runAsUser: 999, runAsGroup: 0, readOnlyRootFilesystem: false },
    volumes,
    volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/mnt/${name}`, readOnly: false })),
    token: true,
  };
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  };
  await succeed(kubectl(cluster, 'label namespace/argocd pod-security.kubernetes.io/warn=restricted'));
  const { status, stderr } = await apply(cluster, [
    plugin(request),
    repoServer({ without: ['sidecar', 'copyutil'], main: { securityContext } }),
  ]);
  await succeed(kubectl(cluster, 'label namespace/argocd pod-security.kubernetes.io/warn-'));
  expect([status, stderr]).toEqual([0, expect.not.stringContaining('PodSecurity')]);
  expect(podOf(await storedRepoServer(cluster)).initContainers).toHaveLength(3);
});

test.each([
  ['replace', false],
  ['apply', false],
  ['create', true],
])('after a dump is written back with %s, the sidecar still follows its ConfigMap', async (verb, isRestore) => {
  await succeed(apply(cluster, [versioned('1'), repoServer()]));
  const { apiVersion, kind, metadata, spec } = await storedRepoServer(cluster);
  const input = JSON.stringify({
    apiVersion,
    kind,
    metadata: { name: metadata.name, annotations: metadata.annotations },
    spec,
  });
  if (isRestore) await succeed(kubectl(cluster, 'delete deployment/argocd-repo-server'));
  await succeed(cluster.kubectl(['-n', 'argocd', verb, '-f', '-'], { input }));
  for (const version of ['2', '3']) {
    await succeed(apply(cluster, [versioned(version)]));
    await untilVersion(version);
  }
});

test.each(['StatefulSet', 'DaemonSet'])('a %s gets its sidecar, and loses it', async (kind) => {
  const { replicas: _, ...spec } = repoServer().spec;
  const read = () => cluster.read(`/apis/apps/v1/namespaces/argocd/${kind.toLowerCase()}s/argocd-repo-server`);
  await succeed(apply(cluster, [{ ...repoServer(), kind, spec }]));
  const first = await read();
  await succeed(apply(cluster, [versioned('1')]));
  await untilVersion('1', read);
  await succeed(kubectl(cluster, 'delete configmap/demo'));
  await eventually(async () => expect((await read()).spec.template).toEqual(first.spec.template));
  await succeed(kubectl(cluster, `delete ${kind}/argocd-repo-server`));
});

test("the operator's Pod gets the sidecar, and its template stays as it is", async () => {
  const resource = { ...manifest('ArgoCD', 'argocd', { spec: {} }), apiVersion: 'argoproj.io/v1beta1' };
  const { uid } = JSON.parse(await succeed(apply(cluster, [resource], '-o=json'))).metadata;
  const owned = repoServer();
  owned.metadata.ownerReferences = [{ apiVersion: resource.apiVersion, kind: 'ArgoCD', name: 'argocd', uid }];
  await succeed(apply(cluster, [versioned('1'), owned]));
  expect((await newestPod(cluster)).spec.containers.map(({ name }) => name)).toEqual(['repo-server', 'cmp-demo']);
  expect(podOf(await storedRepoServer(cluster)).containers).toHaveLength(1);
});
