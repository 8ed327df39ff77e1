// Decides which recorded additions still belong to cmp-guard. An item that a client owns is the user's, whatever the
// record says.

import { isDeepStrictEqual } from 'node:util';
import { dig, type Fields } from '../model/fields.ts';
import type { KubeObject } from '../model/object.ts';
import { sourceKeys } from '../model/pod/volume.ts';
import { type Addition, isSameAddition, keyOf } from './addition.ts';
import { slotOf } from './editor.ts';
import { type Owner, ownersIn, type Style } from './owners.ts';
import { isGenerated, readRecord, type Recorded } from './record.ts';
import { hasSameTemplate, replacesObject, type Write } from './write.ts';

/** A recorded addition that is still in the object, whole or in part. */
export interface Holding {
  addition: Recorded;
  /** Set when the user has declared an item in its slot: the fields of ours that the client's merge left in it. */
  leftovers?: string[];
}

/** The fields that a merge left in the user's item, as far as that can be told. */
function leftoversIn(item: Fields, addition: Addition, owners: readonly Owner[], object: KubeObject): string[] {
  const declared = new Set(['name', keyOf(addition).field, ...owners.flatMap(({ fields }) => fields)]);
  const unowned = Object.keys(addition.item).filter(
    (field) => !declared.has(field) && isDeepStrictEqual(item[field], addition.item[field]),
  );
  if (addition.list === 'volumes') return sourceKeys(item).length > 1 ? unowned : [];
  const isWrittenBy = (style: Style): boolean => owners.some((owner) => owner.style === style);
  if (isWrittenBy('apply')) return unowned;
  // Fields that a person left during an edit are theirs. With Helm, we cannot tell whether its manifest has these fields.
  // The one clear case is a subPath on a hostPath volume: that volume is the file itself, so the subPath is ours.
  const volume = slotOf(object, { list: 'volumes', item: { name: String(item.name) } })?.item;
  return isWrittenBy('merge') && unowned.includes('subPath') && dig(volume, 'hostPath') ? unowned : [];
}

/** A manifest makes a generated item the user's. An edit or a dump that is written back does not, or it would go stale. */
function declaresItem({ style, isDump }: Owner): boolean {
  return (style === 'apply' || style === 'merge') && !isDump;
}

function claimsOf(write: Write): Recorded[] {
  if (replacesObject(write)) return [];
  return readRecord(write.object) ?? (write.previous && readRecord(write.previous)) ?? [];
}

/** The recorded additions that are still in the written object and that no client owns, in the order of the record. */
export function holdingsOf(write: Write): Holding[] {
  const { object, previous } = write;
  const claims = claimsOf(write);
  if (claims.length === 0) return [];
  const ownersOf = ownersIn(object);
  const accepted = (previous && readRecord(previous)) ?? [];
  const mayBeUndo = previous !== undefined && !hasSameTemplate(object, previous);

  return claims.flatMap((addition): Holding[] => {
    const item = slotOf(object, addition)?.item;
    if (!item) return [];
    if (isGenerated(addition)) {
      if (ownersOf(addition).some(declaresItem)) return [];
      // An undo of a StatefulSet brings an old checksum back without its record.
      return [
        { addition: addition.list === 'env' ? { ...addition, item: { ...item, name: addition.item.name } } : addition },
      ];
    }
    const isIntact = isDeepStrictEqual(item, addition.item);
    const isAccepted = accepted.some((each) => isSameAddition(each, addition));

    // An undo brings additions back together with their record, and owns them from then on without declaring them.
    // It leaves the earlier owner of the slot with nothing but the key.
    const all = ownersOf(addition);
    const undone = (isAccepted || mayBeUndo) && all.some(({ style }) => style === 'other');
    const owners = undone ? all.filter(({ style, fields }) => style !== 'other' && fields.length > 0) : all;
    if (isIntact && owners.length === 0) return [{ addition }];
    if (isIntact && !isAccepted) return [];

    const leftovers = leftoversIn(item, addition, owners, object);
    return leftovers.length > 0 ? [{ addition, leftovers }] : [];
  });
}
