/** Retry-After is a number of seconds or a date. Undefined if it is neither. */
export function retryAfterMs(header = ''): number | undefined {
  const pauseMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(pauseMs) ? undefined : Math.max(pauseMs, 0);
}
