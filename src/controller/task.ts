import { Backoff } from '../sources/cluster/backoff.ts';

export interface Schedule {
  /** After a trigger, it waits until there has been none for this long. */
  quietMs: number;
  /** The longest that further triggers can put it off. */
  patienceMs: number;
  /** With no trigger, it runs this long after the last run. */
  periodMs: number;
}

/** Resolves to the time after which it wants to run again, if that is before its period. */
export type Work = () => Promise<number | undefined>;

/** A timer overflows at 2^31 ms, and then fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs idempotent work after a burst of triggers, and now and then without one. Two runs never overlap. */
export class Task {
  private timer: NodeJS.Timeout | undefined;
  private firstTriggerAt: number | undefined;
  private lastTriggerAt = 0;
  private nextRunAt = Infinity;
  private isRunning = false;
  private waiting: (() => void)[] = [];
  private readonly backoff = new Backoff(1000, 60_000);

  constructor(
    private readonly work: Work,
    private readonly schedule: Schedule,
    private readonly failed: (error: unknown) => void,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => {
      clearTimeout(this.timer);
      this.wake();
    });
  }

  trigger(): void {
    this.lastTriggerAt = performance.now();
    this.firstTriggerAt ??= this.lastTriggerAt;
    this.arm();
  }

  /** Resolves once the run that is under way or has been triggered is over, whatever came of it. */
  async caughtUp(): Promise<void> {
    if (this.isRunning) await this.endOfRun();
    if (this.firstTriggerAt !== undefined) await this.endOfRun();
  }

  private endOfRun(): Promise<void> {
    return this.signal.aborted ? Promise.resolve() : new Promise((resolve) => this.waiting.push(resolve));
  }

  private wake(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }

  private arm(): void {
    clearTimeout(this.timer);
    if (this.isRunning || this.signal.aborted) return;
    const { quietMs, patienceMs } = this.schedule;
    // A retry waits for a burst too, or it would act on half of it.
    const dueAt =
      this.firstTriggerAt === undefined
        ? this.nextRunAt
        : Math.min(this.lastTriggerAt + quietMs, this.firstTriggerAt + patienceMs);
    this.timer = setTimeout(() => void this.run(), Math.min(Math.max(dueAt - performance.now(), 0), LONGEST_TIMER_MS));
  }

  private async run(): Promise<void> {
    this.firstTriggerAt = undefined;
    this.isRunning = true;
    let pauseMs = this.schedule.periodMs;
    try {
      pauseMs = Math.min((await this.work()) ?? Infinity, pauseMs);
      this.backoff.reset();
    } catch (error) {
      if (!this.signal.aborted) this.failed(error);
      pauseMs = this.backoff.next(error);
    }
    this.nextRunAt = performance.now() + pauseMs;
    this.isRunning = false;
    this.wake();
    this.arm();
  }
}
