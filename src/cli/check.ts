import { addedFindings } from '../engine/change.ts';
import { type Engine, withoutRepeats } from '../engine/engine.ts';
import type { Evaluation } from '../engine/evaluation.ts';
import type { Finding } from '../engine/finding.ts';
import { asStored } from '../engine/repair-plan.ts';
import { findingsOnStockRepoServer } from '../engine/stock-preview.ts';
import { adviceToReadImages, imagesWorthReading } from '../engine/unknown-images.ts';
import { hasUnnamedRelease, upgraded } from '../engine/upgrade.ts';
import { withSidecars } from '../engine/workload-plan.ts';
import type { KubeObject } from '../model/object.ts';
import { parseVersion } from '../model/version.ts';
import { arrange, type Described } from '../report/arrange.ts';
import { Baseline } from '../report/baseline.ts';
import type { DiagnosticWithExcerpt } from '../report/outcome.ts';
import type { Bundle } from '../sources/bundle.ts';
import type { CheckScope } from '../sources/files/check-scope.ts';
import { counted, printable } from '../text/quote.ts';
import { buildEngine, readTextFile } from './configuration.ts';
import { exclusionOf } from './exclude.ts';
import { loadBundle, withFilePosition } from './files.ts';
import { settleImages } from './images.ts';
import type { ClusterFlags, FileFlags, ReportFlags } from './options.ts';
import { type EvaluationGaps, note, publish } from './publish.ts';
import { type UpgradeFlags, upgradeOf } from './upgrade.ts';

export interface CheckFlags extends FileFlags, ClusterFlags, ReportFlags, UpgradeFlags {
  cluster?: boolean;
  assumeRepairs?: boolean;
  baseline?: string;
  exclude?: string[];
}

function scopeOf({ skipped }: Bundle, inBaseline: number): string {
  const parts = [
    skipped.unrelated && counted(skipped.unrelated, 'unrelated file'),
    skipped.templates && counted(skipped.templates, 'unrendered template'),
  ];
  const text = parts.filter(Boolean).join(' and ');
  return (inBaseline > 0 ? `; ${inBaseline} more in the baseline` : '') + (text && `; skipped ${text}`);
}

/** What was found in one scope of the files. */
interface ScopeResult {
  evaluation: Evaluation;
  findings: Finding[];
}

function judgeScope(engine: Engine, scope: CheckScope, flags: Partial<CheckFlags>): ScopeResult {
  const today = parseVersion(flags.argocdVersion ?? '');
  const pinned = today === undefined ? scope : upgraded(scope, today, hasUnnamedRelease);
  const repaired = flags.assumeRepairs ? asStored(engine, pinned.targets, pinned.reader) : pinned;
  const stored = withSidecars(engine, repaired.targets, repaired.reader);
  const evaluation = engine.evaluate('check', stored.targets, stored.reader);
  const upgrade = upgradeOf(flags);
  if (!upgrade)
    return { evaluation, findings: [...evaluation.findings, ...findingsOnStockRepoServer(engine, evaluation)] };
  const { targets, reader } = upgraded(stored, upgrade.version);
  const later = engine.on(upgrade.version).evaluate('check', targets, reader);
  return { evaluation: later, findings: addedFindings(evaluation.findings, later.findings) };
}

type BundleResult = EvaluationGaps & { findings: DiagnosticWithExcerpt[]; judged: number; imagesToRead: string[] };

function summarize(
  results: readonly ScopeResult[],
  bundle: Bundle,
  flags: Partial<CheckFlags>,
  isExcluded: (name: string) => boolean,
): BundleResult {
  const evaluations = results.map(({ evaluation }) => evaluation);
  // An excluded file is still read when a kustomization refers to it.
  const inFiles = (findings: readonly Finding[]): Described[] =>
    findings
      .map((finding): Described => [finding, withFilePosition(finding, bundle, flags.format === 'text')])
      .filter(([, { file }]) => file === undefined || !isExcluded(file));
  return {
    findings: arrange(results.map(({ findings }) => inFiles(withoutRepeats(findings)))),
    unchecked: arrange(evaluations.map(({ unchecked }) => inFiles(unchecked))),
    judged: evaluations.reduce((sum, { judged }) => sum + judged, 0),
    imagesToRead: evaluations.flatMap(({ context, findings }) => imagesWorthReading(context, findings)),
    crashes: evaluations.flatMap(({ crashes }) => crashes),
  };
}

export function judgeBundle(
  engine: Engine,
  bundle: Bundle,
  flags: Partial<CheckFlags>,
  isExcluded: (name: string) => boolean = () => false,
): BundleResult {
  return summarize(
    bundle.scopes.map((scope) => judgeScope(engine, scope, flags)),
    bundle,
    flags,
    isExcluded,
  );
}

/** Also gives what could not be read, and the objects that an upgrade is about. */
async function judgeInput(
  engine: Engine,
  bundle: Bundle,
  flags: CheckFlags,
  isExcluded: (name: string) => boolean,
): Promise<{ result: BundleResult; unread: string[]; objects: readonly KubeObject[] }> {
  if (flags.cluster) {
    const { results, unread } = await (await import('./check-cluster.ts')).judgeWithCluster(engine, bundle, flags);
    const objects = results.flatMap(({ evaluation }) => evaluation.context.targets);
    return { result: summarize(results, bundle, flags, isExcluded), unread, objects };
  }
  if (flags.kubeconfig || flags.context) throw new Error('--kubeconfig and --context need --cluster.');
  const { result, unreadImages } = await settleImages(flags, (addImages) =>
    judgeBundle(engine, addImages(bundle), flags, isExcluded),
  );
  return { result, unread: unreadImages, objects: bundle.objects };
}

export async function check(paths: readonly string[], flags: CheckFlags): Promise<void> {
  const engine = buildEngine(flags);
  const upgrade = upgradeOf(flags);
  const { exclude = [], minSeverity } = engine.config;
  const isExcluded = exclusionOf([...exclude, ...(flags.exclude ?? [])]);
  const baseline =
    flags.baseline === undefined ? undefined : new Baseline(readTextFile(flags.baseline, 'baseline'), flags.baseline);
  const { bundle } = await loadBundle(paths, flags, isExcluded);
  const { result, unread, objects } = await judgeInput(engine, bundle, flags, isExcluded);
  const { findings: all, judged, imagesToRead, ...gaps } = result;
  const findings = all.filter((finding) => !baseline?.has(finding));
  const { unreadable } = bundle;
  const outcome = {
    findings,
    judged,
    details: { skipped: bundle.skipped },
    sections: [],
    notChecked: [
      ...unreadable.map(printable),
      ...bundle.sourceMap.omissions,
      ...unread,
      ...(upgrade?.notChecked(objects) ?? []),
      ...adviceToReadImages(imagesToRead),
    ],
    scope:
      (flags.cluster ? '; only what the files bring into the cluster' : '') +
      (upgrade?.scope ?? '') +
      scopeOf(bundle, all.length - findings.length),
  };
  // With nothing else to report, a report would look like a clean result.
  const isReported = judged > 0 || unreadable.length === 0;
  if (isReported) publish(outcome, gaps, { minSeverity, ...flags });
  if (!isReported || flags.format === 'text' || flags.format === 'json') unreadable.forEach(note);
  if (unreadable.length > 0) process.exitCode = 2;
}
