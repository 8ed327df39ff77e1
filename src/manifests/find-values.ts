import { literal } from '../model/argocd/application.ts';
import { LEGACY_PLUGINS_KEY } from '../model/argocd/installation.ts';
import { dig, type Fields, isMap, mapOf, textOf } from '../model/fields.ts';
import { isKnown } from '../text/unknown.ts';
import type { Path, YamlNode } from '../yaml/node.ts';
import { type Document, embeddedDocuments } from './document.ts';

/** Values of the argo-cd Helm chart, wherever in a document they stand. */
export interface FoundValues {
  document: Document;
  values: Fields;
  /** The keys that lead to them, for a parent chart. */
  prefix: Path;
  /** Where the release goes, when the document says. */
  namespace: string;
}

const REPO_SERVER_KEYS = [
  'extraContainers',
  'initContainers',
  'volumes',
  'volumeMounts',
  'env',
  'envFrom',
  'rbac',
  'automountServiceAccountToken',
  'containerSecurityContext',
];
const CARRIERS = new Set([undefined, 'Application', 'ApplicationSet', 'HelmRelease', 'HelmChart', 'Kustomization']);
const DEEPEST = 9;

function isChartValues(value: Fields): boolean {
  const settings = mapOf(dig(value.configs, 'cm'));
  const concernsPlugins = [LEGACY_PLUGINS_KEY, 'kustomize.buildOptions', 'helm.valuesFileSchemes'].some(
    (key) => key in settings,
  );
  return (
    concernsPlugins ||
    isMap(dig(value.configs, 'cmp')) ||
    REPO_SERVER_KEYS.some((key) => dig(value.repoServer, key) !== undefined)
  );
}

function* search(
  document: Document,
  node: YamlNode,
  prefix: Path,
  namespace: string,
  depth: number,
): Generator<FoundValues> {
  if (node.kind === 'map' && isChartValues(node.value)) {
    yield { document, values: node.value, prefix, namespace: textOf(node.value.namespaceOverride) || namespace };
    return;
  }
  if (depth > DEEPEST || node.kind === 'scalar') return;
  const children =
    node.kind === 'list' ? node.items.entries() : [...node.entries].map(([key, entry]) => [key, entry.node] as const);
  for (const [key, child] of children) {
    const holdsValues = /^values(?:Object|Inline|Content)?$/.test(String(key));
    const inner = holdsValues && /repoServer|cmp/.test(textOf(child.value)) ? embeddedDocuments(document, child) : [];
    for (const each of inner) yield* search(each, each.root, [], namespace, depth + 1);
    yield* search(document, child, holdsValues ? [] : [...prefix, key], namespace, depth + 1);
  }
}

export function findChartValues(document: Document): FoundValues[] {
  const { kind, spec, metadata, namespace } = mapOf(document.root.value);
  if (!CARRIERS.has(kind as string | undefined) || !isMap(document.root.value)) return [];
  const own = kind === 'HelmRelease' ? dig(metadata, 'namespace') : kind === 'Kustomization' ? namespace : undefined;
  const target = literal(dig(spec, 'destination', 'namespace') ?? dig(spec, 'targetNamespace') ?? own);
  return [...search(document, document.root, [], isKnown(target) ? target : '', 0)];
}
