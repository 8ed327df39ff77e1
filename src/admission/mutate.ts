import { isError } from '../engine/finding.ts';
import { withObject } from '../engine/object-loader.ts';
import { planRepairs, type RepairPlan } from '../engine/repair-plan.ts';
import { isOperatorOwned, isWorkload, type KubeObject } from '../model/object.ts';
import { slotOf } from '../mutation/editor.ts';
import { reconcile } from '../mutation/reconcile.ts';
import { generatedIn, hasNewerRecord, isGenerated, isGeneratedContainer } from '../mutation/record.ts';
import { mountsUndeclaredVolume } from '../mutation/references.ts';
import { isEnabled, plannerFor } from './planner.ts';
import { type AdmissionResult, emptyResult, resultOf, type ReviewContext } from './review-context.ts';
import {
  warningForAddition,
  warningForAdoption,
  warningForLeftovers,
  warningForRemoval,
  warningsFor,
} from './wording.ts';

function isRepairable({ object, previous }: ReviewContext): boolean {
  // A Pod's volumes cannot change, and the operator would undo a change to its template.
  if (object.kind === 'Pod' ? previous : isOperatorOwned(object)) return false;
  return isWorkload(object) && !hasNewerRecord(object) && !(previous && hasNewerRecord(previous));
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
  const { engine, loader, settings, budget, previous } = review;
  let judged: RepairPlan | undefined;
  const planner = plannerFor(review, (plan) => (judged = plan));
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
  // A generated sidecar was asked for, so there is nothing to adopt.
  const repairs = added.filter((addition) => !isGenerated(addition));
  const adopted = (previous ? generatedIn(previous) : []).filter(
    (each) => each.list === 'containers' && slotOf(object, each)?.item && !isGeneratedContainer(object, each.item.name),
  );
  const warnings = [
    ...result.warnings,
    ...adopted.map(warningForAdoption),
    ...mixed.map(warningForLeftovers),
    ...repairs.map((addition) => warningForAddition(addition, 'Added')),
    ...withheld.map((addition) => warningForAddition(addition, 'Would add')),
    ...removed.filter((addition) => addition.list === 'containers' || !isGenerated(addition)).map(warningForRemoval),
  ];
  return { ...result, warnings, patch, repairs: repairs.map(({ rule }) => rule) };
}
