const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Milliseconds in a Go-style duration such as `10s` or `1h30m`, with `d` for days as well. */
export function parseDuration(text: string): number | undefined {
  if (text === '' || text.length > 32) return undefined;
  let total = 0;
  const rest = text.replace(/(\d+(?:\.\d+)?)(ms|[smhd])/gy, (_term, amount: string, unit: string) => {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
    return '';
  });
  return rest === '' ? total : undefined;
}
