import { type Kind, KINDS, type KubeObject } from '../../model/object.ts';

const VERSIONS: Partial<Record<Kind, string>> = {
  HorizontalPodAutoscaler: 'v2',
  Application: 'v1alpha1',
  ApplicationSet: 'v1alpha1',
  ArgoCD: 'v1beta1',
};

export function apiVersionOf(kind: Kind): string {
  return KINDS[kind] ? `${KINDS[kind]}/${VERSIONS[kind] ?? 'v1'}` : 'v1';
}

/** An empty namespace means all of them. */
export function collectionPath(kind: Kind, namespace: string): string {
  const root = `/${KINDS[kind] ? 'apis' : 'api'}/${apiVersionOf(kind)}`;
  return `${root}${namespace && `/namespaces/${namespace}`}/${kind.toLowerCase()}s`;
}

export function objectPath({ kind, namespace, name }: Pick<KubeObject, 'kind' | 'namespace' | 'name'>): string {
  return `${collectionPath(kind, namespace)}/${encodeURIComponent(name)}`;
}
