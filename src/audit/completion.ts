// Some files are only a part of an object. The live object supplies the rest.

import { type AnalysisContext, withinLimits } from '../model/context.ts';
import { entryOf, keysOf } from '../model/data.ts';
import { dig, isMap, listOf, mapOf, textOf } from '../model/fields.ts';
import { type KubeObject, podSpecPath } from '../model/object.ts';
import { loadDefinition } from '../model/plugin/load.ts';
import type { Addition } from '../mutation/addition.ts';
import { withAdditions } from '../mutation/editor.ts';
import { generatedIn } from '../mutation/record.ts';

/** A loose patch, or values with no list of containers, with the live sidecars, init containers and volumes that it lacks. */
export function completedWorkload(part: KubeObject, live: KubeObject, context: AnalysisContext): KubeObject {
  const sidecars = withinLimits(() => context.workload(live).sidecars) ?? [];
  const isCarried = ({ list, item }: Addition): boolean =>
    (list !== 'containers' || sidecars.some(({ container }) => container.name === item.name)) &&
    !generatedIn(live).some((each) => each.item.name === item.name);
  const additions = (['containers', 'initContainers', 'volumes'] as const).flatMap((list) =>
    listOf(dig(live.body, ...podSpecPath(live), list))
      .filter(isMap)
      .map((item): Addition => ({ list, item: { ...item, name: textOf(item.name) } })),
  );
  return withAdditions(part, additions.filter(isCarried));
}

/** A plugin.yaml by itself, in the one live ConfigMap that has a plugin of its name. Undefined if there is no such one. */
export function inLiveConfigMap(
  bare: KubeObject,
  live: readonly KubeObject[],
  context: AnalysisContext,
): KubeObject | undefined {
  const text = entryOf(bare, 'plugin.yaml')?.text ?? '';
  const name = loadDefinition(text).spec?.name;
  const [only, another] = live
    .filter(({ kind }) => kind === 'ConfigMap')
    .flatMap((configMap) => withinLimits(() => context.definitionsIn(configMap)) ?? [])
    .filter(({ spec }) => spec !== undefined && spec.name === name);
  if (!only || another) return undefined;
  const { object } = only.ref;
  return {
    ...object,
    body: { ...object.body, data: { ...mapOf(object.body.data), [only.key]: text } },
    derived: { origin: (ref) => (ref.path.at(-1) === only.key ? bare.derived?.origin?.(ref) : undefined) },
  };
}

/** Values that say nothing of Argo CD's settings render empty ConfigMaps, which another values file may fill. */
export function saysNothing(object: KubeObject): boolean {
  return (
    object.kind === 'ConfigMap' &&
    object.derived?.release !== undefined &&
    object.name !== 'argocd-cmp-cm' &&
    keysOf(object).length === 0
  );
}
