import { withoutRepeats } from '../engine/engine.ts';
import type { Evaluation } from '../engine/evaluation.ts';
import { describeFinding, type Finding, identityOfFinding, isError } from '../engine/finding.ts';
import { withObject } from '../engine/object-loader.ts';
import { withSidecars } from '../engine/workload-plan.ts';
import { expandOperatorResource } from '../model/argocd/operator.ts';
import { mayRunArgocd, withinLimits } from '../model/context.ts';
import { isOperatorOwned, isSettings, isWorkload, isWorkloadKind, type KubeObject } from '../model/object.ts';
import { isInSidecarField } from '../model/plugin/sidecar-field.ts';
import type { Container } from '../model/pod/container.ts';
import { Provenance } from '../model/provenance.ts';
import { type ObjectReader, unknownReader, withImages } from '../model/source.ts';
import { changeFindings, onceBuilt, workloadsUsing } from './change.ts';
import { buildsSidecars, isEnabled } from './planner.ts';
import { type AdmissionResult, evaluateStored, resultOf, type ReviewContext } from './review-context.ts';
import { warningsFor } from './wording.ts';

// The decision policy. The numbers are those of docs/decisions.md.

const APPLY_AGAIN = ' If the ConfigMap is in the same bundle, apply again.';
const REPAIRED_NEXT_TIME = ' Or apply again: cmp-guard adds this once it has read the image.';

function errorIdentities({ findings }: Pick<Evaluation, 'findings'>): Set<string> {
  return new Set(findings.filter(isError).map(identityOfFinding));
}

/** 1: what may be denied at all. */
export function isDeniable(object: KubeObject): boolean {
  if (isOperatorOwned(object)) return false;
  return object.kind === 'ConfigMap' ? !isSettings(object) : isWorkload(object) && object.kind !== 'Pod';
}

function evaluateWrite(review: ReviewContext, reader: ObjectReader): Evaluation {
  const { object, engine, loader } = review;
  if (object.kind !== 'ArgoCD') return engine.evaluate('admission', [object], reader, review);
  const derived = expandOperatorResource(object, new Provenance());
  const withDerived = withObject(loader, ...derived);
  const stored = buildsSidecars(review.settings)
    ? withSidecars(engine, derived, withDerived, review)
    : { targets: derived, reader: withDerived };
  return engine.evaluate('admission', stored.targets, stored.reader, review);
}

/** 2: what a ConfigMap does to the live workloads that use it. */
function inLiveWorkloads(
  { engine, loader, object, previous, budget }: ReviewContext,
  next: ObjectReader,
): {
  after: Evaluation;
  broken: Finding[];
  works: (finding: Finding) => boolean;
} {
  const judge = (reader: ObjectReader): Evaluation =>
    engine.evaluate('admission', workloadsUsing(object, reader), reader, { budget });
  const identity = (finding: Finding): string =>
    `${finding.target.name}\n${finding.severity}\n${identityOfFinding(finding)}`;
  const after = judge(next);
  const earlier = new Set(
    after.findings.length > 0 ? judge(previous ? withObject(loader, previous) : loader).findings.map(identity) : [],
  );
  const sidecars = after.context.targets.flatMap(
    (workload) => withinLimits(() => after.context.workload(workload).sidecars) ?? [],
  );
  return {
    after,
    broken: after.findings.filter((finding) => finding.severity !== 'info' && !earlier.has(identity(finding))),
    // In the sidecar that serves it, "helm" may turn out to be a wrapper that takes other arguments.
    works: ({ rule, at }) =>
      sidecars.some(
        ({ plugin }) => plugin?.definition.ref.object === object && plugin.definition.key === at.path.at(-1),
      ) &&
      !after.findings.some((finding) => finding.rule === rule && isError(finding)) &&
      !after.ignored.has(rule),
  };
}

function containersIn({ context }: Evaluation, object: KubeObject): readonly Container[] {
  return (
    (isWorkload(object) && mayRunArgocd(object) && withinLimits(() => context.workload(object))?.pod.containers) || []
  );
}

/** Whether the write replaces an image whose contents were not seen. That may have had the same faults as the new one. */
function replacesUnseenImage(before: readonly Container[], after: readonly Container[]): boolean {
  const isUnseen = ({ image }: Container): boolean => image.isUnread === true || (!!image.builtFor && !image.listing);
  const staysUnseen = ({ name }: Container): boolean => after.some((each) => each.name === name && isUnseen(each));
  return before.some((container) => isUnseen(container) && !staysUnseen(container));
}

/** The mutating webhook is asked first, and may have got no answer about the image in time. */
function mayBeRepairedNextTime(
  { repair }: Finding,
  containers: readonly Container[],
  { settings }: ReviewContext,
): boolean {
  return repair !== undefined && isEnabled(repair, settings) && containers.some(({ image }) => image.listing);
}

export function validate(review: ReviewContext): AdmissionResult {
  const { engine, object, previous, dryRun, settings } = review;
  const next = onceBuilt(review, withObject(review.loader, object));
  const evaluation = evaluateWrite(review, next);
  const result = resultOf(evaluation);
  // 9: a fault in a generated sidecar is its definition's. And while no sidecars are built, spec.x-sidecar does nothing.
  const mayDeny = (finding: Finding): boolean =>
    isError(finding) && !finding.isInGenerated && (settings.sidecars || !isInSidecarField(finding.at));
  let errors = isDeniable(object) ? result.findings.filter(mayDeny) : [];
  const elsewhere: string[] = [];
  let changed: Finding[] = [];

  if (object.kind === 'ConfigMap' && !isSettings(object)) {
    const { after, broken, works } = inLiveWorkloads(review, next);
    changed = changeFindings(review, after);
    errors = errors.filter((finding) => !works(finding));
    const own = new Set(result.findings.map(({ rule, message }) => rule + message));
    for (const finding of withoutRepeats(broken)) {
      if (!own.has(finding.rule + finding.message))
        elsewhere.push(...warningsFor(finding, `In ${finding.target.kind} ${finding.target.name}: `));
    }
  } else if (isWorkloadKind(object.kind) || object.kind === 'ArgoCD') changed = changeFindings(review, evaluation);
  changed = changed.filter(({ severity }) => severity !== 'info');

  // 6: only errors that are proved to be new deny an update.
  if (previous && errors.length > 0) {
    const before = evaluateStored(review, 'admission', previous);
    const inherited = errorIdentities(before);
    errors = before.complete ? errors.filter((finding) => !inherited.has(identityOfFinding(finding))) : [];
    if (errors.length > 0 && replacesUnseenImage(containersIn(before, previous), containersIn(evaluation, object))) {
      const reader = withImages(withObject(review.loader, object), undefined);
      const withoutImages = errorIdentities(engine.evaluate('admission', [object], reader, review));
      errors = errors.filter((finding) => withoutImages.has(identityOfFinding(finding)));
    }
  }

  // 4: an error that remains when no other object can be read depends on this object alone.
  const intrinsic =
    isWorkload(object) && errors.length > 0
      ? errorIdentities(
          engine.evaluate('admission', [object], withImages(unknownReader(), review.loader.image), review),
        )
      : undefined;
  const dependsOnOtherObject = (finding: Finding): boolean => intrinsic?.has(identityOfFinding(finding)) === false;
  if (dryRun) errors = errors.filter((finding) => !dependsOnOtherObject(finding));

  // 8: warn mode denies nothing.
  const denied = new Set(errors);
  if (settings.mode === 'enforce') {
    const hintFor = (finding: Finding): string => {
      if (mayBeRepairedNextTime(finding, containersIn(evaluation, object), review)) return REPAIRED_NEXT_TIME;
      return dependsOnOtherObject(finding) ? APPLY_AGAIN : '';
    };
    result.denials = withoutRepeats(errors).map((finding) =>
      describeFinding({ ...finding, fix: finding.fix + hintFor(finding) }),
    );
  } else result.warnings.push(...errors.flatMap((finding) => warningsFor(finding, 'Would deny: ')));
  const rest = result.findings.filter((finding) => !denied.has(finding));
  const [admittedErrors, others] = [rest.filter(isError), rest.filter((finding) => !isError(finding))];
  result.findings.push(...changed);
  result.warnings.push(
    ...changed.flatMap((finding) => warningsFor(finding)),
    ...admittedErrors.flatMap((finding) => warningsFor(finding)),
    ...elsewhere,
    ...others.slice(0, 100).flatMap((finding) => warningsFor(finding)),
  );
  return result;
}
