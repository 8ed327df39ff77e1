import { sharedController, untilAborted } from './cancel.ts';

interface Job<T> {
  result: Promise<T>;
  controller: AbortController;
  waiting: number;
}

/** Callers that ask for the same key at once get one run. It is aborted only when all of them have given up. */
export class SharedWork<T> {
  readonly #jobs = new Map<string, Job<T>>();

  has(key: string): boolean {
    return this.#jobs.has(key);
  }

  async run(key: string, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const job = this.#jobs.get(key) ?? this.#start(key, work);
    job.waiting++;
    try {
      return await untilAborted(job.result, signal);
    } finally {
      if (--job.waiting === 0) {
        this.#forget(key, job);
        job.controller.abort();
      }
    }
  }

  #start(key: string, work: (signal: AbortSignal) => Promise<T>): Job<T> {
    const controller = sharedController();
    const job: Job<T> = {
      controller,
      waiting: 0,
      result: work(controller.signal).finally(() => this.#forget(key, job)),
    };
    this.#jobs.set(key, job);
    return job;
  }

  #forget(key: string, job: Job<T>): void {
    if (this.#jobs.get(key) === job) this.#jobs.delete(key);
  }
}
