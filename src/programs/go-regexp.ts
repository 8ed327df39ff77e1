// Go's regular expressions are RE2. Only what it surely refuses is told here; anything else may be valid.

/** Why Go cannot compile a pattern. */
export function regexpFault(pattern: string): string | undefined {
  if (pattern.length > 1000 || /\\Q|\[:/.test(pattern)) return undefined;
  // Escapes and classes stand for one character each.
  const bare = pattern.replace(/\\[^]/g, 'x').replace(/\[\^?\]?[^\]]*\]/g, 'x');
  if (/\(\?<?[!=]/.test(bare)) return 'Go has no lookahead or lookbehind';
  if (/^[*+?]|[(|][*+]|[*+][*+]/.test(bare)) return 'a * or + has nothing to repeat, as in a glob';
  if (bare.includes('[') || bare.split('(').length !== bare.split(')').length) return 'a bracket is unmatched';
  return undefined;
}
