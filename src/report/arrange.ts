import { createHash } from 'node:crypto';
import { type Finding, SEVERITIES } from '../engine/finding.ts';
import { portablePath } from '../text/path.ts';
import type { DiagnosticWithExcerpt, Place } from './outcome.ts';

/** A finding, and how it is shown. */
export type Described = [finding: Finding, shown: DiagnosticWithExcerpt];

/** Errors come first. Within a severity, failures come before risks, and each in the order in which they would strike. */
function byUrgency([a, first]: Described, [b, second]: Described): number {
  const [fileA = '', fileB = ''] = [first.file, second.file];
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    Number(a.isRisk) - Number(b.isRisk) ||
    a.stage - b.stage ||
    Number(fileA > fileB) - Number(fileA < fileB) ||
    (first.line ?? 0) - (second.line ?? 0) ||
    (first.column ?? 0) - (second.column ?? 0)
  );
}

/** Identifies a finding by what it is about. It holds no line, list index or wording, as those change with other edits. */
function fingerprintOf([{ rule, container, subject, cause }, { file, object, path }]: Described): string {
  const where = file === undefined ? object.namespace : portablePath(file);
  const what = cause ?? [object.kind, object.name, container, subject, path.replace(/\[\d+\]/g, '')];
  return createHash('sha256')
    .update(JSON.stringify([rule, where, what]))
    .digest('hex')
    .slice(0, 32);
}

function placeOf({ object, container, path, file, line, column }: DiagnosticWithExcerpt): Place {
  return { object, ...(container && { container }), path, ...(file !== undefined && { file, line, column }) };
}

/** A definition that is judged in its sidecar may also be judged by itself, in another evaluation that knows less. */
function withoutUnhosted(evaluations: readonly (readonly Described[])[]): Described[][] {
  const keyOf = ([{ rule }, { file, line, column }]: Described): string => JSON.stringify([rule, file, line, column]);
  const hosted = new Set(
    evaluations
      .flat()
      .filter(([{ container }, { file }]) => container && file)
      .map(keyOf),
  );
  const isUnhosted = ([{ target, severity }]: Described): boolean =>
    target.kind === 'ConfigMap' && severity !== 'error';
  return evaluations.map((described) => described.filter((each) => !(isUnhosted(each) && hosted.has(keyOf(each)))));
}

/**
 * Orders the findings of some evaluations, and gives each cause one finding, with the other places that share it.
 * Overlays share a base and values files share defaults, so several evaluations may report the same line.
 */
export function arrange(evaluations: readonly (readonly Described[])[]): DiagnosticWithExcerpt[] {
  const groups = withoutUnhosted(evaluations).flatMap((described) => {
    const byCause = new Map<unknown, { first: Described; others: Place[] }>();
    for (const each of described.toSorted(byUrgency)) {
      const [{ rule, severity, cause }, shown] = each;
      const key = cause === undefined ? each : [rule, severity, cause].join('\n');
      const group = byCause.get(key);
      if (group) group.others.push(placeOf(shown));
      else byCause.set(key, { first: each, others: [] });
    }
    return [...byCause.values()];
  });
  const distinct = new Map<string, DiagnosticWithExcerpt>();
  for (const { first, others } of groups.sort((a, b) => byUrgency(a.first, b.first))) {
    const [, shown] = first;
    const { rule, severity, file, line, column, message } = shown;
    const key = JSON.stringify([rule, severity, file ?? placeOf(shown), line, column, message]);
    const places = [...(distinct.get(key)?.alsoAt ?? []), ...others];
    const alsoAt = [...new Map(places.map((place) => [JSON.stringify(place), place])).values()];
    distinct.set(key, { ...shown, fingerprint: fingerprintOf(first), ...(alsoAt.length > 0 && { alsoAt }) });
  }
  return [...distinct.values()];
}
