// Finds placeholders that reached the cluster unfilled. It reports where they are, and never a value.

import { sourceTypesOf } from '../model/argocd/source-type.ts';
import { dig, listOf, mapOf, textOf } from '../model/fields.ts';
import { valueOf } from '../model/lookup.ts';
import { kindOf, type KubeObject } from '../model/object.ts';
import type { ObjectReader } from '../model/source.ts';
import { formatPath, type Path } from '../yaml/node.ts';
import type { Observation } from './diagnosis.ts';
import { readFailure } from './failure.ts';

interface Form {
  pattern: RegExp;
  shown: string;
  /** The program that fills it, if only one does. */
  program?: string;
}

// argocd-vault-plugin v1.18.1, pkg/kube/util.go. It fills <key> only in an object that has the path annotation.
const INLINE: Form = { pattern: /<path:[^#<>]{1,500}#/, shown: '<path:…>', program: 'argocd-vault-plugin' };
const GENERIC: Form = { pattern: /<[\w.-]{1,200}(?: ?\|[^<>]{1,200})?>/, shown: '<…>', program: 'argocd-vault-plugin' };
const VARIABLE: Form = { pattern: /\$\{?ARGOCD_(?:ENV|APP)_\w/, shown: '$ARGOCD_…' };

const READ_KINDS = new Set(['Secret', 'ConfigMap', 'Deployment', 'StatefulSet', 'DaemonSet', 'ServiceAccount']);
const MOST_RESOURCES = 50;
const DEEPEST = 30;

function pathOf(value: unknown, pattern: RegExp, path: Path): Path | undefined {
  if (typeof value === 'string') return pattern.test(value) ? path : undefined;
  if (typeof value !== 'object' || value === null || path.length > DEEPEST) return undefined;
  for (const [key, child] of Object.entries(value)) {
    const found = pathOf(child, pattern, [...path, Array.isArray(value) ? Number(key) : key]);
    if (found) return found;
  }
  return undefined;
}

function contentOf({ kind, body }: KubeObject): unknown {
  const { 'kubectl.kubernetes.io/last-applied-configuration': _, ...annotations } = mapOf(
    dig(body, 'metadata', 'annotations'),
  );
  const data = Object.entries(mapOf(body.data)).map(([key, value]): [string, unknown] => [
    key,
    kind === 'Secret' ? Buffer.from(textOf(value), 'base64').toString() : value,
  ]);
  return { data: Object.fromEntries(data), spec: body.spec, metadata: { annotations } };
}

function placeholderIn(object: KubeObject, content: unknown, forms: readonly Form[]): Observation[] {
  for (const { pattern, shown, program } of forms) {
    const path = pathOf(content, pattern, []);
    if (!path) continue;
    const failure = { ...readFailure(`${formatPath(path)} holds the placeholder ${shown}`), program };
    return [{ origin: `${object.kind} ${object.namespace}/${object.name}`, failure, about: 'application' }];
  }
  return [];
}

function formsFor({ kind, body }: KubeObject): Form[] {
  const annotations = mapOf(dig(body, 'metadata', 'annotations'));
  // The definition of a plugin, or a script, names these variables on purpose.
  const variables =
    kind === 'ConfigMap' && /ConfigManagementPlugin|#!\//.test(JSON.stringify(body.data ?? '')) ? [] : [VARIABLE];
  if (annotations['avp.kubernetes.io/ignore'] === 'true') return variables;
  return [INLINE, ...('avp.kubernetes.io/path' in annotations ? [GENERIC] : []), ...variables];
}

function isLocal({ body }: KubeObject): boolean {
  const { server, name } = mapOf(dig(body, 'spec', 'destination'));
  return name === 'in-cluster' || textOf(server).startsWith('https://kubernetes.default.svc');
}

/** Looks at an Application that no plugin rendered. Call it inside `ObjectLoader.settle`. */
export function unfilledPlaceholders(
  application: KubeObject,
  reader: ObjectReader,
): { observations: Observation[]; notChecked: string[] } {
  const types = sourceTypesOf(application);
  if (types.every((type) => type === 'Plugin')) return { observations: [], notChecked: [] };
  const { spec, status } = application.body;
  // The plugin of another source may fill what the Application itself holds.
  const own = { spec: types.includes('Plugin') ? {} : spec, status: { summary: dig(status, 'summary') } };
  const inApplication = placeholderIn(application, own, [INLINE]);
  if (!isLocal(application))
    return { observations: inApplication, notChecked: ["the Application's resources: they are in another cluster"] };
  const resources = listOf(dig(status, 'resources')).flatMap((each) => {
    const kind = kindOf(textOf(dig(each, 'kind')), textOf(dig(each, 'group')));
    return kind && READ_KINDS.has(kind)
      ? [{ kind, namespace: textOf(dig(each, 'namespace')), name: textOf(dig(each, 'name')) }]
      : [];
  });
  const inResources = resources
    .slice(0, MOST_RESOURCES)
    .flatMap(({ kind, namespace, name }) => valueOf(reader.get(kind, namespace, name)) ?? [])
    .flatMap((object) => placeholderIn(object, contentOf(object), formsFor(object)));
  return {
    observations: [...inResources, ...inApplication].slice(0, 5),
    notChecked:
      resources.length > MOST_RESOURCES ? [`the Application's resources after the first ${MOST_RESOURCES}`] : [],
  };
}
