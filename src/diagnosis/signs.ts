// Finds the rules that an error text points to.

import type { ErrorPatterns, RuleDescription } from '../rules/rule.ts';
import type { Failure } from './failure.ts';
import { type Match, matchOf, patternOfQuote } from './pattern.ts';

/** How strongly a text points to a cause, the strongest first. The last two count only with a finding. */
export const STRENGTHS = ['usual', 'possible', 'quoted', 'indirect', 'vague'] as const;

export type Strength = (typeof STRENGTHS)[number];

export interface Sign extends Match {
  strength: Strength;
}

/** What the system or a flag parser says about many different faults. */
const VAGUE =
  /^(?:exit status \d+|(?:Init:)?CrashLoopBackOff|ContainerCreating|\w+Container\w*Error|(?:bind: )?no such file or directory|permission denied|read-only file system|(?:is|not) a directory|(?:Error: )?unknown (?:flag|command)|40\d [\w ]+|Syntax error: "\(" unexpected|Duplicate value|invalid release name|is not a valid regular expression)$/i;

export interface Pattern {
  strength: Strength;
  source: string;
  name?: string;
}

export function declaredPatterns(errors: ErrorPatterns): Pattern[] {
  return (['usual', 'possible', 'indirect'] as const).flatMap((strength) =>
    (errors[strength] ?? []).map((each) =>
      each instanceof RegExp
        ? { strength, source: each.source }
        : { strength, source: each.pattern.source, name: each.name },
    ),
  );
}

export function patternsOf({ symptom, errors = {} }: RuleDescription): Pattern[] {
  const quotes = symptom
    .split('; ')
    .map((quote): Pattern => ({ strength: VAGUE.test(quote) ? 'vague' : 'quoted', source: patternOfQuote(quote) }));
  return [...declaredPatterns(errors), ...quotes];
}

export function byStrength(a: Sign, b: Sign): number {
  return STRENGTHS.indexOf(a.strength) - STRENGTHS.indexOf(b.strength) || b.weight - a.weight;
}

export function signsIn(text: string, patterns: readonly Pattern[]): Sign[] {
  return patterns
    .flatMap(({ strength, source, name }) => {
      const match = matchOf(source, text);
      return match ? [{ ...match, strength, name: name ?? match.name }] : [];
    })
    .sort(byStrength);
}

/** The strongest first. A rule's own patterns know more than its quotes, so they replace those where both match. */
export function signsOf(rule: RuleDescription, { text }: Failure): Sign[] {
  const signs = signsIn(text, patternsOf(rule));
  const declared = signs.filter(({ strength }) => strength !== 'quoted' && strength !== 'vague');
  const quoted = signs.filter(({ strength }) => strength === 'quoted');
  if (declared.length === 0) return signs;
  // An indirect pattern overrides only a quote of the same words.
  const isReplaced = (quote: Sign): boolean =>
    declared.some(({ strength, weight }) => strength !== 'indirect' || weight * 2 > quote.weight);
  return [...declared, ...quoted.filter((quote) => !isReplaced(quote))].sort(byStrength);
}
