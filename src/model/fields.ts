// Objects are not validated, so all fields are read with these helpers. A value of the wrong type counts as missing.

export type Fields = Record<string, unknown>;

const NO_FIELDS: Fields = Object.freeze({});
const NO_ITEMS: readonly unknown[] = Object.freeze([]);

export function isMap(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function mapOf(value: unknown): Fields {
  return isMap(value) ? value : NO_FIELDS;
}

export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NO_ITEMS;
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === 'number' ? value : undefined;
}

export function textsOf(value: unknown): string[] {
  return listOf(value).map(textOf);
}

/** The value at a path. Only own properties are read, so a key such as `constructor` is safe. */
export function dig(value: unknown, ...path: readonly (string | number)[]): unknown {
  let current = value;
  for (const step of path) {
    if (typeof current !== 'object' || current === null || !Object.hasOwn(current, step)) return undefined;
    current = (current as Fields)[step];
  }
  return current;
}

/** Whether a stored value has every field of the declared one. The API server adds defaults, and drops empty values. */
export function agreesWith(stored: unknown, declared: unknown): boolean {
  if (typeof declared !== 'object' || declared === null) return stored === declared || (!stored && !declared);
  return stored !== undefined && Object.entries(declared).every(([key, value]) => agreesWith(dig(stored, key), value));
}
