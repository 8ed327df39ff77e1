import { AUDITED_KINDS } from '../audit/installation.ts';
import type { Fields } from '../model/fields.ts';
import { type Kind, type KubeObject, objectOf } from '../model/object.ts';
import type { Api } from '../sources/cluster/api.ts';
import { Informer, type InformerOptions } from '../sources/cluster/informer.ts';
import { abridge } from './abridge.ts';

export interface Scope {
  /** Argo CD's namespaces. Undefined for all. */
  namespaces?: readonly string[] | undefined;
  applicationNamespaces?: readonly string[] | undefined;
}

/** One kind in one namespace, or in all if that is empty. */
export interface Collection {
  kind: Kind;
  namespace: string;
}

export interface CacheEvents extends Pick<InformerOptions, 'changed' | 'failed'> {
  synced: (kind: Kind) => void;
}

export function parseKept(kind: Kind, text: string): KubeObject {
  return objectOf(kind, JSON.parse(text) as Fields, '');
}

function collectionsIn({ namespaces = [''], applicationNamespaces = [] }: Scope): Collection[] {
  return AUDITED_KINDS.flatMap((kind) => {
    const tenants = kind.startsWith('Application') && !namespaces.includes('') ? applicationNamespaces : [];
    return [...new Set([...namespaces, ...tenants])].map((namespace) => ({ kind, namespace }));
  });
}

/** The objects that concern Argo CD, abridged. It drops all others, so it never proves that an object is absent. */
export class Cache {
  readonly collections: readonly Collection[];
  private readonly informers: readonly Informer[];

  constructor(api: Api, scope: Scope, { changed, failed, synced }: CacheEvents) {
    this.collections = collectionsIn(scope);
    this.informers = this.collections.map(
      (collection) =>
        new Informer(api, { ...collection, abridge, changed, failed, synced: () => synced(collection.kind) }),
    );
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.informers.map((informer) => informer.run(signal)));
  }

  isSynced(kinds: readonly Kind[]): boolean {
    return kinds.every((kind) => this.informersOf(kind).every(({ isSynced }) => isSynced));
  }

  /** Whether the API server has the kind's CRD. */
  isServed(kind: Kind): boolean {
    return this.informersOf(kind).every(({ isServed }) => isServed);
  }

  /** The JSON of a collection's objects, or undefined if it is not watched. */
  texts({ kind, namespace }: Collection): string[] | undefined {
    const informer = this.informerFor(kind, namespace);
    const prefix = namespace && `${namespace}/`;
    return informer && [...informer.texts].filter(([key]) => key.startsWith(prefix)).map(([, text]) => text);
  }

  get(kind: Kind, namespace: string, name: string): KubeObject | undefined {
    const text = this.informerFor(kind, namespace)?.texts.get(`${namespace}/${name}`);
    return text === undefined ? undefined : parseKept(kind, text);
  }

  /** As `namespace/name`. */
  keys(kind: Kind): string[] {
    return this.informersOf(kind).flatMap(({ texts }) => [...texts.keys()]);
  }

  /** It parses each, so it is for the kinds of which there are few. */
  objects(kinds: readonly Kind[]): KubeObject[] {
    return kinds.flatMap((kind) =>
      this.informersOf(kind).flatMap(({ texts }) => [...texts.values()].map((text) => parseKept(kind, text))),
    );
  }

  /** Whether an object of these kinds has this name anywhere in it, as a workload has that of a ConfigMap that it uses. */
  mentions(kinds: readonly Kind[], { namespace, name }: KubeObject): boolean {
    return kinds.some((kind) => this.texts({ kind, namespace })?.some((text) => text.includes(JSON.stringify(name))));
  }

  private informersOf(kind: Kind): Informer[] {
    return this.informers.filter(({ options }) => options.kind === kind);
  }

  private informerFor(kind: Kind, namespace: string): Informer | undefined {
    return this.informersOf(kind).find(({ options }) => options.namespace === '' || options.namespace === namespace);
  }
}
