import { argocdNamespacesIn, judgeOverCluster, type Overlaid } from '../audit/overlay.ts';
import type { Engine } from '../engine/engine.ts';
import { USUAL_NAMESPACE } from '../model/argocd/stock.ts';
import { WORKLOAD_KINDS } from '../model/object.ts';
import type { Bundle } from '../sources/bundle.ts';
import { printable } from '../text/quote.ts';
import { withCluster } from './cluster.ts';
import type { ClusterFlags, ImageFlags } from './options.ts';
import { type UpgradeFlags, upgradeOf } from './upgrade.ts';

/** Throws if the cluster cannot be read, as the result would look like a clean one. */
export async function judgeWithCluster(
  engine: Engine,
  { scopes, objects }: Bundle,
  flags: ClusterFlags & ImageFlags & UpgradeFlags & { assumeRepairs?: boolean },
): Promise<{ results: Overlaid[]; unread: string[] }> {
  const namespace = flags.namespace ?? argocdNamespacesIn(objects)[0] ?? USUAL_NAMESPACE;
  const options = { namespace, assumeRepairs: flags.assumeRepairs === true, upgradeTo: upgradeOf(flags)?.version };
  const { result, coverage } = await withCluster({ ...flags, namespace }, WORKLOAD_KINDS, ({ loader }) =>
    loader.settle(() => scopes.map((scope) => judgeOverCluster(engine, scope, loader, options))),
  );
  if (coverage.failure) throw new Error(coverage.failure);
  return {
    results: result,
    unread: [...coverage.notChecked, ...new Set(result.flatMap(({ notChecked }) => notChecked.map(printable)))],
  };
}
