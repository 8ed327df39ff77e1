import { isDeepStrictEqual } from 'node:util';
import { dig, type Fields, listOf } from '../model/fields.ts';
import { setKey } from '../yaml/node.ts';
import { LISTS } from './addition.ts';

function mergedList(key: string, recorded: unknown, stored: unknown, wanted: unknown): unknown[] | undefined {
  const twinIn = (list: unknown, item: unknown): unknown =>
    listOf(list).find((each) => dig(each, key) === dig(item, key));
  const items = [
    ...listOf(wanted).map((item) => (isDeepStrictEqual(twinIn(recorded, item), item) && twinIn(stored, item)) || item),
    ...listOf(stored).filter((item) => !twinIn(recorded, item) && !twinIn(wanted, item)),
  ];
  return items.length > 0 ? items : undefined;
}

/**
 * Makes in a stored container the changes from `recorded` to `wanted`, and no others. So it keeps the API server's
 * defaults, and what `kubectl set` or another webhook changed.
 */
export function mergedContainer(recorded: Fields, stored: Fields, wanted: Fields): Fields {
  const merged = { ...stored };
  for (const field of new Set([...Object.keys(recorded), ...Object.keys(wanted)])) {
    const [before, now, after] = [recorded, stored, wanted].map((container) => dig(container, field));
    if (isDeepStrictEqual(before, after)) continue;
    const value =
      field === 'env' || field === 'volumeMounts' ? mergedList(LISTS[field].key, before, now, after) : after;
    if (value === undefined) delete merged[field];
    else setKey(merged, field, value);
  }
  return merged;
}
