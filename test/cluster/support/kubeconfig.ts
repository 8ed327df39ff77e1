import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderOf } from '../../support/cli.ts';
import type { Cluster } from './index.ts';

/** The path of a changed copy of the cluster's kubeconfig. */
export function kubeconfigWith(cluster: Cluster, change: (config: any) => void): string {
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  change(config);
  const file = join(folderOf({}), 'kubeconfig');
  writeFileSync(file, JSON.stringify(config));
  return file;
}
