// Which tool renders a source. Argo CD v3.5.1, pkg/apis/application/v1alpha1/types.go (ExplicitType) and
// reposerver/repository/repository.go (GetAppSourceType).

import { dig, isMap, mapOf, textsOf } from '../fields.ts';
import type { KubeObject } from '../object.ts';
import type { Source } from './application.ts';

export const TOOLS = ['helm', 'kustomize', 'directory'];

/** Whether a tool's block is not empty. Argo CD v3.5.1, util/argo/argo.go (NormalizeSource). */
export function hasValue(value: unknown, counts: (leaf: unknown) => boolean = Boolean, depth: number = 0): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (!isMap(value)) return counts(value);
  // Any key in valuesObject counts, even if its value is false or empty.
  if (Object.keys(mapOf(value.valuesObject)).length > 0) return true;
  return depth < 3 && Object.values(value).some((child) => hasValue(child, counts, depth + 1));
}

/** The tools that a source asks for by their blocks. The application controller removes an empty block. */
export function toolsOf({ fields }: Source): string[] {
  return TOOLS.filter((tool) => isMap(fields[tool]) && hasValue(fields[tool]));
}

/** Whether Argo CD offers the source to the plugins' discovery rules. It does so for a chart from a repository too. */
export function usesDiscovery(source: Source): boolean {
  return source.plugin ? source.plugin.name === '' : toolsOf(source).length === 0;
}

/** How Argo CD last rendered each source of an Application: Plugin, Helm, Kustomize or Directory. */
export function sourceTypesOf({ body }: KubeObject): string[] {
  const types = textsOf([dig(body, 'status', 'sourceType'), dig(body, 'status', 'sourceTypes')].flat());
  return [...new Set(types.filter(Boolean))];
}
