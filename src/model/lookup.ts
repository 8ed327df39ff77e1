/** `expected` marks what is unknown by configuration, and not through a failure. */
export type Lookup<T> =
  { state: 'present'; value: T } | { state: 'absent' } | { state: 'unknown'; reason?: string; expected?: boolean };

export const ABSENT: Lookup<never> = { state: 'absent' };
export const UNSEEN: Lookup<never> = { state: 'unknown' };

export function present<T>(value: T): Lookup<T> {
  return { state: 'present', value };
}

export function valueOf<T>(lookup: Lookup<T>): T | undefined {
  return lookup.state === 'present' ? lookup.value : undefined;
}

/** A constructor that returns its argument, so that a subclass puts its private fields on that object. */
// oxlint-disable-next-line typescript/no-extraneous-class
class Adopting {
  constructor(owner: object) {
    return owner;
  }
}

/**
 * Computes a fact about each owner once. The fact is kept on the owner, where no copy takes it along.
 * A WeakMap would do the same, but its entries outlive the young generation, and with them the whole model of a review.
 */
export function memoized<Owner extends object, T>(compute: (owner: Owner) => T): (owner: Owner) => T {
  class Memo extends Adopting {
    readonly #fact: T;

    constructor(owner: Owner, fact: T) {
      super(owner);
      this.#fact = fact;
    }

    static of(this: void, owner: Owner): T {
      return #fact in owner ? owner.#fact : new Memo(owner, compute(owner)).#fact;
    }
  }
  return Memo.of;
}
