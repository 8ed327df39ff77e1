import { dig, mapOf } from '../../model/fields.ts';
import { type KubeObject, objectOf } from '../../model/object.ts';
import { FIELD_MANAGER } from '../../mutation/owners.ts';
import { type Api, StatusError } from '../../sources/cluster/api.ts';
import { objectPath } from '../../sources/cluster/paths.ts';

/** A write passes every admission webhook, each of which may take 30 s. */
const WRITE_TIMEOUT_MS = 60_000;

/** Undefined if it is gone, or is being deleted. */
export async function readWorkload(api: Api, known: KubeObject): Promise<KubeObject | undefined> {
  const response = await api.request('GET', objectPath(known), { patient: true });
  if (response.status === 404) return undefined;
  if (response.status !== 200) throw new StatusError(`read ${labelOf(known)}`, response);
  const stored = objectOf(known.kind, mapOf(response.body), known.namespace);
  return dig(stored.body, 'metadata', 'deletionTimestamp') ? undefined : stored;
}

/** Resolves to what was stored, or to undefined if the workload has changed since it was read. */
export async function patchWorkload(
  api: Api,
  stored: KubeObject,
  patch: readonly object[],
): Promise<KubeObject | undefined> {
  // A `test` that fails is a 422, like a refusal. A resourceVersion that is out of date is a 409.
  const path = '/metadata/resourceVersion';
  const precondition = { op: 'replace', path, value: dig(stored.body, 'metadata', 'resourceVersion') };
  const response = await api.request('PATCH', `${objectPath(stored)}?fieldManager=${FIELD_MANAGER}`, {
    body: [precondition, ...patch],
    contentType: 'application/json-patch+json',
    timeoutMs: WRITE_TIMEOUT_MS,
  });
  if (response.status === 200) return objectOf(stored.kind, mapOf(response.body), stored.namespace);
  if (response.status === 409 || response.status === 404) return undefined;
  throw new StatusError(`write ${labelOf(stored)}`, response);
}

export function labelOf({ kind, namespace, name }: KubeObject): string {
  return `${kind} ${namespace}/${name}`;
}
