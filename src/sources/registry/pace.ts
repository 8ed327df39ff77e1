import { setImmediate } from 'node:timers/promises';

/** A review takes several turns of the event loop, and waits for one slice in each. */
const SLICE_MS = 0.5;

/** Cuts long work into slices: `if (pace.due) await pace.rest()`. */
export class Pace {
  readonly #signal: AbortSignal;
  #resumed = performance.now();

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  get due(): boolean {
    return performance.now() - this.#resumed > SLICE_MS;
  }

  /** Lets other work run, and throws if this work was given up meanwhile. */
  async rest(): Promise<void> {
    await setImmediate();
    this.#signal.throwIfAborted();
    this.#resumed = performance.now();
  }
}
