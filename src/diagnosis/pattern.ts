import { RE2JS } from 're2js';

/** Where a pattern matched an error text. */
export interface Match {
  /** The length of the fixed words in it. A longer quote says more. */
  weight: number;
  name: string | undefined;
  written: string | undefined;
}

const compiled = new Map<string, RE2JS>();

/** RE2 takes linear time, whatever the pattern. */
export function compile(source: string): RE2JS {
  const pattern = compiled.get(source) ?? RE2JS.compile(source, RE2JS.CASE_INSENSITIVE);
  compiled.set(source, pattern);
  return pattern;
}

export function matchOf(source: string, text: string): Match | undefined {
  const pattern = compile(source);
  // This is much faster than a search that keeps groups.
  if (!pattern.test(text)) return undefined;
  const matcher = pattern.matcher(text);
  if (!matcher.find()) return undefined;
  const lengthOf = (group: number): number => matcher.group(group)?.length ?? 0;
  const named = (name: string): string | undefined =>
    source.includes(`(?<${name}>`) ? (matcher.group(name) ?? undefined) : undefined;
  const variable = Array.from({ length: matcher.groupCount() }, (_, index) => lengthOf(index + 1));
  return {
    weight: variable.reduce((rest, length) => rest - length, lengthOf(0)),
    name: named('name'),
    written: named('written'),
  };
}

/** The pattern for one quote of a rule's symptom. A lone `x` stands for a name, `…` for any text, and a number for any. */
export function patternOfQuote(quote: string): string {
  return quote
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(/(?<=\\\[|sh: |line )\d+/g, '\\d+')
    .replace(/\bx\b/g, '(\\S+)')
    .replaceAll('…', '(.+?)');
}
