// What the settings let cmp-guard add to a workload.

import { mayNeed, type RepairPlan } from '../engine/repair-plan.ts';
import { planWorkload } from '../engine/workload-plan.ts';
import { type Addition, hasSameSlot, type Repair } from '../mutation/addition.ts';
import type { Planner } from '../mutation/reconcile.ts';
import { mountsToken } from '../mutation/repairs/token.ts';
import type { ReviewerSettings } from './review.ts';
import type { ReviewContext } from './review-context.ts';

export function buildsSidecars({ mode, sidecars }: ReviewerSettings): boolean {
  return sidecars && mode === 'enforce';
}

export function isEnabled(repair: Repair, settings: ReviewerSettings, isForGenerated: boolean = false): boolean {
  return (settings.mutate || isForGenerated) && (settings.mutateToken || !mountsToken(repair));
}

function wasMade(repair: Repair, earlier: readonly Addition[]): boolean {
  return repair.every((addition) => earlier.some((each) => hasSameSlot(each, addition)));
}

export function plannerFor(
  { engine, loader, settings, budget }: Pick<ReviewContext, 'engine' | 'loader' | 'settings' | 'budget'>,
  onPlan?: (plan: RepairPlan) => void,
): Planner {
  return (declared, earlier) => {
    // A repair that was made before is kept up to date under any settings.
    const permits = (repair: Repair, isForGenerated: boolean): boolean =>
      (settings.mode === 'enforce' && isEnabled(repair, settings, isForGenerated)) || wasMade(repair, earlier);
    const plan = planWorkload(engine, declared, loader, { permits, budget, earlier, builds: buildsSidecars(settings) });
    const sawAll = loader.unread.length === 0;
    onPlan?.(plan);
    return { additions: plan.additions, mayNeed: (addition) => mayNeed(engine, plan, addition, sawAll) };
  };
}
