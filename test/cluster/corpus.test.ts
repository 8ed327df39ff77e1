import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeStatus } from '../../src/sources/cluster/api.ts';
import { CASES, objectsIn } from '../support/manifests.ts';
import { CMP_GUARD, run } from '../support/processes.ts';
import { type Cluster, type Guard, installGuard, startCluster } from './support/index.ts';
import { collectionOf } from './support/objects.ts';

const VALUES = {
  replicas: 1,
  failurePolicy: 'Fail',
  timeoutSeconds: 15,
  readSecrets: true,
  argocdNamespaces: ['argocd', 'argocd-tenants', 'cicd', 'openshift-gitops'],
  applicationNamespaces: ['team-blue'],
};

// As Helm and Argo CD send them.
const ORDER =
  'ServiceAccount Secret ConfigMap ClusterRole ClusterRoleBinding Role RoleBinding Deployment StatefulSet Application ApplicationSet'.split(
    ' ',
  );

const filesIn = (folder: string): string[] => readdirSync(folder).map((name) => join(folder, name));
const { SHARED_DIR } = process.env;
const WORKING = SHARED_DIR
  ? [...filesIn(`${SHARED_DIR}/cases/valid`), ...filesIn(`${SHARED_DIR}/stock`)]
  : filesIn(`${CASES}/valid`);

let cluster: Cluster;
let guard: Guard;

beforeAll(async () => {
  cluster = await startCluster({ apiServerFlags: ['--feature-gates=ImageVolume=true'] });
  await cluster.installArgoCrds();
  guard = await installGuard(cluster, VALUES);
});

afterAll(async () => {
  await guard?.stop();
  await cluster?.stop();
});

function inApplyOrder(objects: any[]): any[] {
  return ORDER.flatMap((kind) => objects.filter((object) => object?.kind === kind));
}

const create = (body: any) => cluster.api.request('POST', collectionOf(body), { body, timeoutMs: 60_000 });
const remove = (object: any) => cluster.api.request('DELETE', `${collectionOf(object)}/${object.metadata.name}`);

/** The decisions on this test's own writes that were logged during `work`. */
async function decisionsDuring(work: () => Promise<void>): Promise<any[]> {
  const start = guard.logs().length;
  await work();
  await guard.waitUntilCalled();
  const lines = guard
    .logs()
    .slice(start)
    .split('\n')
    .filter((line) => line.includes('"user":"admin"'));
  return lines.map((line) => JSON.parse(line)).filter(({ dryRun }) => !dryRun);
}

/** Stores a bundle for as long as `work` takes. Finalizers are left out, as no controller would remove them. */
async function withBundle(file: string, work: (objects: any[]) => Promise<void>): Promise<void> {
  const objects = inApplyOrder(objectsIn(readFileSync(file, 'utf8'))).map((object) => ({
    ...object,
    metadata: { ...object.metadata, finalizers: [] },
  }));
  try {
    await work(objects);
  } finally {
    await Promise.all(objects.map(remove));
  }
}

test.each(WORKING.map((file) => [basename(file), file]))('%s is admitted with no patch', (_name, file) =>
  withBundle(file, async (objects) => {
    const decisions = await decisionsDuring(async () => {
      for (const object of objects) {
        const response = await create(object);
        expect(response.status, describeStatus(response)).toBe(201);
      }
    });
    expect(decisions).not.toEqual([]);
    expect(decisions.filter(({ result, crashes }) => result === 'patched' || crashes)).toEqual([]);
  }),
);

// Files show the whole of a fault at once. The webhook also reports the part of it that it sees from another object.
const ECHOES: Record<string, string> = {
  'avp-secret-forbidden': 'avp-secret-missing', // it does not look for the Secret in other namespaces
  'variable-never-set': 'variable-prefix-mismatch', // it does not list Applications for a workload's warning
};

function faults(rules: string[]): string[] {
  return [...new Set(rules)].filter((rule) => !rules.includes(ECHOES[rule]!)).sort();
}

describe('the webhook and check find the same faults', () => {
  const FILES_ONLY = [
    'plugin-applied-as-resource', // the API server knows no such kind
    'server-cannot-create-events', // takes rights across the cluster
    'values-scheme-not-allowed', // in an Application with no plugin, which is not sent
  ];

  beforeAll(() => guard.upgrade({ ...VALUES, mode: 'warn' }));

  const files = [...filesIn(`${CASES}/faults`).map((folder) => `${folder}/broken.yaml`), ...filesIn(`${CASES}/valid`)];
  test.each(files.map((file) => [file.slice(CASES.length + 1), file]))('in %s', async (_name, file) => {
    const { findings } = JSON.parse((await run(process.execPath, [CMP_GUARD, 'check', '--format=json', file])).stdout);
    const expected = findings.filter(({ severity, rule }: any) => severity !== 'info' && !FILES_ONLY.includes(rule));

    await withBundle(file, async (objects) => {
      for (const object of objects) await create(object);
      // Written a second time, each object is judged with all the others in place, as it is in a file.
      const decisions = await decisionsDuring(async () => {
        for (const object of objects.filter(({ kind }) => /^(ConfigMap|Deployment|Application)/.test(kind))) {
          await remove(object);
          await create(object);
        }
      });
      expect(
        faults(decisions.filter(({ operation }) => operation !== 'DELETE').flatMap((decision) => decision.rules ?? [])),
      ).toEqual(faults(expected.map(({ rule }: any) => rule)));
    });
  });
});
