import { sourcesOf } from '../../model/argocd/application.ts';
import { usesDiscovery } from '../../model/argocd/source-type.ts';
import { withinLimits } from '../../model/context.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Owed, Served } from './ledger.ts';

/** Whether the Application is to be refreshed for the plugins that have changed. */
export function isAffected(application: KubeObject, served: readonly Served[], owed: Owed): boolean {
  const sources = withinLimits(() => sourcesOf(application)) ?? [];
  if (sources.some(usesDiscovery)) {
    // Argo CD would fall back to plain manifests, and apply their placeholders as they stand.
    if (owed.lostDiscovery) return false;
    if (served.some(({ plugin, discovers }) => discovers && owed.plugins.includes(plugin))) return true;
  }
  return sources.some(({ plugin }) => plugin && owed.plugins.includes(plugin.name));
}
