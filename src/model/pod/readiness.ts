import { dig, listOf } from '../fields.ts';
import type { KubeObject } from '../object.ts';

export function isReady({ body }: KubeObject): boolean {
  const conditions = listOf(dig(body, 'status', 'conditions'));
  return conditions.some((condition) => dig(condition, 'type') === 'Ready' && dig(condition, 'status') === 'True');
}
