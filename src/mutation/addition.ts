import { isDeepStrictEqual } from 'node:util';
import { type FieldNames, MANIFEST_NAMES } from '../model/field-names.ts';
import { textOf } from '../model/fields.ts';
import type { Named, VolumeMount } from '../model/pod/items.ts';
import { toYaml } from '../yaml/write.ts';

/**
 * The keyed lists of a pod spec that cmp-guard adds to. The editor, the record and the search for owners work from
 * this table, so another list needs a row here and a case of `Addition`.
 */
export const LISTS = {
  volumes: { key: 'name', inContainer: false, recordedAs: 'volume' },
  volumeMounts: { key: 'mountPath', inContainer: true, recordedAs: 'mount' },
  env: { key: 'name', inContainer: true, recordedAs: 'variable' },
  containers: { key: 'name', inContainer: false, recordedAs: 'sidecar' },
  initContainers: { key: 'name', inContainer: false, recordedAs: 'initContainer' },
} as const;

/** One item of a keyed list. A repair spells out the API server's defaults, so that it equals the item as stored. */
export type Addition =
  | { list: 'volumes' | 'containers' | 'initContainers'; container?: undefined; item: Named }
  | { list: 'volumeMounts'; container: string; item: VolumeMount }
  | { list: 'env'; container: string; item: Named };

/** Everything that one fault needs added. */
export type Repair = readonly Addition[];

/** The field by which every Kubernetes client tells the item from the others of its list. */
export function keyOf({ list, item }: Addition): { field: string; value: string } {
  const field = LISTS[list].key;
  return { field, value: textOf(item[field]) };
}

export function isContainer({ list }: Addition): boolean {
  return list === 'containers' || list === 'initContainers';
}

export function hasSameSlot(a: Addition, b: Addition): boolean {
  return a.list === b.list && a.container === b.container && keyOf(a).value === keyOf(b).value;
}

export function isSameAddition(a: Addition, b: Addition): boolean {
  return hasSameSlot(a, b) && isDeepStrictEqual(a.item, b.item);
}

/** The list that an addition belongs in. */
export function listNameOf({ list, container }: Addition): string {
  return container === undefined ? MANIFEST_NAMES.podField(list) : `${list} of container "${container}"`;
}

/** A repair as YAML that the user can paste. */
export function repairSnippet(repair: Repair, names: FieldNames): string {
  const parts = repair.map((addition) => {
    const item = toYaml([addition.item], 4);
    return addition.container === undefined
      ? names.podListItem(addition.list, item)
      : `# ${listNameOf(addition)}\n${item}`;
  });
  return parts.join('');
}
