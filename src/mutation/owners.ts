// Finds the clients that wrote an item, from managedFields and the last-applied annotation. What a webhook adds has no owner.

import { agreesWith, dig, isMap, listOf, mapOf, textOf } from '../model/fields.ts';
import { type KubeObject, podSpecPath } from '../model/object.ts';
import { type Addition, keyOf } from './addition.ts';
import { CONTAINER_LISTS, slotOf } from './editor.ts';
import { jsonAnnotation, RECORD_ANNOTATION } from './record.ts';

/**
 * How a client writes, which decides what its ownership means:
 * - `apply` merges a manifest in, and owns just what that declares.
 * - `merge` merges a manifest in, and owns only what that changed. This is Helm on the client side.
 * - `edit` owns what a person changed.
 * - `other` may be `kubectl rollout undo`, which owns all that it restores. Its manager's name varies with the binary's.
 */
export type Style = 'apply' | 'merge' | 'edit' | 'other';

export interface Owner {
  style: Style;
  /** The item's fields that it owns, without the key. */
  fields: string[];
  /** Its manifest is a dump of the stored object, as it has the record too. */
  isDump: boolean;
}

/** The manager of the controller's writes. Its style is `other`, so it owns nothing that the record lists. */
export const FIELD_MANAGER = 'cmp-guard';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

function styleOf(entry: unknown): Style {
  const manager = textOf(dig(entry, 'manager'));
  if (dig(entry, 'operation') === 'Apply') return 'apply';
  if (manager.includes('helm')) return 'merge';
  return /^kubectl-(?:create|replace|edit|patch|client-side-apply)$/.test(manager) ? 'edit' : 'other';
}

/** An item's key in managedFields (structured-merge-diff, fieldpath/serialize-pe.go). */
function managedKey({ field, value }: ReturnType<typeof keyOf>): string {
  // Go escapes these three in JSON.
  return `k:${JSON.stringify({ [field]: value }).replace(/[<>&]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`)}`;
}

function managedPaths(addition: Addition): string[][] {
  const { list, container } = addition;
  const item = [`f:${list}`, managedKey(keyOf(addition))];
  if (container === undefined) return [item];
  return CONTAINER_LISTS.map((each) => [`f:${each}`, managedKey({ field: 'name', value: container }), ...item]);
}

/** Finds the owners of the item in an addition's slot. */
export function ownersIn(object: KubeObject): (addition: Addition) => Owner[] {
  const spec = podSpecPath(object).map((step) => `f:${step}`);
  const entries = listOf(dig(object.body, 'metadata', 'managedFields'));
  const lastApplied = { kind: object.kind, body: mapOf(jsonAnnotation(object, LAST_APPLIED)) };
  const isDump = dig(lastApplied.body, 'metadata', 'annotations', RECORD_ANNOTATION) !== undefined;
  return (addition) => {
    const owner = (style: Style, fields: string[], fromDump: boolean = false): Owner => ({
      style,
      fields: fields.filter((field) => field !== '.' && field !== keyOf(addition).field),
      isDump: fromDump,
    });
    const managers = entries.flatMap((entry) =>
      managedPaths(addition)
        .map((path) => dig(entry, 'fieldsV1', ...spec, ...path))
        .filter(isMap)
        .map((owned) =>
          owner(
            styleOf(entry),
            Object.keys(owned).map((key) => key.replace(/^f:/, '')),
          ),
        ),
    );
    // A client-side apply comes to own only what it changes, but its annotation has the whole manifest.
    // Other writes leave that annotation behind, so it counts only while the item agrees with it.
    const applied = slotOf(lastApplied, addition)?.item;
    const isCurrent = applied && agreesWith(slotOf(object, addition)?.item, applied);
    return isCurrent ? [...managers, owner('apply', Object.keys(applied), isDump)] : managers;
  };
}
