// What the controller writes. It plans as the mutating webhook does, so that the webhook agrees with its write.

import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '../engine/engine.ts';
import { isBypassed, refusesRepairs } from '../engine/exceptions.ts';
import { isFailedRead, type ObjectLoader } from '../engine/object-loader.ts';
import { mayRunArgocd } from '../model/context.ts';
import { isOperatorOwned, isWorkloadKind, type KubeObject } from '../model/object.ts';
import type { JsonPatch } from '../mutation/editor.ts';
import { refresh } from '../mutation/reconcile.ts';
import { hasNewerRecord, type Recorded } from '../mutation/record.ts';
import { buildsSidecars, plannerFor } from './planner.ts';
import type { ReviewerSettings } from './review.ts';

export interface SidecarChange {
  action: 'added' | 'updated' | 'removed';
  container: string;
}

export interface Refreshed {
  object: KubeObject;
  /** Empty unless a sidecar or a checksum has to change. A repair alone starts no rollout. */
  patch: JsonPatch;
  changes: SidecarChange[];
}

interface Parts {
  isGenerated: boolean;
  items: Set<unknown>;
}

/** For each generated sidecar, all that was added for it. For a hand-written one, its checksum. */
function partsBySidecar(additions: readonly Recorded[]): Map<string, Parts> {
  const itemsOf = (parts: readonly Recorded[]): Set<unknown> => new Set(parts.map(({ item }) => item));
  const parts = new Map<string, Parts>();
  for (const each of additions)
    if (each.list === 'env') parts.set(each.container, { isGenerated: false, items: itemsOf([each]) });
  for (const { item, definition } of additions.filter(({ list }) => list === 'containers'))
    parts.set(item.name, {
      isGenerated: true,
      items: itemsOf(additions.filter((each) => each.definition === definition)),
    });
  return parts;
}

function changesBetween(before: readonly Recorded[], after: readonly Recorded[]): SidecarChange[] {
  const [earlier, later] = [partsBySidecar(before), partsBySidecar(after)];
  const changes: SidecarChange[] = [];
  for (const [container, parts] of later) {
    if (isDeepStrictEqual(parts, earlier.get(container))) continue;
    changes.push({ action: parts.isGenerated && !earlier.has(container) ? 'added' : 'updated', container });
  }
  // A checksum that is no longer wanted does no harm, and goes with the next change of the template.
  for (const [container, { isGenerated }] of earlier)
    if (isGenerated && !later.has(container)) changes.push({ action: 'removed', container });
  return changes;
}

/** Pure and synchronous: call it inside `loader.settle`. `stored` must have its managedFields and annotations. */
export function refreshSidecars(
  engine: Engine,
  stored: KubeObject,
  loader: ObjectLoader,
  settings: ReviewerSettings,
): Refreshed {
  const unchanged = { object: stored, patch: [], changes: [] };
  const isOffLimits = isOperatorOwned(stored) || isBypassed(stored) || refusesRepairs(stored) || hasNewerRecord(stored);
  if (!buildsSidecars(settings) || !isWorkloadKind(stored.kind) || !mayRunArgocd(stored) || isOffLimits)
    return unchanged;
  const { object, patch, before, after } = refresh(stored, plannerFor({ engine, loader, settings }));
  const changes = changesBetween(before, after);
  // A second rollout would follow once the lookup works.
  const hasFailedLookup = loader.unread.some(isFailedRead);
  return changes.length > 0 && !hasFailedLookup ? { object, patch, changes } : unchanged;
}
