import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { type Result, succeed } from '../../support/processes.ts';
import type { Cluster } from './cluster.ts';
import { configMaps, deployments, pluginConfigMap, pods } from './objects.ts';

export const REPO_SERVER = 'argocd-repo-server';
export const RECORD = 'cmp-guard/repairs';

export const ACCOUNT = {
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  metadata: { name: REPO_SERVER, namespace: 'argocd' },
};

export function apply(cluster: Cluster, objects: object[], ...flags: string[]): Promise<Result> {
  const input = objects.map((object) => JSON.stringify(object)).join('\n---\n');
  return cluster.kubectl(['-n', 'argocd', 'apply', '-f', '-', ...flags], { input });
}

export function kubectl(cluster: Cluster, command: string): Promise<Result> {
  return cluster.kubectl(['-n', 'argocd', ...command.split(' ')]);
}

/** Installs or upgrades a chart that holds just these objects. */
export function helmUpgrade(cluster: Cluster, objects: object[], ...flags: string[]): Promise<Result> {
  const chart = mkdtempSync(join(cluster.directory, 'chart-'));
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: argocd\nversion: 0.1.0\n');
  for (const [index, object] of objects.entries()) {
    writeFileSync(join(chart, 'templates', `${index}.yaml`), JSON.stringify(object));
  }
  return cluster.helm(['-n', 'argocd', 'upgrade', '--install', 'argocd', chart, ...flags]);
}

export function storedRepoServer(cluster: Cluster): Promise<any> {
  return cluster.read(`${deployments()}/${REPO_SERVER}`);
}

/** The Pod of the repo-server's newest ReplicaSet, once the controllers have caught up. */
export function newestPod(cluster: Cluster): Promise<any> {
  return eventually(async () => {
    const { metadata, status } = await storedRepoServer(cluster);
    expect(status.observedGeneration).toBe(metadata.generation);
    const revision = (object: any) => object.metadata.annotations?.['deployment.kubernetes.io/revision'];
    const { items } = await cluster.read('/apis/apps/v1/namespaces/argocd/replicasets');
    const newest = items.find(
      (set: any) => set.metadata.ownerReferences[0].uid === metadata.uid && revision(set) === revision({ metadata }),
    );
    const owned = (pod: any) => pod.metadata.ownerReferences?.[0].uid === newest.metadata.uid;
    return (await cluster.read(pods())).items.find(owned) ?? false;
  });
}

/** A container's mounts by path, as `volume` or `volume/subPath`. */
export function mountsOf(spec: any, container: string): Record<string, string> {
  const { volumeMounts = [] } = spec.containers.find(({ name }: any) => name === container);
  return Object.fromEntries(
    volumeMounts.map(({ mountPath, name, subPath }: any) => [mountPath, subPath ? `${name}/${subPath}` : name]),
  );
}

/** Empties the namespace of all that these tests write, Helm's own Secrets included. */
export async function emptyNamespace(cluster: Cluster): Promise<void> {
  const kinds = 'deployments,replicasets,pods,configmaps,secrets,applications,argocds';
  await succeed(kubectl(cluster, `delete ${kinds} --all --wait=false`));
  // Deletions are not reviewed, but a ConfigMap makes the webhook forget what it has just read.
  await cluster.api.request('POST', `${configMaps()}?dryRun=All`, { body: pluginConfigMap('probe', ['cat']) });
}
