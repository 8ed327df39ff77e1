import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `attempt` until it neither throws nor gives false, and returns its value. Throws its last error on timeout. */
export async function eventually<T>(
  attempt: () => T | Promise<T>,
  { timeoutMs = 60_000, intervalMs = 200 }: { timeoutMs?: number; intervalMs?: number } = {},
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      const value = await attempt();
      if (value !== false) return value;
      throw new Error(`still false after ${timeoutMs} ms: ${attempt.toString()}`);
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(intervalMs);
  }
}
