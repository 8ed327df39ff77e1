import { isDeniable, validate } from '../admission/validate.ts';
import { addedFindings } from '../engine/change.ts';
import { type Engine, withoutRepeats } from '../engine/engine.ts';
import type { Crash } from '../engine/evaluation.ts';
import { describeFinding, type Diagnostic, type Finding, shownObject } from '../engine/finding.ts';
import type { ObjectLoader } from '../engine/object-loader.ts';
import { asStored } from '../engine/repair-plan.ts';
import { imagesWorthReading } from '../engine/unknown-images.ts';
import { upgraded } from '../engine/upgrade.ts';
import { asRunning } from '../engine/workload-plan.ts';
import { withOperatorWording } from '../model/argocd/operator.ts';
import { type Kind, type KubeObject, WORKLOAD_KINDS } from '../model/object.ts';
import { identityOf } from '../model/object-set.ts';
import type { Version } from '../model/version.ts';
import { isGenerated, readRecord } from '../mutation/record.ts';
import { printable } from '../text/quote.ts';

export const AUDITED_KINDS: readonly Kind[] = [...WORKLOAD_KINDS, 'ConfigMap', 'Application', 'ApplicationSet', 'Pod'];

export interface ObjectRules {
  object: Diagnostic['object'];
  rules: string[];
}

export interface Audit {
  findings: Finding[];
  /** The findings for objects that are too large to check. */
  unchecked: Diagnostic[];
  crashes: Crash[];
  /** The number of objects that at least one rule applied to. */
  judged: number;
  wouldDeny: ObjectRules[];
  reliesOnRepairs: ObjectRules[];
  imagesToRead: string[];
}

function rulesByObject(pairs: readonly { object: KubeObject; rule: string }[]): ObjectRules[] {
  const byObject = new Map<string, ObjectRules>();
  for (const { object, rule } of pairs) {
    const entry = byObject.get(identityOf(object)) ?? { object: shownObject(object), rules: [] };
    byObject.set(identityOf(object), entry);
    if (!entry.rules.includes(rule)) entry.rules.push(printable(rule));
  }
  return [...byObject.values()];
}

/** What the webhook would deny, after its repairs, if each object were created again. */
function wouldDeny(engine: Engine, objects: readonly KubeObject[], loader: ObjectLoader): ObjectRules[] {
  const settings = { mode: 'enforce', mutate: true, mutateToken: true, sidecars: true } as const;
  return rulesByObject(
    asStored(engine, objects.filter(isDeniable), loader).targets.flatMap((object) => {
      const { denials } = validate({ engine, settings, object, previous: undefined, dryRun: false, loader });
      return denials.map(({ rule }) => ({ object, rule }));
    }),
  );
}

export interface AuditOptions {
  /** Only what this release adds counts. */
  upgradeTo?: Version | undefined;
  /** Fills `wouldDeny`, which takes a review of each object. */
  predictsDenials?: boolean;
}

/** Runs every rule on the live objects of an installation. */
export async function auditInstallation(
  engine: Engine,
  live: readonly KubeObject[],
  loader: ObjectLoader,
  { upgradeTo, predictsDenials }: AuditOptions = {},
): Promise<Audit> {
  const withPods = live.map(withOperatorWording);
  const objects = withPods.filter(({ kind }) => kind !== 'Pod');
  const { evaluation, added, denied } = await loader.settle(() => {
    const running = asRunning(engine, withPods, loader);
    const today = engine.evaluate('audit', running.targets, running.reader);
    if (upgradeTo === undefined)
      return {
        evaluation: today,
        added: today.findings,
        denied: predictsDenials ? wouldDeny(engine, objects, loader) : [],
      };
    const { targets, reader } = upgraded(running, upgradeTo);
    const later = engine.on(upgradeTo).evaluate('audit', targets, reader);
    return { evaluation: later, added: addedFindings(today.findings, later.findings), denied: [] };
  });
  // A Pod would repeat the findings of its workload, so report only the rules that need a running Pod.
  const liveRules = new Set(engine.rules.filter((rule) => rule.live).map(({ id }) => id));
  const isReported = ({ target, rule }: Finding): boolean => target.kind !== 'Pod' || liveRules.has(rule);
  const findings = withoutRepeats(added.filter(isReported));
  const recorded = objects.flatMap(
    (object) =>
      readRecord(object)
        ?.filter((each) => !isGenerated(each))
        .map(({ rule }) => ({ object, rule })) ?? [],
  );
  const repairedInPods = findings.filter(({ repair }) => repair).map(({ target, rule }) => ({ object: target, rule }));
  return {
    findings,
    unchecked: evaluation.unchecked.filter(isReported).map(describeFinding),
    crashes: evaluation.crashes,
    judged: evaluation.judged,
    wouldDeny: denied,
    imagesToRead: imagesWorthReading(evaluation.context, findings),
    reliesOnRepairs: rulesByObject([...recorded, ...repairedInPods]),
  };
}
