import { isDeniable } from '../admission/validate.ts';
import { Engine, withoutRepeats } from '../engine/engine.ts';
import { describeFinding, type Diagnostic, isError, shownObject } from '../engine/finding.ts';
import { asStored } from '../engine/mend.ts';
import { withOperatorWording } from '../model/argocd/operator.ts';
import { identityOf } from '../model/object-set.ts';
import { type Kind, type KubeObject, WORKLOAD_KINDS } from '../model/object.ts';
import type { Neighbours } from '../model/source.ts';
import { readRecord } from '../repairs/record.ts';
import { objectLabel, type Outcome } from '../report/outcome.ts';
import { printable } from '../text/quote.ts';
import { describeUnread, survey } from './cluster.ts';
import { buildEngine } from './configuration.ts';
import type { ClusterFlags, EngineFlags, ReportFlags } from './options.ts';
import { publish } from './publish.ts';

interface Standing {
  object: Diagnostic['object'];
  rules: string[];
}

function standings(pairs: readonly { object: KubeObject; rule: string }[]): Standing[] {
  const byObject = new Map<string, Standing>();
  for (const { object, rule } of pairs) {
    const standing = byObject.get(identityOf(object)) ?? { object: shownObject(object), rules: [] };
    byObject.set(identityOf(object), standing);
    if (!standing.rules.includes(rule)) standing.rules.push(printable(rule));
  }
  return [...byObject.values()];
}

/** The errors that a fresh apply would be refused for: those left after the repairs, on what may be denied. */
function wouldDeny(engine: Engine, objects: readonly KubeObject[], neighbours: Neighbours): Standing[] {
  const stored = asStored(engine, objects.filter(isDeniable), neighbours);
  // Each by itself, as at admission.
  const errors = stored.targets.flatMap((object) =>
    engine.evaluate('admission', [object], stored.neighbours).findings.filter(isError),
  );
  return standings(errors.map(({ target, rule }) => ({ object: target, rule })));
}

function section(title: string, entries: readonly Standing[]): Outcome['sections'][number] {
  return {
    title,
    lines:
      entries.length > 0
        ? entries.map(({ object, rules }) => `${objectLabel(object)}: ${rules.join(', ')}`)
        : ['None.'],
  };
}

export async function audit(flags: ClusterFlags & EngineFlags & ReportFlags): Promise<void> {
  const engine = buildEngine(flags);
  const live = new Set(engine.rules.filter((rule) => rule.live).map(({ id }) => id));
  const { outcome, crashes } = await survey(flags, async ({ gathering, namespace, listed }) => {
    const kinds: Kind[] = [...WORKLOAD_KINDS, 'ConfigMap', 'Application', 'ApplicationSet', 'Pod'];
    const all = (await gathering.settle(() => listed(kinds))).map(withOperatorWording);
    const unlisted = gathering.unread;
    if (unlisted.length === kinds.length)
      throw new Error(`could read nothing in ${namespace || 'all namespaces'}: ${unlisted[0]?.reason}.`);
    const objects = all.filter(({ kind }) => kind !== 'Pod');
    const { evaluation, denied } = await gathering.settle(() => ({
      evaluation: engine.evaluate('audit', all, gathering),
      denied: wouldDeny(engine, objects, gathering),
    }));
    // A Pod's other faults are its workload's.
    const findings = withoutRepeats(
      evaluation.findings.filter(({ target, rule }) => target.kind !== 'Pod' || live.has(rule)),
    );
    const recorded = all.flatMap((object) => readRecord(object)?.map(({ rule }) => ({ object, rule })) ?? []);
    const repairedInPods = findings
      .filter(({ repair }) => repair)
      .map(({ target, rule }) => ({ object: target, rule }));
    const reliant = standings([...recorded, ...repairedInPods]);
    const unread = [...new Set(describeUnread([...unlisted, ...gathering.unread]))];
    const sections = [
      section('Enforcing would deny a fresh apply of (errors that are already stored never block an update):', denied),
      section('These rely on repairs; "cmp-guard fix" writes them into the manifests:', reliant),
      ...(unread.length > 0 ? [{ title: 'Not checked, because it could not be read:', lines: unread }] : []),
    ];
    const details = { wouldDeny: denied, reliesOnRepairs: reliant, unread };
    const scope = namespace ? ` in namespace ${printable(namespace)}` : ' in all namespaces';
    return {
      outcome: { findings: findings.map(describeFinding), judged: evaluation.judged, details, sections, scope },
      crashes: evaluation.crashes,
    };
  });
  publish(outcome, crashes, flags);
}
