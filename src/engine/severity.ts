// The one place where evidence becomes a severity.

import { basisOf, type KubeObject, deployedTogether } from '../model/object.ts';
import type { Plugin } from '../model/plugin/plugin.ts';
import { isInImage } from '../model/pod/image-file.ts';
import { isNeeded } from '../rules/evidence.ts';
import type { Hook, Report, Rule, RuleDescription, Severity, Subjects } from '../rules/rule.ts';
import { Evidence, PROVED, REACHED } from '../text/evidence.ts';

function servedAs({ definition, sidecar }: Pick<Plugin, 'definition' | 'sidecar'>): Evidence {
  return sidecar ? deployedTogether(sidecar.workload.object, definition.ref.object) : PROVED;
}

/** The evidence that every report from a hook depends on. The engine adds it, so a rule cannot forget it. */
export const PREMISES: { [H in Hook]: (subject: Subjects[H], rule?: Rule) => Evidence } = {
  object: () => PROVED,
  change: () => PROVED,
  workload: () => PROVED,
  sidecar: () => PROVED,
  definition: servedAs,
  plugin: servedAs,
  run: isNeeded,
  // A rule that picks its calls by name also relies on what the name stands for.
  call: ({ run, flow, identity }, rule) => flow.failsRun.and(isNeeded(run), rule?.programs ? identity : PROVED),
  source: ({ source, installation, plugin }) =>
    source.evidence.and(
      ...(installation?.repoServers ?? []).map(({ object }) => deployedTogether(source.application, object)),
      plugin ? servedAs(plugin) : PROVED,
    ),
};

export interface Verdict {
  severity: Severity;
  /** What keeps it from being an error. */
  assumes: string[];
  allowsRepair: boolean;
}

/** A report is an error only if three things are proved: its own evidence, its premise, and the objects that it is about. */
export function verdictOn(
  rule: RuleDescription,
  { evidence, at }: Report,
  premise: Evidence,
  target: KubeObject,
  /** For a plugin that seems to be out of use, the assumption under which a finding would matter. */
  spare?: string,
): Verdict {
  if (evidence === 'advice' || rule.severity === 'info') return { severity: 'info', assumes: [], allowsRepair: false };
  const retired = target.derived?.retired ?? at.object.derived?.retired ?? spare;
  const asRetired: Verdict | undefined = retired
    ? { severity: 'info', assumes: [retired], allowsRepair: false }
    : undefined;
  if (evidence === 'risk') return asRetired ?? { severity: 'warning', assumes: [], allowsRepair: false };
  const { proved, assumes, allowsRepair } = Evidence.all(
    evidence,
    premise,
    basisOf(target),
    deployedTogether(target, at.object),
  );
  // The scripts of an image are often a vendor's, with branches for other systems.
  const isInScript = isInImage(at) && at.inner === undefined;
  if (isInScript && REACHED.assumes.some((text) => assumes.includes(text)))
    return { severity: 'info', assumes, allowsRepair: false };
  const severity = proved ? rule.severity : 'warning';
  // That a file is out of use is a guess, and a guess must not let a proved fault through.
  return (severity === 'warning' && asRetired) || { severity, assumes, allowsRepair };
}
