// Finds the definitions of a namespace that ask for a sidecar.

import { type AnalysisContext, withinLimits } from '../../model/context.ts';
import { entryOf, keysOf } from '../../model/data.ts';
import { dig, mapOf, textOf } from '../../model/fields.ts';
import { memoized, valueOf } from '../../model/lookup.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Definition } from '../../model/plugin/definition.ts';
import type { PluginSpec } from '../../model/plugin/load.ts';
import { SIDECAR_FIELD } from '../../model/plugin/shape.ts';
import type { SidecarRequest } from '../../model/plugin/sidecar-request.ts';
import type { ObjectReader, Search } from '../../model/source.ts';
import { LIMITS } from '../../text/limits.ts';
import { toLabel } from './names.ts';

/** A definition with a valid spec.x-sidecar. */
export interface Requested {
  /** `ConfigMap/key`, as the record names it. */
  id: string;
  configMap: KubeObject;
  key: string;
  /** The keys of all definitions in the ConfigMap. */
  definitionKeys: readonly string[];
  spec: PluginSpec;
  request: SidecarRequest;
  containerName: string;
}

export const mentionsSidecar = memoized(
  ({ kind, body }: KubeObject): boolean =>
    kind === 'ConfigMap' && Object.values(mapOf(body.data)).some((text) => textOf(text).includes(SIDECAR_FIELD)),
);

const SEARCH: Search = { key: SIDECAR_FIELD, matches: mentionsSidecar, enough: LIMITS.listItems };

export function idOf({ ref, key }: Definition): string {
  return `${ref.object.name}/${key}`;
}

export function parseId(id: string): { name: string; key: string } {
  const slash = id.lastIndexOf('/');
  return { name: id.slice(0, slash), key: id.slice(slash + 1) };
}

/** The other keys of the ConfigMap, which are scripts or data. Those of other plugins are left out. */
export function keysBeside({ configMap, definitionKeys }: Requested): string[] {
  return keysOf(configMap)
    .filter((key) => key !== 'plugin.yaml' && !definitionKeys.includes(key))
    .sort();
}

function ageKey({ body, name }: KubeObject): string {
  return `${textOf(dig(body, 'metadata', 'creationTimestamp'))} ${name}`;
}

/** The ConfigMaps that may ask for a sidecar, the oldest first. Undefined when they cannot all be seen. */
export function configMapsWithRequests(reader: ObjectReader, namespace: string): KubeObject[] | undefined {
  const found = valueOf(reader.list('ConfigMap', namespace, SEARCH))?.filter(
    (each) =>
      mentionsSidecar(each) && !each.derived?.bareDefinition && !dig(each.body, 'metadata', 'deletionTimestamp'),
  );
  return found && found.length < SEARCH.enough ? found.sort((a, b) => (ageKey(a) < ageKey(b) ? -1 : 1)) : undefined;
}

/** The definitions that have the field, valid or not. */
export function definitionsWithRequests(context: AnalysisContext, namespace: string): Definition[] | undefined {
  return configMapsWithRequests(context.reader, namespace)
    ?.flatMap((configMap) => withinLimits(() => context.definitionsIn(configMap)) ?? [])
    .filter(({ spec }) => spec?.sidecarField);
}

export function requestsIn(context: AnalysisContext, namespace: string): Requested[] | undefined {
  const definitions = definitionsWithRequests(context, namespace);
  return definitions?.flatMap((definition) => {
    const { spec, key, ref } = definition;
    const request = spec?.sidecarField?.request;
    if (!spec || !request || entryOf(ref.object, key)?.ref.path[0] !== 'data') return [];
    const hasOtherVersion = definitions.some(
      (each) => each.spec?.name === spec.name && each.spec.version !== spec.version,
    );
    return {
      id: idOf(definition),
      configMap: ref.object,
      key,
      definitionKeys: context.definitionsIn(ref.object).map((each) => each.key),
      spec,
      request,
      containerName: toLabel(`cmp-${hasOtherVersion ? spec.fullName : spec.name}`),
    };
  });
}
