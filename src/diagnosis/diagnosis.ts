// Puts the errors that were seen and the findings together into one answer.

import { SIDECAR_DOWN } from '../rules/error-patterns.ts';
import { printable, shorten } from '../text/quote.ts';
import { type Cause, causeOfFinding, causesOf } from './causes.ts';
import type { Failure } from './failure.ts';
import { isElsewhere } from './fit.ts';
import { matchOf } from './pattern.ts';
import { CACHED_ERROR } from './runtime-causes.ts';
import { type Findings, NO_FINDINGS, type Suspect } from './suspect.ts';

/** An error, and where it was seen. */
export interface Observation {
  origin: string;
  failure: Failure;
  /** Whose error it is. All Applications share a log, so a line in it may be about another. */
  about: 'application' | 'pod' | 'log';
}

export interface ShownError {
  origin: string;
  command?: string;
  status?: string;
  /** The innermost message. */
  message: string;
}

/** Every text in it is masked and inert. */
export interface Diagnosis {
  /** The likeliest first. */
  causes: Cause[];
  /** Some error is of a known kind. If not, `causes` has only what is wrong besides. */
  recognised: boolean;
  errors: ShownError[];
  notes: string[];
  notChecked: string[];
}

const MOST_CAUSES = 8;
const MOST_UNRELATED = 3;

function shown({ origin, failure: { command, status, message } }: Observation): ShownError {
  return {
    origin: printable(origin),
    ...(command && { command: printable(shorten(command, 300)) }),
    ...(status && { status: printable(status) }),
    message: printable(shorten(message, 1000)),
  };
}

function distinct<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}

/** Whether the Application's errors are only the echo of a sidecar that is not running. */
function pointsToPod(own: readonly Observation[]): boolean {
  const patterns = [...SIDECAR_DOWN, /code = Unavailable/];
  return own.every(({ failure }) => patterns.some(({ source }) => matchOf(source, failure.text)));
}

function mayMatter(suspect: Suspect, own: readonly Observation[]): boolean {
  const isHere = own.length === 0 || own.some(({ failure }) => !isElsewhere(suspect, failure));
  return isHere && suspect.diagnostic.severity !== 'info';
}

export function diagnose(
  observations: readonly Observation[],
  findings: Findings,
  { notes = [], notChecked = [] }: Partial<Pick<Diagnosis, 'notes' | 'notChecked'>> = {},
): Diagnosis {
  const about = (which: Observation['about']): Observation[] => observations.filter((each) => each.about === which);
  const own = about('application');
  const ofApplication = own.flatMap(({ failure }) => causesOf(failure, findings));
  const ofPod = about('pod').flatMap(({ failure }) => causesOf(failure, findings));
  const ofLogs = ofApplication.some(({ confirmed }) => confirmed)
    ? []
    : about('log').flatMap(({ failure }) => causesOf(failure, NO_FINDINGS));
  const confirmedFirst = (causes: Cause[]): Cause[] => causes.sort((a, b) => Number(b.confirmed) - Number(a.confirmed));
  // A Pod that is in trouble does not explain an error that a running plugin gave.
  const explained = pointsToPod(own)
    ? confirmedFirst([...ofApplication.filter(({ confirmed }) => confirmed), ...ofPod, ...ofApplication, ...ofLogs])
    : [...confirmedFirst(ofApplication), ...ofPod.map((cause) => ({ ...cause, confirmed: false })), ...ofLogs];
  const unrelated = explained.some(({ confirmed }) => confirmed)
    ? []
    : findings.suspects
        .filter((suspect) => explained.some(({ rule }) => rule === suspect.diagnostic.rule) || mayMatter(suspect, own))
        .slice(0, MOST_UNRELATED)
        .map((suspect) => causeOfFinding(suspect, false));
  const { pattern, ...cached } = CACHED_ERROR;
  const isCached = own.some(({ failure }) => pattern.test(failure.text));
  return {
    causes: [
      ...distinct([...explained, ...unrelated], ({ message }) => message).slice(0, MOST_CAUSES),
      ...(isCached ? [{ rule: null, confirmed: false, ...cached }] : []),
    ],
    recognised: explained.length > 0,
    errors: distinct(observations.map(shown), ({ command, message }) => `${command} ${message}`),
    notes: notes.map(printable),
    notChecked: [...new Set(notChecked.map(printable))],
  };
}
