import { StatusError } from './api.ts';

/** A Retry-After beyond this is taken for a mistake. */
const LONGEST_ASKED_PAUSE_MS = 10 * 60_000;

/** Pauses that double with each failure in a row. */
export class Backoff {
  private failures = 0;

  constructor(
    private readonly firstMs: number,
    private readonly longestMs: number,
  ) {}

  /** It is at least what the server asked for, and has some jitter, so that retries do not come in step. */
  next(error?: unknown): number {
    const ownMs = Math.min(this.firstMs * 2 ** this.failures++, this.longestMs) * (1 + Math.random() / 5);
    return Math.max(ownMs, error instanceof StatusError ? Math.min(error.pauseMs, LONGEST_ASKED_PAUSE_MS) : 0);
  }

  reset(): void {
    this.failures = 0;
  }
}
