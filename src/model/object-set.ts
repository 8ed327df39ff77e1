import { ABSENT, type Lookup, present } from './lookup.ts';
import type { Kind, KubeObject } from './object.ts';
import { evaluateRbac } from './rbac.ts';
import type { Access, AccessQuestion, ObjectReader } from './source.ts';

export type Identity = Pick<KubeObject, 'kind' | 'namespace' | 'name'>;

export function identityOf({ kind, namespace, name }: Identity): string {
  return `${kind}/${namespace}/${name}`;
}

/** Objects held in memory. If two have the same kind, namespace and name, the later wins, as in `kubectl apply`. */
export class ObjectSet implements ObjectReader {
  private readonly byIdentity = new Map<string, KubeObject>();
  private readonly lists = new Map<string, KubeObject[]>();

  constructor(objects: Iterable<KubeObject>) {
    for (const object of objects) this.byIdentity.set(identityOf(object), object);
    for (const object of this.byIdentity.values()) {
      for (const key of new Set([`${object.kind}/`, `${object.kind}/${object.namespace}`])) {
        const list = this.lists.get(key) ?? [];
        this.lists.set(key, list);
        list.push(object);
      }
    }
  }

  get(kind: Kind, namespace: string, name: string): Lookup<KubeObject> {
    const object = this.byIdentity.get(identityOf({ kind, namespace, name }));
    return object ? present(object) : ABSENT;
  }

  list(kind: Kind, namespace: string): Lookup<readonly KubeObject[]> {
    return present(this.lists.get(`${kind}/${namespace}`) ?? []);
  }

  can(question: AccessQuestion): Lookup<Access> {
    return evaluateRbac(question, this);
  }
}
