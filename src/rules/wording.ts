import type { Container } from '../model/pod/container.ts';
import type { Run } from '../model/run/call.ts';
import type { Mistake } from '../programs/basics.ts';
import { listed } from '../text/quote.ts';
import type { Report, Severity } from './rule.ts';

export function provenOrLikely(proven: boolean): Severity {
  return proven ? 'error' : 'warning';
}

/** A failure of dynamic parameters spoils only the UI, so it is never an error. */
export function failureOf(run: Run, proven: boolean): Severity {
  return provenOrLikely(proven && run.phase !== 'parameters');
}

export function named(container: Container): string {
  return `${container.isInit ? 'init container' : 'container'} "${container.name}"`;
}

/** Who runs a command: `the generate command`, or `init container "x"`. */
export function runner({ phase, container }: Run): string {
  if (phase === 'start') return named(container);
  return `the ${phase === 'parameters' ? 'parameters.dynamic' : phase} command`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Says which unread sources of variables keep a fault from being proved. */
export function unlessSetIn(container: Container, what: string): string {
  const sources = container.env.unread().map(({ kind, name }) => `${kind} ${name}`);
  return sources.length > 0
    ? ` Not checked: whether ${listed(sources, 'or')}, which could not be read, sets ${what}.`
    : '';
}

export function* reportMistakes(mistakes: Iterable<Mistake>, run: Run, essential: boolean): Generator<Report> {
  for (const { arg, subject, message, fix, proven } of mistakes) {
    yield {
      at: arg.place,
      subject: `${run.phase} ${subject}`,
      message,
      fix,
      severity: failureOf(run, proven && essential),
    };
  }
}
