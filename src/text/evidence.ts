/** Something that is taken to be true, and is not known. */
interface Assumption {
  /** Completes "This assumes that …". */
  text: string;
  /** A repair that rests on it does no harm if it turns out to be false. */
  allowsRepair: boolean;
}

/** What a fact rests on. A fact with no assumption is proved. There is no way to take an assumption out again. */
export class Evidence {
  static readonly PROVED = new Evidence([]);

  private constructor(private readonly assumptions: readonly Assumption[]) {}

  static assumed(text: string, { allowsRepair = false } = {}): Evidence {
    return new Evidence([{ text, allowsRepair }]);
  }

  /** For a fact that follows from several others: it is as weak as all of them together. */
  static all(...parts: readonly Evidence[]): Evidence {
    const assumed = parts.filter((part) => !part.proved);
    if (assumed.length <= 1) return assumed[0] ?? Evidence.PROVED;
    const byText = new Map(assumed.flatMap((part) => part.assumptions).map((each) => [each.text, each]));
    return new Evidence([...byText.values()]);
  }

  get proved(): boolean {
    return this.assumptions.length === 0;
  }

  get assumes(): string[] {
    return this.assumptions.map(({ text }) => text);
  }

  get allowsRepair(): boolean {
    return this.assumptions.every(({ allowsRepair }) => allowsRepair);
  }

  and(...others: readonly Evidence[]): Evidence {
    return Evidence.all(this, ...others);
  }
}

export const { PROVED } = Evidence;

export const REACHED = Evidence.assumed('the script reaches this command');

/** Proved when `known` holds, and otherwise resting on the assumption. */
export function assumedUnless(known: boolean, assumption: string): Evidence {
  return known ? PROVED : Evidence.assumed(assumption);
}
