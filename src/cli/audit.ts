import type { Coverage } from '../audit/cluster-scan.ts';
import { AUDITED_KINDS, auditInstallation, type ObjectRules } from '../audit/installation.ts';
import { describeFinding } from '../engine/finding.ts';
import { adviceToReadImages } from '../engine/unknown-images.ts';
import { arrange } from '../report/arrange.ts';
import { objectLabel, type Outcome } from '../report/outcome.ts';
import { printable } from '../text/quote.ts';
import { withCluster } from './cluster.ts';
import { buildEngine } from './configuration.ts';
import type { ClusterFlags, EngineFlags, ImageFlags, ReportFlags } from './options.ts';
import { publish } from './publish.ts';
import { type UpgradeFlags, upgradeOf } from './upgrade.ts';

export type AuditFlags = ClusterFlags & EngineFlags & ImageFlags & ReportFlags & UpgradeFlags;

function section(title: string, entries: readonly ObjectRules[]): Outcome['sections'][number] {
  return {
    title,
    lines:
      entries.length > 0
        ? entries.map(({ object, rules }) => `${objectLabel(object)}: ${rules.join(', ')}`)
        : ['None.'],
  };
}

function scopeOf(namespace: string, judged: number, { listedAll, failure }: Coverage): string {
  const scope = namespace ? ` in namespace ${printable(namespace)}` : ' in all namespaces';
  if (failure || (judged === 0 && !listedAll)) return `${scope}, but not everything could be read`;
  return namespace && judged === 0 ? `${scope}; choose another with -n, or all with -A` : scope;
}

export async function audit(flags: AuditFlags): Promise<void> {
  const engine = buildEngine(flags);
  const upgrade = upgradeOf(flags);
  const { result, namespace, coverage } = await withCluster(flags, AUDITED_KINDS, async ({ loader, objects }) => ({
    ...(await auditInstallation(engine, objects, loader, { upgradeTo: upgrade?.version, predictsDenials: true })),
    unmoved: upgrade?.notChecked(objects) ?? [],
  }));
  const { findings, judged, wouldDeny, reliesOnRepairs } = result;
  const sections = [
    section('Enforcing would deny these on a fresh apply, though not on an update:', wouldDeny),
    section('These rely on repairs; "cmp-guard fix" writes them into the manifests:', reliesOnRepairs),
  ];
  const outcome = {
    findings: arrange([findings.map((finding) => [finding, describeFinding(finding)])]),
    judged,
    details: { wouldDeny, reliesOnRepairs },
    sections: judged > 0 && !upgrade ? sections : [],
    notChecked: [...coverage.notChecked, ...result.unmoved, ...adviceToReadImages(result.imagesToRead)],
    scope: scopeOf(namespace, judged, coverage) + (upgrade?.scope ?? ''),
  };
  // If nothing could be listed, print only JSON: the other formats would look like a clean result.
  if (coverage.listedAny || flags.format === 'json')
    publish(outcome, result, { minSeverity: engine.config.minSeverity, ...flags });
  if (coverage.failure) throw new Error(coverage.failure);
}
