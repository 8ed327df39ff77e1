// All that a workload gets: its repairs, the sidecars that definitions ask for, and the repairs of those.

import { isOperatorOwned, isWorkloadKind, type KubeObject } from '../model/object.ts';
import { mayRunArgocd } from '../model/context.ts';
import type { ObjectReader } from '../model/source.ts';
import type { Repair } from '../mutation/addition.ts';
import { withAdditions } from '../mutation/editor.ts';
import { type Planner, refresh } from '../mutation/reconcile.ts';
import { generatedIn, hasNewerRecord, type Recorded } from '../mutation/record.ts';
import { partsInUse, planChecksums, planSidecars } from '../mutation/sidecars/plan.ts';
import { configMapsWithRequests } from '../mutation/sidecars/requests.ts';
import type { Engine } from './engine.ts';
import { isBypassed, refusesRepairs } from './exceptions.ts';
import { withObject } from './object-loader.ts';
import { mayNeed, planRepairs, type RepairOptions, type RepairPlan } from './repair-plan.ts';

export interface WorkloadOptions extends Omit<RepairOptions, 'permits'> {
  /** Whether a repair may be made. The second argument says that it is for a generated sidecar. */
  permits?: (repair: Repair, isForGenerated: boolean) => boolean;
  /** Whether sidecars and checksums may be made and changed. */
  builds: boolean;
  earlier?: readonly Recorded[];
}

function sidecarOf(repair: Repair, sidecars: readonly Recorded[]): Recorded | undefined {
  return sidecars.find(
    ({ list, item }) => list === 'containers' && repair.some(({ container }) => container === item.name),
  );
}

/** The repairs of a generated sidecar come and go with it, so they name its definition too. */
function withDefinition(addition: Recorded, repairs: readonly Recorded[], sidecars: readonly Recorded[]): Recorded {
  const definition = sidecarOf(
    repairs.filter(({ item }) => item.name === addition.item.name),
    sidecars,
  )?.definition;
  return definition ? { ...addition, definition } : addition;
}

export function planWorkload(
  engine: Engine,
  declared: KubeObject,
  reader: ObjectReader,
  { permits = () => true, budget, earlier = [], builds: mayBuild }: WorkloadOptions,
): RepairPlan {
  const builds = mayBuild && !isBypassed(declared) && !refusesRepairs(declared);
  const inUse = partsInUse(declared, earlier);
  // Repairs come first, as one may mount a definition in a hand-written sidecar.
  let plan = planRepairs(engine, withAdditions(declared, inUse), reader, {
    permits: (repair) => permits(repair, false),
    budget,
  });
  const { built, kept } = planSidecars(plan.object, plan.evaluation.context, earlier, builds);
  if (built.length + kept.length > 0) {
    const next = planRepairs(engine, withAdditions(plan.object, [...kept, ...built]), reader, {
      permits: (repair) => !sidecarOf(repair, kept) && permits(repair, sidecarOf(repair, built) !== undefined),
      budget,
    });
    const repairs = next.additions.map((addition) => withDefinition(addition, next.additions, built));
    plan = { ...next, additions: [...plan.additions, ...kept, ...built, ...repairs] };
  }
  const checksums = planChecksums(plan.object, plan.evaluation.context, earlier, builds);
  // They change no verdict, so `object` and its evaluation go without them.
  return { ...plan, additions: [...inUse, ...plan.additions, ...checksums] };
}

/** The objects with the sidecars that the definitions around them ask for, and a reader that returns those versions. */
export function withSidecars(
  engine: Engine,
  objects: readonly KubeObject[],
  reader: ObjectReader,
  { budget }: Pick<RepairOptions, 'budget'> = {},
): { targets: KubeObject[]; reader: ObjectReader } {
  const planner: Planner = (declared, earlier) => {
    const permits = (repair: Repair, isForGenerated: boolean): boolean =>
      isForGenerated || repair.every(({ item }) => earlier.some((each) => each.item.name === item.name));
    const plan = planWorkload(engine, declared, reader, { permits, budget, earlier, builds: true });
    return {
      additions: plan.additions,
      mayNeed: (addition) => !addition.definition || mayNeed(engine, plan, addition, true),
    };
  };
  const isAffected = (object: KubeObject): boolean =>
    isWorkloadKind(object.kind) &&
    mayRunArgocd(object) &&
    !hasNewerRecord(object) &&
    Boolean(configMapsWithRequests(reader, object.namespace)?.length || generatedIn(object).length);
  const targets = objects.map((object) => (isAffected(object) ? refresh(object, planner).object : object));
  const changed = targets.filter((target, index) => target !== objects[index]);
  return { targets, reader: changed.length > 0 ? withObject(reader, ...changed) : reader };
}

/** Live objects as they run: the operator's Pods have the sidecars that its template lacks. */
export function asRunning(
  engine: Engine,
  live: readonly KubeObject[],
  reader: ObjectReader,
): { targets: KubeObject[]; reader: ObjectReader } {
  const built = withSidecars(engine, live.filter(isOperatorOwned), reader);
  return { targets: [...live.filter((each) => !isOperatorOwned(each)), ...built.targets], reader: built.reader };
}
