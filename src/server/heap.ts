import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

const YOUNG_GENERATION_BYTES = 16 * 2 ** 20;
const REVIEWS_BETWEEN_CHECKS = 32;

/**
 * Nothing of a review outlives it, yet under load V8 would let the heap grow to twice the process's size at rest.
 * These settings are all read at each collection, so they work however the process was started.
 * Returns a function to call for each review.
 */
export function keepHeapSmall(): () => void {
  setFlagsFromString('--heap-growing-percent=30');
  // Waking other threads costs more than the little that survives.
  setFlagsFromString('--no-parallel-scavenge');
  let reviews = 0;
  return () => {
    if (reviews++ % REVIEWS_BETWEEN_CHECKS !== 0) return;
    // The young generation's maximum can be set only at launch. It shrinks at rest, and must then be let grow again.
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')?.space_size ?? 0;
    setFlagsFromString(`--semi-space-growth-factor=${young < YOUNG_GENERATION_BYTES ? 2 : 1}`);
  };
}
