// What the Applications in the files say about whether a plugin is in use. In a cluster, the next Application may be
// created at any time, so every plugin counts as used.

import type { Source } from '../../model/argocd/application.ts';
import { usesDiscovery } from '../../model/argocd/source-type.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { valueOf } from '../../model/lookup.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Plugin } from '../../model/plugin/plugin.ts';
import { isKnown } from '../../text/unknown.ts';

/** The sources of the Argo CD that an object belongs to. One that names no namespace may belong to any. */
function sourcesBeside({ namespace, derived }: KubeObject, context: AnalysisContext): readonly Source[] {
  if (!context.readsFiles) return [];
  return valueOf(derived?.guessedNamespace ? context.allSources() : context.sourcesServedFrom(namespace)) ?? [];
}

/** Whether the files hold Applications of this object's Argo CD, and none of them may name one of these plugins. */
export function namedByNoApplication(names: readonly string[], owner: KubeObject, context: AnalysisContext): boolean {
  const sources = sourcesBeside(owner, context);
  // An Application that installs a chart says nothing of where the team keeps its own.
  return (
    sources.some(({ fields }) => fields.path !== undefined) &&
    !sources.some(
      ({ plugin, overridable }) => overridable || (plugin && (!isKnown(plugin.name) || names.includes(plugin.name))),
    )
  );
}

export function isUnnamed({ spec, container }: Plugin, context: AnalysisContext): boolean {
  return namedByNoApplication([spec.fullName, spec.name], container.pod.object, context);
}

export function isNamed({ spec, container }: Plugin, context: AnalysisContext): boolean {
  return sourcesBeside(container.pod.object, context).some(({ plugin }) => plugin?.name === spec.fullName);
}

/** Whether the files hold Applications that name this plugin, and none that discovery could give to it. */
export function isOnlyUsedByName(plugin: Plugin, context: AnalysisContext): boolean {
  const sources = sourcesBeside(plugin.container.pod.object, context);
  return isNamed(plugin, context) && !sources.some((source) => source.overridable || usesDiscovery(source));
}

/** Whether it has a discovery rule, or one that is misplaced and so was meant to work. */
function isMeantForDiscovery({ spec, definition }: Plugin): boolean {
  return spec.discovery.length > 0 || definition.ignored.some(({ path }) => /discov/i.test(path.join()));
}

/** Whether nothing in the files reaches this plugin, by name or by discovery. */
export function isUnreached(plugin: Plugin, context: AnalysisContext): boolean {
  return !isMeantForDiscovery(plugin) && isUnnamed(plugin, context);
}

/**
 * Whether nothing in the files reaches this plugin, while they name the other plugins of its pod. That is how the spare
 * sidecars of a copied example look. A name that no sidecar serves may be a misspelling of this one.
 */
export function isSpare(plugin: Plugin, context: AnalysisContext): boolean {
  // Over a cluster, a plugin that is being added has no Application yet.
  if (context.input !== 'files' || !plugin.sidecar || !isUnreached(plugin, context)) return false;
  const { object } = plugin.container.pod;
  const served = new Set(context.workload(object).sidecars.map((each) => each.plugin?.spec.fullName));
  const named = sourcesBeside(object, context).flatMap((source) => source.plugin?.name || []);
  return named.length > 0 && named.every((name) => served.has(name));
}
