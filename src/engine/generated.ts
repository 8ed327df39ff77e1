// Nobody wrote the lines of a generated sidecar, so a finding in one points to the definition that asks for it.

import { dig } from '../model/fields.ts';
import { valueOf } from '../model/lookup.ts';
import { type FieldRef, podSpecPath } from '../model/object.ts';
import { SIDECAR_PATH } from '../model/plugin/sidecar-field.ts';
import type { ObjectReader } from '../model/source.ts';
import { generatedIn } from '../mutation/record.ts';
import { parseId } from '../mutation/sidecars/requests.ts';

export const CHANGE_THE_DEFINITION = ' The sidecar is built from spec.x-sidecar, so make such changes there.';

/** The spec.x-sidecar from which a field of a workload was generated. Undefined for any other field. */
export function requestBehind({ object, path }: FieldRef, reader: ObjectReader): FieldRef | undefined {
  const generated = generatedIn(object);
  if (generated.length === 0) return undefined;
  const itemPath = path.slice(0, podSpecPath(object).length + 2);
  const name = dig(object.body, ...itemPath, 'name');
  const id = generated.find(({ list, item }) => list === itemPath.at(-2) && item.name === name)?.definition;
  if (id === undefined) return undefined;
  const { name: configMapName, key } = parseId(id);
  const configMap = valueOf(reader.get('ConfigMap', object.namespace, configMapName));
  return configMap && { object: configMap, path: ['data', key], inner: SIDECAR_PATH };
}
