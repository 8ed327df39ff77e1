import {
  type Addition,
  Editor,
  hasNewerRecord,
  itemOf,
  TOKEN_RULE,
  toJsonPatch,
  mountsUndeclaredVolume,
} from '../engine/patch.ts';
import type { Evaluation } from '../engine/evaluation.ts';
import { type Finding, isError, listNameOf } from '../engine/finding.ts';
import { mend } from '../engine/mend.ts';
import { reconcile } from '../engine/reconcile.ts';
import { isOperatorOwned, isWorkload, type KubeObject } from '../model/object.ts';
import { toInlineYaml } from '../yaml/write.ts';
import { emptyRuling, evaluateStored, type Ruling, rulingOn, type Session } from './session.ts';
import { warningsFor, warningForAddition } from './wording.ts';

function isRepairable({ object, previous }: Session): boolean {
  // A Pod's volumes cannot change, and the operator would undo a change to its template.
  if (object.kind === 'Pod' ? previous : isOperatorOwned(object)) return false;
  return isWorkload(object) && !hasNewerRecord(object) && !(previous && hasNewerRecord(previous));
}

function warningForRemoval(addition: Addition): string {
  return `cmp-guard removed its own ${toInlineYaml(itemOf(addition).name)} from ${listNameOf(addition)}, as it is no longer needed there.`;
}

export function mutate(session: Session): Ruling {
  if (!isRepairable(session)) return emptyRuling();
  const { engine, object, previous, settings } = session;
  const evaluate = (current: KubeObject): Evaluation => evaluateStored(session, 'repair', current);
  const enabled = (finding: Finding): boolean =>
    settings.mutate && (settings.mutateToken || finding.rule !== TOKEN_RULE);
  const enforcing = settings.mode === 'enforce';
  const { editor, made, removed, outcome } = reconcile({
    object,
    previous,
    engine,
    evaluate,
    permits: (finding) => enforcing && enabled(finding),
  });

  // Kubernetes refuses an undeclared volume before the validating webhook is asked, so the faults are explained here.
  // The refusal is left to Kubernetes, as a later webhook may add the volume.
  const doomed = outcome !== undefined && mountsUndeclaredVolume(editor.object);
  const ruling = doomed
    ? rulingOn(evaluateStored(session, 'admission', editor.object))
    : { ...(outcome ? rulingOn(outcome) : emptyRuling()), findings: [] };
  const withheld =
    !enforcing && outcome?.findings.some(({ repair }) => repair)
      ? mend(new Editor(editor.object), { evaluate, permits: enabled }).made
      : [];
  ruling.warnings = [
    ...ruling.findings.filter(isError).flatMap((finding) => warningsFor(finding)),
    ...made.map((each) => warningForAddition(each, 'Added')),
    ...withheld.map((each) => warningForAddition(each, 'Would add')),
    ...removed.map(warningForRemoval),
  ];
  ruling.patch = toJsonPatch(editor.operations);
  ruling.repairs = made.map(({ rule }) => rule);
  return ruling;
}
