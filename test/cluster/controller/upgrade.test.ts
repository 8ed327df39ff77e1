// The fixture is the chart of release 0.1.0 (commit 6f257a4). Never edit it.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { render } from '../../../src/rules/examples/fixture.ts';
import { requestingPlugin } from '../support/controller.ts';
import {
  CHART,
  type Cluster,
  eventually,
  type Guard,
  installChart,
  RELEASE,
  startCluster,
  succeed,
} from '../support/index.ts';
import { deployments } from '../support/objects.ts';
import { ACCOUNT, apply, kubectl, REPO_SERVER, storedRepoServer } from '../support/writes.ts';

let cluster: Cluster;
let guard: Guard;

beforeAll(async () => {
  cluster = await startCluster();
  guard = await installChart(
    cluster,
    { replicas: 1, applicationNamespaces: ['tenant'] },
    'test/fixtures/chart-of-0.1.0',
  );
  await guard.start();
  await succeed(apply(cluster, [ACCOUNT, requestingPlugin('asks'), ...render({ without: ['socket'] })]));
});

afterAll(async () => {
  await guard?.stop();
  await cluster?.stop();
});

async function upgrade(...flags: string[]): Promise<void> {
  await succeed(cluster.helm(['upgrade', RELEASE, CHART, '-n', RELEASE, '--reuse-values', ...flags]));
  await guard.rollingRestart();
  await guard.waitUntilCalled();
}

async function installed() {
  const kinds = 'roles,rolebindings,clusterroles,clusterrolebindings';
  const listed = await succeed(
    cluster.kubectl(['get', kinds, '-A', '-l', 'app.kubernetes.io/name=cmp-guard', '-o', 'json']),
  );
  const [{ args, resources }] = (await cluster.read(`${deployments(RELEASE)}/${RELEASE}`)).spec.template.spec
    .containers;
  return {
    rights: JSON.parse(listed).items.map(({ metadata, ...rest }: any) => [metadata.namespace, metadata.name, rest]),
    args,
    resources,
    repoServer: (await storedRepoServer(cluster)).spec,
  };
}

test('an upgrade with the values of the released chart changes no workload and asks for no new right', async () => {
  const before = await installed();
  expect(before.rights).toHaveLength(8);
  await upgrade();
  await succeed(kubectl(cluster, `label deployment ${REPO_SERVER} written=again`));
  expect(await installed()).toEqual(before);
  expect((await cluster.read(`/apis/coordination.k8s.io/v1/namespaces/${RELEASE}/leases`)).items).toEqual([]);
});

test("one more value then turns the sidecars on, also in a cluster without Argo CD's CRDs", async () => {
  await upgrade('--set', 'sidecars.enabled=true');
  await eventually(async () => {
    const { containers } = (await storedRepoServer(cluster)).spec.template.spec;
    expect(containers.map(({ name }: any) => name)).toEqual(['repo-server', 'render', 'cmp-asks']);
  });
  expect(guard.logs()).not.toContain('"level":"error"');
});
