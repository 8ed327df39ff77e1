import { type Source, sourcesOf } from '../../model/argocd/application.ts';
import { withinLimits } from '../../model/context.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Owed, Served } from './ledger.ts';

function hasValue(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).some(hasValue) : Boolean(value);
}

/**
 * A source with the block of another tool skips discovery, but Argo CD drops a block that is empty.
 * Argo CD v3.5.1, reposerver/repository/repository.go (GetAppSourceType) and util/argo/argo.go (NormalizeSource).
 */
function usesDiscovery({ plugin, fields }: Source): boolean {
  return plugin ? !plugin.name : ![fields.helm, fields.kustomize, fields.directory].some(hasValue);
}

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
