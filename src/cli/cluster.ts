import { type ClusterScan, type Coverage, scanCluster } from '../audit/cluster-scan.ts';
import type { Kind } from '../model/object.ts';
import { connect } from '../sources/cluster/connect.ts';
import { counted } from '../text/quote.ts';
import { withImageSource } from './images.ts';
import type { ClusterFlags, ImageFlags } from './options.ts';
import { showProgress } from './progress.ts';

/** Scans the cluster that the flags choose, with the user's own credentials. */
export async function withCluster<T>(
  flags: ClusterFlags & ImageFlags,
  kinds: readonly Kind[],
  work: (scan: ClusterScan) => Promise<T>,
): Promise<{ result: T; coverage: Coverage; namespace: string }> {
  const api = await connect({ kubeconfig: flags.kubeconfig, context: flags.context });
  let total = 0;
  const onPage = (kind: Kind, count: number): void =>
    showProgress(`Reading ${kind}s… ${counted((total += count), 'object')} so far`);
  const namespace = flags.allNamespaces ? '' : (flags.namespace ?? api.namespace ?? 'default');
  try {
    return {
      namespace,
      ...(await withImageSource(flags, (images) =>
        scanCluster(api, { namespace, kinds, readSecrets: flags.readSecrets, onPage, images }, work),
      )),
    };
  } finally {
    showProgress('');
    api.close();
  }
}
