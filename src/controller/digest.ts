import { createHash } from 'node:crypto';

/** A short name for a value, which is the same in every replica. */
export function digestOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}
