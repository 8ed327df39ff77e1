// Mounts refer to volumes, and Kubernetes refuses a workload that mounts an undeclared volume.

import { isDeepStrictEqual } from 'node:util';
import { dig, listOf } from '../model/fields.ts';
import { containersOf, type KubeObject, podSpecPath } from '../model/object.ts';
import { type Addition, isContainer } from './addition.ts';
import { slotOf } from './editor.ts';

function mountedVolumes(object: KubeObject): Set<unknown> {
  return new Set(
    containersOf(object)
      .flatMap((container) => listOf(dig(container, 'volumeMounts')))
      .map((mount) => dig(mount, 'name')),
  );
}

/** A StatefulSet's claim templates count too. */
function declaredVolumes(object: KubeObject): Set<unknown> {
  return new Set([
    ...listOf(dig(object.body, ...podSpecPath(object), 'volumes')).map((volume) => dig(volume, 'name')),
    ...listOf(dig(object.body, 'spec', 'volumeClaimTemplates')).map((claim) => dig(claim, 'metadata', 'name')),
  ]);
}

export function mountsUndeclaredVolume(object: KubeObject): boolean {
  const declared = declaredVolumes(object);
  return [...mountedVolumes(object)].some((name) => !declared.has(name));
}

/** The volumes that an addition mounts. */
function volumesOf({ list, item }: Addition): unknown[] {
  return list === 'volumeMounts' ? [item.name] : listOf(item.volumeMounts).map((mount) => dig(mount, 'name'));
}

/** Whether the object refers to an addition, and so cannot be stored without it. */
export function isReferredTo({ list, item }: Addition, object: KubeObject): boolean {
  return list === 'volumes' && mountedVolumes(object).has(item.name);
}

/** Whether an addition can be made: no other item has its key, and what it mounts is declared or added with it. */
export function fits(addition: Addition, object: KubeObject, companions: readonly Addition[]): boolean {
  const slot = slotOf(object, addition);
  if (!slot || (slot.item && !isDeepStrictEqual(slot.item, addition.item))) return false;
  // Containers and init containers share one set of names.
  if (
    !slot.item &&
    isContainer(addition) &&
    containersOf(object).some((each) => dig(each, 'name') === addition.item.name)
  )
    return false;
  return volumesOf(addition).every(
    (name) =>
      declaredVolumes(object).has(name) ||
      companions.some(({ list, item }) => list === 'volumes' && item.name === name),
  );
}
