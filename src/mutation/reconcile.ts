// The laws of mutation. Their numbers are those of docs/repairs.md.
//
// A write is taken apart into what the user declares and what cmp-guard added. The additions are then planned from
// the declaration alone, as for a new object. An earlier addition is kept only when the need for it cannot be checked now.

import type { KubeObject } from '../model/object.ts';
import { type Addition, hasSameSlot, isContainer, isSameAddition } from './addition.ts';
import { Editor, isVacant, type JsonPatch, slotOf, withAdditions, withoutAdditions } from './editor.ts';
import { mergedContainer } from './merge.ts';
import { type Holding, holdingsOf } from './ownership.ts';
import { formatRecord, RECORD_ANNOTATION, type Recorded } from './record.ts';
import { fits, isReferredTo } from './references.ts';
import { hasSameTemplate, replacesObject, type Write } from './write.ts';

export interface Plan {
  /** What a create of the object would add to it. */
  additions: Recorded[];
  /** Whether an earlier mount may still be needed, although the plan lacks it. */
  mayNeed(addition: Recorded): boolean;
}

/** A planner that may not make new repairs uses `earlier` to keep the existing ones up to date. */
export type Planner = (declared: KubeObject, earlier: readonly Recorded[]) => Plan;

export interface Reconciled {
  /** As it will be stored. */
  object: KubeObject;
  patch: JsonPatch;
  added: Recorded[];
  removed: Recorded[];
  /** The user's items that still hold fields of ours. */
  mixed: Holding[];
}

function wholeAdditions(holdings: readonly Holding[]): Recorded[] {
  return holdings.filter(({ leftovers }) => !leftovers).map(({ addition }) => addition);
}

/** Takes the leftovers out of the user's items, and returns the additions that are whole. */
function withoutLeftovers(editor: Editor, holdings: readonly Holding[]): Recorded[] {
  for (const { addition, leftovers = [] } of holdings) editor.removeFields(addition, leftovers);
  return wholeAdditions(holdings);
}

function without<T extends Addition>(additions: readonly T[], others: readonly Addition[], same = isSameAddition): T[] {
  return additions.filter((addition) => !others.some((other) => same(addition, other)));
}

/**
 * The stored additions that the client left out. A generated sidecar that someone deletes by hand is not among them: if
 * it is not built again, it stays away.
 */
function droppedBy(write: Write, stored: readonly Recorded[]): Recorded[] {
  const vacant = stored.filter((addition) => isVacant(write.object, addition));
  if (!replacesObject(write)) return vacant.filter(({ list }) => list !== 'containers');
  const isInDropped = ({ container }: Recorded): boolean =>
    vacant.some((each) => isContainer(each) && each.item.name === container);
  return stored.filter((addition) => vacant.includes(addition) || isInDropped(addition));
}

/** Law 1, and for what the plan cannot judge, law 3. */
function additionsFor(declared: KubeObject, earlier: readonly Recorded[], planner: Planner): Recorded[] {
  const plan = planner(declared, earlier);
  const planned = withAdditions(declared, plan.additions);
  const unplanned = without(earlier, plan.additions, hasSameSlot).filter((each) => fits(each, planned, earlier));
  const doubtful = unplanned.filter((each) => each.list === 'volumeMounts' && plan.mayNeed(each));
  const referring = withAdditions(planned, doubtful);
  const kept = unplanned.filter((each) => doubtful.includes(each) || isReferredTo(each, referring));
  // A kept addition can lead to more repairs: a mounted plugin.yaml names the tools that it needs.
  const uncovered = kept.length > 0 ? planner(withAdditions(planned, kept), earlier).additions : [];
  return [...plan.additions, ...kept, ...uncovered];
}

/**
 * Exchanges the object's present additions for the wanted ones. The order of a list is part of the template's hash,
 * so kept items do not move, and a restored item gets its earlier index. A container is changed in place.
 */
function exchange(editor: Editor, present: Recorded[], wanted: Recorded[], { object, previous }: Write): Recorded[] {
  // A new checksum goes last, where a create puts it.
  const formerIndex = (addition: Addition): number =>
    [object, previous]
      .map((each) => each && slotOf(each, addition))
      .find((slot) => slot?.item && (addition.list !== 'env' || slot.item.value === addition.item.value))?.index ??
    Number.MAX_SAFE_INTEGER;
  const [going, coming] = [without(present, wanted), without(wanted, present)];
  const successorOf = (addition: Addition): Addition | undefined =>
    coming.find((each) => isContainer(each) && hasSameSlot(each, addition));
  for (const addition of going) if (!successorOf(addition)) editor.remove(addition);
  for (const addition of going) {
    const successor = successorOf(addition);
    if (successor) editor.update(addition, (stored) => mergedContainer(addition.item, stored, successor.item));
  }
  // A container must be there before what goes into it.
  const placed = coming.map((addition) => ({
    addition,
    depth: addition.container ? 1 : 0,
    index: formerIndex(addition),
  }));
  for (const { addition, index } of placed.sort((a, b) => a.depth - b.depth || a.index - b.index))
    editor.add(addition, index);
  return coming;
}

/** Brings a workload's additions, and the record of them, up to date with one write. */
export function reconcile(write: Write, planner: Planner): Reconciled {
  const { object, previous } = write;
  const editor = new Editor(object);
  const holdings = holdingsOf(write);
  const finish = (recorded: Recorded[], changes: Partial<Reconciled>): Reconciled => {
    // Law 5.
    editor.annotate(RECORD_ANNOTATION, formatRecord(recorded));
    return { object: editor.object, patch: editor.patch, added: [], removed: [], mixed: [], ...changes };
  };

  // Law 2. Leftovers stay in the record, so that the next change of the template removes them.
  if (previous && hasSameTemplate(object, previous)) {
    const recorded = holdings.map(({ addition }) => addition);
    return finish(recorded, { mixed: holdings.filter(({ leftovers }) => leftovers) });
  }

  const present = withoutLeftovers(editor, holdings);
  const stored = previous ? wholeAdditions(holdingsOf({ object: previous, previous })) : [];
  const declared = withoutAdditions(editor.object, present);
  const earlier = [...present, ...droppedBy(write, stored)];

  let wanted: Recorded[];
  // A create has additions only when it is reviewed again after another webhook changed it.
  if (!previous) wanted = [...present, ...planner(editor.object, present).additions];
  // Law 2 again: the same manifest, from a client that drops what it does not declare.
  else if (replacesObject(write) && hasSameTemplate(declared, withoutAdditions(previous, stored))) wanted = stored;
  else wanted = additionsFor(declared, earlier, planner);

  const added = exchange(editor, present, wanted, write);
  const removed = earlier.filter((addition) => isVacant(editor.object, addition));
  return finish(wanted, { added, removed });
}

export interface Refreshed extends Pick<Reconciled, 'object' | 'patch'> {
  before: Recorded[];
  after: Recorded[];
}

/** Brings the additions of a stored workload up to date with the objects around it, as a change of its template would. */
export function refresh(object: KubeObject, planner: Planner): Refreshed {
  const write = { object, previous: object };
  const editor = new Editor(object);
  const before = withoutLeftovers(editor, holdingsOf(write));
  const after = additionsFor(withoutAdditions(editor.object, before), before, planner);
  exchange(editor, before, after, write);
  editor.annotate(RECORD_ANNOTATION, formatRecord(after));
  return { object: editor.object, patch: editor.patch, before, after };
}
