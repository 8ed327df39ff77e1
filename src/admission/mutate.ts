import {
  type Addition,
  Editor,
  hasNewerRecord,
  itemOf,
  TOKEN_RULE,
  toJsonPatch,
  UNDECLARED_VOLUME_RULE,
} from '../engine/patch.ts';
import { Evaluation } from '../engine/evaluation.ts';
import { type Finding, listNameOf } from '../engine/finding.ts';
import { mend } from '../engine/mend.ts';
import { reconcile } from '../engine/reconcile.ts';
import { isOperatorOwned, isWorkload, type KubeObject } from '../model/object.ts';
import { toInlineYaml } from '../yaml/write.ts';
import { emptyRuling, evaluateStored, type Ruling, rulingOn, type Session } from './session.ts';
import { warningFor, warningForAddition } from './wording.ts';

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
  const ruling = outcome ? rulingOn(outcome) : emptyRuling();

  // Kubernetes refuses these before the validating webhook is asked. That is left to it, as a later webhook may add the volume.
  ruling.findings = ruling.findings.filter(({ rule }) => rule === UNDECLARED_VOLUME_RULE);
  const withheld =
    !enforcing && outcome?.findings.some(({ repair }) => repair)
      ? mend(new Editor(editor.object), { evaluate, permits: enabled }).made
      : [];
  ruling.warnings = [
    ...ruling.findings.map((finding) => warningFor(finding)),
    ...made.map((each) => warningForAddition(each, 'Added')),
    ...withheld.map((each) => warningForAddition(each, 'Would add')),
    ...removed.map(warningForRemoval),
  ];
  ruling.patch = toJsonPatch(editor.operations);
  ruling.repairs = made.map(({ rule }) => rule);
  return ruling;
}
