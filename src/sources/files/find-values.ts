import { literal } from '../../model/argocd/application.ts';
import { LEGACY_PLUGINS_KEY } from '../../model/argocd/installation.ts';
import { dig, type Fields, isMap, listOf, mapOf, textOf } from '../../model/fields.ts';
import { SIDECAR_FIELD } from '../../model/plugin/shape.ts';
import type { Evidence } from '../../text/evidence.ts';
import { isKnown } from '../../text/unknown.ts';
import { childOf, type Path, type YamlNode } from '../../yaml/node.ts';
import { type Document, embeddedDocuments, type Omission } from './document.ts';

/** Values of the argo-cd Helm chart, found at any depth of a document. */
export interface FoundValues {
  document: Document;
  values: Fields;
  /** The keys above the values, when argo-cd is a subchart. */
  prefix: Path;
  /** The release's name and namespace. Empty unless the document gives them. */
  release: string;
  namespace: string;
  /** The chart's version or a range of them, if the document gives one. */
  chartVersion?: string;
  /** The assumption that the merged values files are really used in one helm command. */
  basis?: Evidence;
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
/** A plain values file has no kind. */
const KINDS_WITH_VALUES = new Set([
  undefined,
  'Application',
  'ApplicationSet',
  'HelmRelease',
  'HelmChart',
  'ConfigMap',
]);
/** The keys under which values are given. In a ConfigMap, `values.yaml` is the one that Flux reads. */
export const VALUES_KEY = /^values(?:Object|Inline|Content|\.ya?ml)?$/;
const MAX_DEPTH = 9;

/** Bitnami's chart is also named argo-cd, but it has different keys and renders different pods. */
function isOtherChart({ repoServer }: Fields): boolean {
  const has = (key: string): boolean => dig(repoServer, key) !== undefined;
  return (
    ['sidecars', 'extraVolumes', 'extraEnvVars'].some(has) && !['extraContainers', 'volumes', 'volumeMounts'].some(has)
  );
}

function isChartValues(value: Fields): boolean {
  if (isOtherChart(value)) return false;
  // Many charts have extraObjects, but a definition that asks for a sidecar needs nothing else of Argo CD's.
  const texts = listOf(value.extraObjects).flatMap((object) => Object.values(mapOf(dig(object, 'data'))));
  if (texts.some((text) => textOf(text).includes(`${SIDECAR_FIELD}:`))) return true;
  const settings = { ...mapOf(dig(value.configs, 'cm')), ...mapOf(dig(value.server, 'config')) };
  const concernsPlugins = [LEGACY_PLUGINS_KEY, 'kustomize.buildOptions', 'helm.valuesFileSchemes'].some(
    (key) => key in settings,
  );
  return (
    concernsPlugins ||
    isMap(dig(value.configs, 'cmp')) ||
    REPO_SERVER_KEYS.some((key) => dig(value.repoServer, key) !== undefined)
  );
}

/** The version beside the chart's name: in a source of an Application, a HelmRelease, a HelmChart or a helmfile. */
function chartVersionIn(value: unknown): string {
  const holder = mapOf(dig(value, 'chart', 'spec') ?? value);
  return /(?:^|\/)argo-cd$/.test(textOf(holder.chart)) ? knownText(holder.targetRevision ?? holder.version) : '';
}

/** The chart reads `repoServer` only at the top of its values, and Helm ignores it elsewhere without a word. */
function misplacedRepoServers(document: Document, values: YamlNode): Omission[] {
  return ['configs', 'global', 'server', 'controller'].flatMap((key) => {
    const node = childOf(childOf(values, key), 'repoServer');
    const reason = `the chart ignores repoServer under ${key}; move it to the same level as ${key}`;
    return REPO_SERVER_KEYS.some((each) => dig(node?.value, each) !== undefined) ? [{ document, node, reason }] : [];
  });
}

function* search(
  document: Document,
  node: YamlNode,
  outer: Omit<FoundValues, 'document' | 'values'>,
  depth: number,
): Generator<FoundValues | Omission> {
  if (node.kind === 'map' && isChartValues(node.value)) {
    yield { ...outer, document, values: node.value };
    yield* misplacedRepoServers(document, node);
    return;
  }
  if (depth > MAX_DEPTH || node.kind === 'scalar') return;
  const release = knownText(dig(node.value, 'releaseName')) || outer.release;
  const chartVersion = chartVersionIn(node.value) || outer.chartVersion || '';
  const children =
    node.kind === 'list' ? node.items.entries() : [...node.entries].map(([key, entry]) => [key, entry.node] as const);
  for (const [key, child] of children) {
    const holdsValues = VALUES_KEY.test(String(key));
    const context = { ...outer, release, chartVersion, prefix: holdsValues ? [] : [...outer.prefix, key] };
    const inner =
      holdsValues && /\b(?:repoServer|cmp|configManagementPlugins)\b/.test(textOf(child.value))
        ? embeddedDocuments(document, child)
        : [];
    if (!inner) yield { document, node: child, reason: 'these Helm values are a template, or not valid YAML' };
    for (const each of inner ?? []) yield* search(each, each.root, context, depth + 1);
    yield* search(document, child, context, depth + 1);
  }
}

function knownText(value: unknown): string {
  const text = literal(value);
  return isKnown(text) ? text : '';
}

export function findChartValues(document: Document): { values: FoundValues[]; omissions: Omission[] } {
  const { kind, spec, metadata } = mapOf(document.root.value);
  if (!KINDS_WITH_VALUES.has(kind as string | undefined) || !isMap(document.root.value))
    return { values: [], omissions: [] };
  const application = kind === 'ApplicationSet' ? mapOf(dig(spec, 'template')) : { metadata, spec };
  const name = knownText(dig(application.metadata, 'name'));
  const target = knownText(dig(application.spec, 'destination', 'namespace') ?? dig(spec, 'targetNamespace'));
  const isFlux = kind === 'HelmRelease';
  const release = isFlux && target ? `${target}-${name}` : name;
  const namespace = target || (isFlux ? knownText(dig(metadata, 'namespace')) : '');
  const found = [...search(document, document.root, { prefix: [], release, namespace }, 0)];
  return { values: found.filter((each) => 'values' in each), omissions: found.filter((each) => 'reason' in each) };
}
