import { fieldNamesOf, type FieldRef, type KubeObject } from '../model/object.ts';
import { type Repair, repairSnippet } from '../mutation/addition.ts';
import type { Severity } from '../rules/rule.ts';
import { printable, shorten } from '../text/quote.ts';
import { formatPath } from '../yaml/node.ts';

/** The most severe first. */
export const SEVERITIES = ['error', 'warning', 'info'] as const satisfies Severity[];

export function severitiesDownTo(lowest: Severity): readonly string[] {
  return SEVERITIES.slice(0, SEVERITIES.indexOf(lowest) + 1);
}

/** A rule's report, after exceptions and severity overrides. */
export interface Finding {
  rule: string;
  severity: Severity;
  /** The object that was being judged. The text to change may be in another object, such as its ConfigMap. */
  target: KubeObject;
  at: FieldRef;
  container: string;
  /** The container or the field was generated from a definition's spec.x-sidecar. */
  isInGenerated: boolean;
  subject: string;
  /** The findings of a rule that have the same cause go away with one change. */
  cause: string | undefined;
  /** When it strikes, from the apply to the render of an Application. Lower is earlier. */
  stage: number;
  /** It may or may not fail, even if all that is assumed is true. */
  isRisk: boolean;
  message: string;
  assumes: readonly string[];
  fix: string;
  snippet: string | undefined;
  commands: readonly string[] | undefined;
  /** Set only when it is to be applied. */
  repair: Repair | undefined;
  requested: boolean;
}

/** The same fault in two versions of one object has the same identity. */
export function identityOfFinding({ rule, container, subject }: Finding): string {
  return `${rule}\n${container}\n${subject}`;
}

export function isError({ severity }: { severity: Severity }): boolean {
  return severity === 'error';
}

/** A finding as people and programs read it. Its texts hold no control character, except line breaks in `fix`. */
export interface Diagnostic {
  rule: string;
  severity: Severity;
  object: { kind: string; namespace: string; name: string };
  container?: string;
  path: string;
  message: string;
  /** What would have to be true for it to be a proof. Each completes "This assumes that …". */
  assumes?: string[];
  fix: string;
  repairable: boolean;
  file?: string;
  line?: number;
  column?: number;
  /** Identifies it from one run to the next. Set by `check` and `audit`. */
  fingerprint?: string;
}

/** What a finding assumes, as one sentence or none. */
export function assumptionsOf({ assumes }: Diagnostic): string[] {
  return assumes ? [`This assumes that ${assumes.join(', and that ')}.`] : [];
}

export function shownObject({ kind, namespace, name, derived }: KubeObject): Diagnostic['object'] {
  return {
    kind: printable(derived?.shownAs?.kind ?? kind),
    namespace: printable(namespace),
    name: printable(derived?.shownAs?.name ?? name),
  };
}

export function describeFinding(finding: Finding): Diagnostic {
  const { rule, severity, at, target, repair, container } = finding;
  const { path, inner = [] } = at.object.derived?.origin?.(at) ?? at;
  const snippet = repair ? repairSnippet(repair, fieldNamesOf(target)) : finding.snippet;
  const lines = [finding.fix, ...(snippet?.trimEnd().split('\n', 400) ?? [])];
  return {
    rule,
    severity,
    object: shownObject(at.object),
    ...(container && { container: printable(container) }),
    path: printable(shorten(formatPath([...path, ...inner]), 400)),
    message: printable(shorten(finding.message, 2000)),
    ...(finding.assumes.length > 0 && {
      assumes: finding.assumes.map((text) => printable(shorten(text, 400))),
    }),
    fix: lines.map((line) => printable(shorten(line, 2000))).join('\n'),
    repairable: repair !== undefined,
  };
}
