import { dig, isMap, listOf, textOf } from '../model/fields.ts';
import type { KubeObject } from '../model/object.ts';
import { LIMITS } from '../text/limits.ts';
import type { Addition } from './addition.ts';

export const RECORD_ANNOTATION = 'cmp-guard/repairs';

const FORMAT = 1;

/** An addition, with the rule that asked for it. `requested` when an annotation did. */
export type Recorded = Addition & { rule: string; requested?: boolean };

function parsed(text: unknown): unknown {
  try {
    return typeof text === 'string' && text.length <= LIMITS.sourceText ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

export function jsonAnnotation(object: KubeObject, name: string): unknown {
  return parsed(dig(object.body, 'metadata', 'annotations', name));
}

function toRecorded(entry: unknown): Recorded[] {
  if (!isMap(entry)) return [];
  const { volume, container, mount } = entry;
  const reason = { rule: textOf(entry.rule), ...(entry.requested === true && { requested: true }) };
  if (isMap(volume) && typeof volume.name === 'string')
    return [{ ...reason, volume: { ...volume, name: volume.name } }];
  if (
    typeof container !== 'string' ||
    !isMap(mount) ||
    typeof mount.name !== 'string' ||
    typeof mount.mountPath !== 'string'
  )
    return [];
  return [{ ...reason, container, mount: { ...mount, name: mount.name, mountPath: mount.mountPath } }];
}

/** Undefined when there is none. Anyone who can write the workload can write this, so it is only a claim. */
export function readRecord(object: KubeObject): Recorded[] | undefined {
  const record = jsonAnnotation(object, RECORD_ANNOTATION);
  if (dig(record, 'version') !== FORMAT) return undefined;
  return listOf(dig(record, 'added')).slice(0, LIMITS.listItems).flatMap(toRecorded);
}

/** Whether a later release wrote the record, which must then be left as it is. */
export function hasNewerRecord(object: KubeObject): boolean {
  const version = dig(jsonAnnotation(object, RECORD_ANNOTATION), 'version');
  return typeof version === 'number' && version > FORMAT;
}

/** No timestamps and a fixed order: a controller that replays its write must get the same object back. */
export function formatRecord(added: readonly Recorded[]): string | undefined {
  return added.length > 0 ? JSON.stringify({ version: FORMAT, added: added.flatMap(toRecorded) }) : undefined;
}
