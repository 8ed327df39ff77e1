// Compares an installation before and after a change.

import type { Workload } from '../model/argocd/workload.ts';
import type { Change } from '../model/change.ts';
import { type AnalysisContext, mayRunArgocd, withinLimits } from '../model/context.ts';
import { isApplication, isWorkloadKind, type KubeObject } from '../model/object.ts';
import { identityOf } from '../model/object-set.ts';
import { type Finding, identityOfFinding, severitiesDownTo } from './finding.ts';

/** Some objects, and the context in which to analyse them. */
export interface State {
  objects: readonly KubeObject[];
  context: AnalysisContext;
}

function workloadsOf({ objects, context }: State): Workload[] | undefined {
  const relevant = objects.filter((object) => isWorkloadKind(object.kind) && mayRunArgocd(object));
  return withinLimits(() => relevant.map((object) => context.workload(object)));
}

/** Undefined when either side is too large to analyse. */
export function changeBetween(
  earlier: State,
  later: State,
  more: Omit<Change, 'before' | 'after'>,
): Change | undefined {
  const [before, after] = [earlier, later].map(workloadsOf);
  return before && after && { ...more, before, after };
}

/** The findings that were not there before, or were less severe. `nameOf` gives the name by which a target is compared. */
export function addedFindings(
  before: readonly Finding[],
  after: readonly Finding[],
  nameOf: (target: KubeObject) => string = identityOf,
): Finding[] {
  const keyOf = (finding: Finding, severity: string): string =>
    [
      nameOf(finding.target),
      identityOfFinding(finding),
      isApplication(finding.target) && finding.at.path,
      severity,
    ].join('\n');
  const known = new Set(before.map((finding) => keyOf(finding, finding.severity)));
  return after.filter(
    (finding) => !severitiesDownTo(finding.severity).some((level) => known.has(keyOf(finding, level))),
  );
}
