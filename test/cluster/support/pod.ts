import { randomInt } from 'node:crypto';
import { mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { V1PodSpec } from '@kubernetes/client-node';
import { describeStatus } from '../../../src/sources/cluster/api.ts';
import { CMP_GUARD, type Running, start } from '../../support/processes.ts';
import type { Cluster } from './cluster.ts';

/** A Pod of the chart as a local process, with a loopback address of its own and so with the chart's own ports. */
export interface LocalPod extends Running {
  address: string;
  /** The number of a named container port. */
  port(name: string): number;
  /** Asks one of the container's own probes. */
  probe(name: 'readinessProbe' | 'livenessProbe'): Promise<boolean>;
  /** Writes the mounted ConfigMaps and Secrets again, as the kubelet does from time to time. */
  syncVolumes(): Promise<void>;
}

/** Does the kubelet's part for one Pod: its token and volumes now, and its container's args and env on each call. */
export async function preparePod(
  cluster: Cluster,
  namespace: string,
  spec: V1PodSpec,
  nodeFlags: string[] = [],
): Promise<() => LocalPod> {
  const container = spec.containers[0]!;
  const mounts = container.volumeMounts ?? [];
  const root = mkdtempSync(join(cluster.directory, 'pod-'));
  const base = `/api/v1/namespaces/${namespace}`;

  const issued = await cluster.api.request('POST', `${base}/serviceaccounts/${spec.serviceAccountName}/token`, {
    body: { spec: { expirationSeconds: 7200 } },
  });
  if (issued.status !== 201) throw new Error(`no token for ${spec.serviceAccountName}: ${describeStatus(issued)}`);
  const { token } = (issued.body as { status: { token: string } }).status;
  writeFiles(join(root, 'serviceaccount'), { token, namespace, 'ca.crt': cluster.ca });

  async function syncVolumes(): Promise<void> {
    for (const { name, mountPath } of mounts) {
      const { configMap, secret } = spec.volumes!.find((volume) => volume.name === name)!;
      if (configMap) writeFiles(root + mountPath, (await cluster.read(`${base}/configmaps/${configMap.name}`)).data);
      if (secret)
        writeFiles(root + mountPath, (await cluster.read(`${base}/secrets/${secret.secretName}`)).data, 'base64');
    }
  }
  await syncVolumes();

  const localPaths = (arg: string): string =>
    mounts.reduce((text, { mountPath }) => text.replace(`=${mountPath}/`, `=${root}${mountPath}/`), arg);
  const port = (name: unknown): number => container.ports!.find((each) => each.name === name)!.containerPort;

  return () => {
    const address = `127.${randomInt(128, 255)}.${randomInt(256)}.${randomInt(1, 255)}`;
    const env = {
      ...Object.fromEntries((container.env ?? []).map(({ name, value }) => [name, value])),
      // In place of the Pod's own network and file system.
      CMP_GUARD_HOST: address,
      CMP_GUARD_SERVICE_ACCOUNT_DIR: join(root, 'serviceaccount'),
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: String(cluster.port),
    };
    return {
      ...start(process.execPath, [...nodeFlags, CMP_GUARD, ...container.args!.map(localPaths)], { env }),
      address,
      port,
      syncVolumes,
      async probe(name) {
        const { httpGet, timeoutSeconds } = container[name]!;
        const url = `http://${address}:${port(httpGet!.port)}${httpGet!.path}`;
        try {
          const response = await fetch(url, { signal: AbortSignal.timeout(timeoutSeconds! * 1000) });
          await response.text();
          return response.ok;
        } catch {
          return false;
        }
      },
    };
  };
}

function writeFiles(directory: string, files: Record<string, string>, encoding: BufferEncoding = 'utf8'): void {
  mkdirSync(directory, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(directory, '..next'), content, { encoding, mode: 0o600 });
    renameSync(join(directory, '..next'), join(directory, name));
  }
}
