import { Evidence, PROVED, REACHED } from '../text/evidence.ts';

const NOT_RECOVERED = Evidence.assumed('the script fails if this command fails');

/** A command, a redirection or an expansion that can fail. Its fields are final only after the run has ended. */
export class Step {
  /** It runs whenever the run succeeds. */
  alwaysRuns: Evidence = REACHED;
  /** If it fails, so does the run. */
  failsRun: Evidence = REACHED;
  /** The run fails if this step succeeds. An example is the test before an `exit 1`. */
  mustFail = false;

  /** `isTested` means that the script checks the status, so a failure is expected. */
  constructor(readonly isTested: boolean) {}
}

/**
 * The steps that every path to one point of a run has taken. The histories of a run form its dominator tree, so the
 * join of two histories is their nearest common ancestor.
 */
export class History {
  static readonly EMPTY = new History(undefined, undefined, []);

  readonly length: number;

  private constructor(
    readonly previous: History | undefined,
    readonly event: { step: Step; what: 'started' | 'succeeded' | 'failed' } | undefined,
    /** Steps that are proved to fail. Every path to this point needs one of them to succeed. */
    private readonly failingSteps: readonly Step[],
  ) {
    this.length = previous ? previous.length + 1 : 0;
  }

  /** An impossible path is still analysed, so that one fault does not hide the next. */
  get isPossible(): boolean {
    return this.failingSteps.length === 0;
  }

  started(step: Step): History {
    return new History(this, { step, what: 'started' }, this.failingSteps);
  }

  failed(step: Step): History {
    return new History(this, { step, what: 'failed' }, this.failingSteps);
  }

  succeeded(step: Step, provedToFail: boolean): History {
    return new History(this, { step, what: 'succeeded' }, provedToFail && this.isPossible ? [step] : this.failingSteps);
  }

  join(other: History): History {
    const common = History.commonAncestor(this, other);
    if (!common.isPossible || this.isPossible || other.isPossible) return common;
    return new History(common, undefined, [...new Set([...this.failingSteps, ...other.failingSteps])]);
  }

  /** Fills in the fields of each step. Call it on the history of the run's successful end. */
  conclude(): void {
    for (const { event } of History.chain(this)) {
      if (!event) continue;
      const { step, what } = event;
      step.alwaysRuns = PROVED;
      step.mustFail ||= what === 'failed';
      if (what === 'succeeded') step.failsRun = PROVED;
      else if (!step.failsRun.proved) step.failsRun = NOT_RECOVERED;
    }
    const unexpected = this.failingSteps.filter(({ isTested }) => !isTested);
    for (const step of unexpected.length > 0 ? unexpected : this.failingSteps) step.failsRun = PROVED;
  }

  private static *chain(last: History): Generator<History> {
    for (let each: History | undefined = last; each; each = each.previous) yield each;
  }

  private static commonAncestor(first: History, second: History): History {
    let [a, b] = [first, second];
    while (a !== b) {
      if (a.length >= b.length) a = a.previous ?? b;
      else b = b.previous ?? a;
    }
    return a;
  }
}
