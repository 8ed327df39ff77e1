import { untilAborted } from './cancel.ts';

/** Runs at most `size` jobs at once, in the order in which they came. */
export class Turns {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(size: number) {
    this.#free = size;
  }

  async run<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    let start = (): void => {};
    const turn = new Promise<void>((resolve) => (start = resolve));
    this.#waiting.add(start);
    this.#startNext();
    try {
      await untilAborted(turn, signal);
      return await work();
    } finally {
      if (!this.#waiting.delete(start)) this.#free++;
      this.#startNext();
    }
  }

  #startNext(): void {
    const [start] = this.#waiting;
    if (!start || this.#free === 0) return;
    this.#free--;
    this.#waiting.delete(start);
    start();
  }
}
