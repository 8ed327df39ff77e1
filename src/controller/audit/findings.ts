import { assumptionsOf, describeFinding, type Finding, SEVERITIES } from '../../engine/finding.ts';
import { identityOf } from '../../model/object-set.ts';
import { type Event, referenceTo } from '../events.ts';
import type { AuditReport } from './protocol.ts';

/** One fault can give a finding for each of thousands of Applications. The gauge counts them all. */
const MOST_EVENTS_OF_RULE = 20;
const MOST_EVENTS = 100;

export function countsOf(findings: readonly Finding[]): AuditReport['counts'] {
  const counts = new Map<string, AuditReport['counts'][number]>();
  for (const { rule, severity } of findings) {
    const key = `${rule} ${severity}`;
    counts.set(key, { rule, severity, count: (counts.get(key)?.count ?? 0) + 1 });
  }
  return [...counts.values()];
}

function eventFor(finding: Finding): Event {
  const diagnostic = describeFinding(finding);
  const { rule, severity, message, fix } = diagnostic;
  // The text to change may be in an image, which is no object.
  const place = referenceTo(finding.at.object);
  return {
    about: place.uid ? place : referenceTo(finding.target),
    type: 'Warning',
    reason: severity === 'error' ? 'AuditError' : 'AuditWarning',
    // The rest of a fix is a snippet, which may repeat the object's own values.
    message: [`[${rule}] ${message}`, ...assumptionsOf(diagnostic), `Fix: ${fix.split('\n', 1).join()}`].join(' '),
  };
}

/** The Events for the most severe findings. The same findings give the same Events, in whatever order they were listed. */
export function eventsFor(findings: readonly Finding[]): Event[] {
  const ranked = findings
    .filter(({ severity }) => severity !== 'info')
    .map((finding) => ({ finding, rank: `${SEVERITIES.indexOf(finding.severity)} ${identityOf(finding.at.object)}` }))
    .sort((a, b) => Number(a.rank > b.rank) - Number(a.rank < b.rank));
  const taken = new Map<string, number>();
  const hasRoom = ({ rule }: Finding): boolean => {
    const count = (taken.get(rule) ?? 0) + 1;
    taken.set(rule, count);
    return count <= MOST_EVENTS_OF_RULE;
  };
  return ranked
    .map(({ finding }) => finding)
    .filter(hasRoom)
    .slice(0, MOST_EVENTS)
    .map(eventFor);
}
