// What an entry costs beyond its text, so that many tiny texts are bounded too.
const ENTRY_WEIGHT = 256;

/** Remembers `compute` for recent texts, up to about `capacity` characters. The oldest entry goes first. */
export function cachedByText<T extends object>(capacity: number, compute: (text: string) => T): (text: string) => T {
  const entries = new Map<string, T>();
  let weight = 0;
  return (text) => {
    const known = entries.get(text);
    if (known) return known;
    // A copy, because a slice would keep the whole text that it was cut from alive.
    const own = structuredClone(text);
    const result = compute(own);
    entries.set(own, result);
    weight += own.length + ENTRY_WEIGHT;
    for (const oldest of entries.keys()) {
      if (weight <= capacity) break;
      entries.delete(oldest);
      weight -= oldest.length + ENTRY_WEIGHT;
    }
    return result;
  };
}
