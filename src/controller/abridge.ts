import { concernsArgocd } from '../audit/relevance.ts';
import { dig, type Fields, mapOf } from '../model/fields.ts';
import { isApplication, type KubeObject } from '../model/object.ts';
import { apiVersionOf } from '../sources/cluster/paths.ts';

/** What the controller keeps of an object. It holds no resourceVersion, so a write that matters to nothing changes nothing. */
export function abridge(object: KubeObject): Fields | undefined {
  if (!concernsArgocd(object)) return undefined;
  const { kind, namespace, name, body } = object;
  const metadata = mapOf(body.metadata);
  // The items of a list do not name their kind.
  const type = { apiVersion: apiVersionOf(kind), kind };
  if (isApplication(object)) {
    const own = Object.entries(mapOf(metadata.annotations)).filter(([key]) => key.startsWith('cmp-guard/'));
    const annotations = own.length > 0 ? Object.fromEntries(own) : undefined;
    return { ...type, metadata: { name, namespace, uid: metadata.uid, annotations }, spec: dig(body, 'spec') };
  }
  const { apiVersion: _apiVersion, kind: _kind, ...rest } = body;
  const managedFields = kind === 'Pod' ? undefined : metadata.managedFields;
  return { ...type, ...rest, metadata: { ...metadata, managedFields, resourceVersion: undefined } };
}
