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

/** Computes a fact about each owner once. */
export function memoized<Owner extends object, T>(compute: (owner: Owner) => T): (owner: Owner) => T {
  const known = new WeakMap<Owner, T>();
  return (owner) => {
    if (!known.has(owner)) known.set(owner, compute(owner));
    return known.get(owner) as T;
  };
}
