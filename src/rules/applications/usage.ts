import type { AnalysisContext } from '../../model/context.ts';
import { valueOf } from '../../model/lookup.ts';
import { isKnown } from '../../text/unknown.ts';

/** Whether the files hold Applications of this Argo CD, and none of them may name one of these plugins. */
export function namedByNoApplication(names: readonly string[], namespace: string, context: AnalysisContext): boolean {
  const sources = context.readsFiles ? (valueOf(context.sourcesServedFrom(namespace)) ?? []) : [];
  // An Application that installs a chart says nothing of where the team keeps its own.
  return (
    sources.some(({ fields }) => fields.path !== undefined) &&
    !sources.some(
      ({ plugin, overridable }) => overridable || (plugin && (!isKnown(plugin.name) || names.includes(plugin.name))),
    )
  );
}
