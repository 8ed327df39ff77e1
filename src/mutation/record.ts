// No client owns what a webhook adds, so none ever removes it. The record is how cmp-guard finds its additions again.

import { dig, isMap, listOf, textOf } from '../model/fields.ts';
import { memoized } from '../model/lookup.ts';
import type { KubeObject } from '../model/object.ts';
import { LIMITS } from '../text/limits.ts';
import { type Addition, isContainer, LISTS } from './addition.ts';

export const RECORD_ANNOTATION = 'cmp-guard/repairs';

// Version 2 adds sidecars and checksums. A record without them stays at version 1, which every release reads.
const FORMAT = 2;

/** An addition, with the rule that asked for it. */
export type Recorded = Addition & {
  rule: string;
  /** An annotation or a definition asked for it. */
  requested: boolean;
  /** `ConfigMap/key` of the definition whose sidecar it is a part of. */
  definition?: string;
};

/** A part of a generated sidecar, or a checksum. Unlike a repair, it follows its ConfigMap. */
export function isGenerated({ definition, list }: Recorded): boolean {
  return definition !== undefined || list === 'env';
}

export function jsonAnnotation(object: KubeObject, name: string): unknown {
  const text = dig(object.body, 'metadata', 'annotations', name);
  try {
    return typeof text === 'string' && text.length <= LIMITS.sourceText ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function fromEntry(entry: unknown): Recorded[] {
  const definition = textOf(dig(entry, 'definition'));
  const reason = {
    rule: textOf(dig(entry, 'rule')),
    requested: dig(entry, 'requested') === true,
    ...(definition && { definition }),
  };
  return Object.entries(LISTS).flatMap(([list, { key, inContainer, recordedAs }]) => {
    const item = dig(entry, recordedAs);
    const container = inContainer ? textOf(dig(entry, 'container')) : undefined;
    const isWhole = isMap(item) && textOf(item.name) && textOf(item[key]) && container !== '';
    const addition = { ...reason, list, container, item } as Recorded;
    return isWhole && (definition || !isContainer(addition)) ? [addition] : [];
  });
}

function toEntry({ rule, requested, definition, list, container, item }: Recorded): object {
  return { rule, ...(requested && { requested }), definition, container, [LISTS[list].recordedAs]: item };
}

/** Undefined when the record is missing or malformed. It is untrusted: whoever writes the workload can write it. */
export function readRecord(object: KubeObject): Recorded[] | undefined {
  const record = jsonAnnotation(object, RECORD_ANNOTATION);
  const version = dig(record, 'version');
  if (version !== 1 && version !== FORMAT) return undefined;
  return listOf(dig(record, 'added')).slice(0, LIMITS.listItems).flatMap(fromEntry);
}

/** The containers, init containers and volumes that a workload has from definitions, according to its record. */
export const generatedIn = memoized(
  (object: KubeObject): Recorded[] =>
    readRecord(object)?.filter(({ definition, container }) => definition && !container) ?? [],
);

export function isGeneratedContainer(workload: KubeObject, name: string): boolean {
  return generatedIn(workload).some((each) => isContainer(each) && each.item.name === name);
}

/** Whether a later release wrote the record, which must then be left as it is. */
export function hasNewerRecord(object: KubeObject): boolean {
  const version = dig(jsonAnnotation(object, RECORD_ANNOTATION), 'version');
  return typeof version === 'number' && version > FORMAT;
}

/** No timestamps and a fixed order: a controller that replays its write must get the same object back. */
export function formatRecord(added: readonly Recorded[]): string | undefined {
  const version = added.some(isGenerated) ? FORMAT : 1;
  return added.length > 0 ? JSON.stringify({ version, added: added.map(toEntry) }) : undefined;
}
