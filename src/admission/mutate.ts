import { isError } from '../engine/finding.ts';
import { withObject } from '../engine/object-loader.ts';
import { mayNeed, planRepairs, type RepairPlan } from '../engine/repair-plan.ts';
import { isOperatorOwned, isWorkload, type KubeObject } from '../model/object.ts';
import { type Addition, hasSameSlot, type Repair } from '../mutation/addition.ts';
import { type Planner, reconcile } from '../mutation/reconcile.ts';
import { hasNewerRecord } from '../mutation/record.ts';
import { mountsUndeclaredVolume } from '../mutation/references.ts';
import { mountsToken } from '../mutation/repairs/token.ts';
import type { ReviewerSettings } from './review.ts';
import { type AdmissionResult, emptyResult, resultOf, type ReviewContext } from './review-context.ts';
import { warningForAddition, warningForLeftovers, warningForRemoval, warningsFor } from './wording.ts';

function isRepairable({ object, previous }: ReviewContext): boolean {
  // A Pod's volumes cannot change, and the operator would undo a change to its template.
  if (object.kind === 'Pod' ? previous : isOperatorOwned(object)) return false;
  return isWorkload(object) && !hasNewerRecord(object) && !(previous && hasNewerRecord(previous));
}

export function isEnabled(repair: Repair, settings: ReviewerSettings): boolean {
  return settings.mutate && (settings.mutateToken || !mountsToken(repair));
}

/** A repair that was made before is kept up to date under any settings. */
function isPermitted(repair: Repair, earlier: readonly Addition[], settings: ReviewerSettings): boolean {
  if (settings.mode === 'enforce' && isEnabled(repair, settings)) return true;
  return repair.every((addition) => earlier.some((each) => hasSameSlot(each, addition)));
}

/**
 * Kubernetes refuses an undeclared volume before the validating webhook is asked, so the errors are explained here.
 * The refusal is left to Kubernetes, as a later webhook may add the volume.
 */
function explainRefusal({ engine, loader, previous, budget }: ReviewContext, object: KubeObject): AdmissionResult {
  const result = resultOf(engine.evaluate('refusal', [object], withObject(loader, object), { previous, budget }));
  return { ...result, warnings: result.findings.filter(isError).flatMap((finding) => warningsFor(finding)) };
}

export function mutate(review: ReviewContext): AdmissionResult {
  if (!isRepairable(review)) return emptyResult();
  const { engine, loader, settings, budget } = review;
  let judged: RepairPlan | undefined;
  const planner: Planner = (declared, earlier) => {
    const permits = (repair: Repair): boolean => isPermitted(repair, earlier, settings);
    const repaired = planRepairs(engine, declared, loader, { permits, budget });
    const sawAll = loader.unread.length === 0;
    judged = repaired;
    return { additions: repaired.additions, mayNeed: (addition) => mayNeed(engine, repaired, addition, sawAll) };
  };
  const { object, patch, added, removed, mixed } = reconcile(review, planner);

  let result = emptyResult();
  if (judged)
    result = mountsUndeclaredVolume(object)
      ? explainRefusal(review, object)
      : { ...resultOf(judged.evaluation), findings: [] };
  const withheld =
    settings.mode === 'warn' && judged?.evaluation.findings.some(({ repair }) => repair)
      ? planRepairs(engine, object, loader, { permits: (repair) => isEnabled(repair, settings), budget }).additions
      : [];
  const warnings = [
    ...result.warnings,
    ...mixed.map(warningForLeftovers),
    ...added.map((addition) => warningForAddition(addition, 'Added')),
    ...withheld.map((addition) => warningForAddition(addition, 'Would add')),
    ...removed.map(warningForRemoval),
  ];
  return { ...result, warnings, patch, repairs: added.map(({ rule }) => rule) };
}
