import { type Engine, withoutRepeats } from '../engine/engine.ts';
import type { Finding } from '../engine/finding.ts';
import { asStored } from '../engine/repair-plan.ts';
import { findingsOnStockRepoServer } from '../engine/stock-preview.ts';
import { adviceToReadImages, imagesWorthReading } from '../engine/unknown-images.ts';
import { withSidecars } from '../engine/workload-plan.ts';
import { arrange, type Described } from '../report/arrange.ts';
import { Baseline } from '../report/baseline.ts';
import type { DiagnosticWithExcerpt } from '../report/outcome.ts';
import type { Bundle } from '../sources/bundle.ts';
import { counted, printable } from '../text/quote.ts';
import { buildEngine, readTextFile } from './configuration.ts';
import { exclusionOf } from './exclude.ts';
import { loadBundle, withFilePosition } from './files.ts';
import { settleImages } from './images.ts';
import type { FileFlags, ReportFlags } from './options.ts';
import { type EvaluationGaps, note, publish } from './publish.ts';

export interface CheckFlags extends FileFlags, ReportFlags {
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

export function judgeBundle(
  engine: Engine,
  bundle: Bundle,
  flags: Partial<CheckFlags>,
  isExcluded: (name: string) => boolean = () => false,
): EvaluationGaps & { findings: DiagnosticWithExcerpt[]; judged: number; imagesToRead: string[] } {
  const evaluations = bundle.scopes.map(({ targets, reader }) => {
    const repaired = flags.assumeRepairs ? asStored(engine, targets, reader) : { targets, reader };
    const stored = withSidecars(engine, repaired.targets, repaired.reader);
    return engine.evaluate('check', stored.targets, stored.reader);
  });
  // An excluded file is still read when a kustomization refers to it.
  const inFiles = (findings: readonly Finding[]): Described[] =>
    findings
      .map((finding): Described => [finding, withFilePosition(finding, bundle, flags.format === 'text')])
      .filter(([, { file }]) => file === undefined || !isExcluded(file));
  return {
    findings: arrange(
      evaluations.map((each) =>
        inFiles(withoutRepeats([...each.findings, ...findingsOnStockRepoServer(engine, each)])),
      ),
    ),
    unchecked: arrange(evaluations.map(({ unchecked }) => inFiles(unchecked))),
    judged: evaluations.reduce((sum, { judged }) => sum + judged, 0),
    imagesToRead: evaluations.flatMap(({ context, findings }) => imagesWorthReading(context, findings)),
    crashes: evaluations.flatMap(({ crashes }) => crashes),
  };
}

export async function check(paths: readonly string[], flags: CheckFlags): Promise<void> {
  const engine = buildEngine(flags);
  const { exclude = [], minSeverity } = engine.config;
  const isExcluded = exclusionOf([...exclude, ...(flags.exclude ?? [])]);
  const baseline =
    flags.baseline === undefined ? undefined : new Baseline(readTextFile(flags.baseline, 'baseline'), flags.baseline);
  const { bundle } = await loadBundle(paths, flags, isExcluded);
  const { result, unreadImages } = await settleImages(flags, (addImages) =>
    judgeBundle(engine, addImages(bundle), flags, isExcluded),
  );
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
      ...unreadImages,
      ...adviceToReadImages(imagesToRead),
    ],
    scope: scopeOf(bundle, all.length - findings.length),
  };
  // With nothing else to report, a report would look like a clean result.
  const isReported = judged > 0 || unreadable.length === 0;
  if (isReported) publish(outcome, gaps, { minSeverity, ...flags });
  if (!isReported || flags.format === 'text' || flags.format === 'json') unreadable.forEach(note);
  if (unreadable.length > 0) process.exitCode = 2;
}
