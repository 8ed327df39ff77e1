import { dig, listOf, mapOf } from '../model/fields.ts';
import { type KubeObject, objectOf } from '../model/object.ts';
import { type Api, describeStatus } from '../sources/cluster/api.ts';
import { collectionPath, objectPath } from '../sources/cluster/paths.ts';
import { objectIn } from '../sources/cluster/response.ts';
import { listed } from '../text/quote.ts';

const REQUEST = { patient: true, timeoutMs: 15_000 };

/** Asks for it by name, which needs only `get`, in each of the namespaces in turn. */
export async function getApplication(api: Api, name: string, namespaces: readonly string[]): Promise<KubeObject> {
  let refusal: string | undefined;
  for (const namespace of namespaces) {
    const reply = await api.request('GET', objectPath({ kind: 'Application', namespace, name }), REQUEST);
    if (reply.status === 200) return objectOf('Application', objectIn(reply), namespace);
    if (reply.status !== 404) refusal ??= `cannot read Application ${namespace}/${name}: ${describeStatus(reply)}`;
  }
  throw new Error(
    refusal ??
      `there is no Application ${name} in namespace ${listed(namespaces, 'or')}. Write NAMESPACE/${name}, or add -A.`,
  );
}

export async function searchApplication(api: Api, name: string): Promise<KubeObject> {
  const path = `${collectionPath('Application', '')}?fieldSelector=metadata.name%3D${name}`;
  const reply = await api.request('GET', path, REQUEST);
  if (reply.status !== 200) throw new Error(`cannot list the Applications of all namespaces: ${describeStatus(reply)}`);
  const found = listOf(dig(reply.body, 'items')).map((item) => objectOf('Application', mapOf(item), ''));
  const [only, another] = found;
  if (!only) throw new Error(`there is no Application ${name} in any namespace.`);
  if (another)
    throw new Error(
      `choose one of ${listed(
        found.map(({ namespace }) => `${namespace}/${name}`),
        'or',
      )}.`,
    );
  return only;
}
