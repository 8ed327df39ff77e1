import schema from '../../../schemas/plugin.schema.json' with { type: 'json' };
import type { Path } from '../../yaml/node.ts';
import { dig, type Fields, isMap, mapOf, textOf } from '../fields.ts';

export interface IgnoredField {
  path: Path;
  value: unknown;
  /** The fields that Argo CD knows at that level. */
  siblings: string[];
}

/** The field of `spec` that asks cmp-guard for a sidecar. Argo CD does not know it. */
export const SIDECAR_FIELD = 'x-sidecar';

function resolved(shape: unknown): Fields {
  const reference = textOf(dig(shape, '$ref'));
  return mapOf(reference ? dig(schema, ...reference.split('/').slice(1)) : shape);
}

/**
 * Rewrites keys to the schema's spelling, and collects unknown keys in `ignored`. Argo CD decodes plugin.yaml with Go's
 * encoding/json, which ignores case. Argo CD v3.5.1, util/config/reader.go.
 */
export function foldKeys(
  value: unknown,
  ignored: IgnoredField[],
  path: Path = [],
  shape: Fields = schema,
  earlier?: unknown,
): unknown {
  if (Array.isArray(value) && shape.items) {
    return value.map((item, index) => foldKeys(item, ignored, [...path, index], resolved(shape.items)));
  }
  if (!isMap(value) || !isMap(shape.properties)) return value ?? earlier ?? null;
  const siblings = Object.keys(shape.properties);
  const folded: Fields = { ...mapOf(earlier) };
  // Keys reach the decoder in byte order, so the lower-case spelling is applied last.
  for (const key of Object.keys(value).sort()) {
    if (key === SIDECAR_FIELD && siblings.includes(key)) continue;
    const field = siblings.find((name) => name.toLowerCase() === key.toLowerCase());
    if (field && field !== SIDECAR_FIELD)
      folded[field] = foldKeys(value[key], ignored, [...path, field], resolved(shape.properties[field]), folded[field]);
    else ignored.push({ path: [...path, key], value: value[key], siblings });
  }
  return folded;
}

function pathsUnder(shape: Fields, prefix: string): string[] {
  return Object.entries(mapOf(shape.properties)).flatMap(([name, child]) => [
    prefix + name,
    ...(name === SIDECAR_FIELD ? [] : pathsUnder(resolved(child), `${prefix}${name}.`)),
  ]);
}

/** Every field under `spec`, as a dotted path. */
export const SPEC_FIELDS: readonly string[] = pathsUnder(schema.properties.spec, 'spec.');

/** The schemas that apply along a path, from the document down. */
export function shapesAlong(path: Path): Fields[] {
  const shapes: Fields[] = [schema];
  for (const step of path) {
    const parent = mapOf(shapes.at(-1));
    shapes.push(resolved(parent.items ?? dig(parent.properties, step) ?? parent.additionalProperties));
  }
  return shapes;
}
