// The two writes of a change: the first changes the template, and the second removes the traces of the first.

import type { Refreshed } from '../../admission/refresh.ts';
import { dig, listOf } from '../../model/fields.ts';
import type { KubeObject } from '../../model/object.ts';
import { FIELD_MANAGER } from '../../mutation/owners.ts';
import { RECORD_ANNOTATION } from '../../mutation/record.ts';

const RECORD_PATH = `/metadata/annotations/${RECORD_ANNOTATION.replace('/', '~1')}`;
const EMPTY_RECORD = '{"version":1,"added":[]}';

export function recordOf({ body }: KubeObject): unknown {
  return dig(body, 'metadata', 'annotations', RECORD_ANNOTATION);
}

/**
 * A write that drops the last sidecar and the record with it looks like `kubectl replace`, and the webhook would put
 * both back. So it sends an empty record, which the webhook or the second write removes.
 */
export function changingPatch({ object, patch }: Refreshed): readonly object[] {
  return recordOf(object) === undefined ? [...patch, { op: 'add', path: RECORD_PATH, value: EMPTY_RECORD }] : patch;
}

/** With cmp-guard in managedFields, a server-side apply that declares one of its fields would be a conflict. */
export function tidyingPatch(stored: KubeObject): object[] {
  const patch: object[] = recordOf(stored) === EMPTY_RECORD ? [{ op: 'remove', path: RECORD_PATH }] : [];
  const entries = listOf(dig(stored.body, 'metadata', 'managedFields'));
  const others = entries.filter((entry) => dig(entry, 'manager') !== FIELD_MANAGER);
  // The API server ignores an empty list, and takes a list of one empty entry for it.
  if (others.length < entries.length)
    patch.push({ op: 'replace', path: '/metadata/managedFields', value: others.length > 0 ? others : [{}] });
  return patch;
}
