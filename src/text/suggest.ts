/** Edits that turn one word into the other; swapping two neighbours counts as one. */
function distance(from: string, to: string): number {
  let before: number[] = [];
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let row = 1; row <= from.length; row++) {
    const current = [row];
    for (let column = 1; column <= to.length; column++) {
      const swapped = from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      current[column] = Math.min(
        (above[column] ?? 0) + 1,
        (current[column - 1] ?? 0) + 1,
        (above[column - 1] ?? 0) + (from[row - 1] === to[column - 1] ? 0 : 1),
        swapped ? (before[column - 2] ?? Infinity) + 1 : Infinity,
      );
    }
    [before, above] = [above, current];
  }
  return above[to.length] ?? 0;
}

function simplified(word: string): string {
  return word.toLowerCase().replace(/[_-]/g, '');
}

/** The candidate that `word` is probably a misspelling of. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > 64) return undefined;
  const plain = simplified(word);
  let best: string | undefined;
  let fewest = plain.length > 5 ? 3 : 2;
  let tried = 0;
  for (const candidate of candidates) {
    if (++tried > 200) break;
    const other = simplified(candidate);
    if (candidate === word || Math.abs(other.length - plain.length) >= fewest) continue;
    const edits = distance(plain, other);
    if (edits < fewest) [best, fewest] = [candidate, edits];
  }
  return best;
}

export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = closest(word, candidates);
  return match === undefined ? '' : ` Did you mean ${match}?`;
}
