import { posix } from 'node:path';
import { mapOf } from '../../model/fields.ts';
import { isInline, type Kustomization } from './kustomization.ts';

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return (Array.isArray(value) ? value : Object.values(mapOf(value))).flatMap(textsIn);
}

/**
 * A base may lie anywhere, but a file must be in or below the folder. kustomize v5.8.1,
 * api/internal/loader/loadrestrictions.go.
 */
function mayLoadOutside(kustomization: Kustomization, isBase: (path: string) => boolean): boolean {
  return textsIn(kustomization.root.value).some((text) => {
    const reference = text.slice(text.indexOf('=') + 1);
    const leaves = !isInline(text) && posix.normalize(reference).startsWith('../');
    return leaves && !isBase(kustomization.resolve(reference));
  });
}

/** The flags of `kustomize build` without which a kustomization may fail. */
export function neededFlags(kustomization: Kustomization, isBase: (path: string) => boolean): string[] {
  const has = (...fields: string[]): boolean => fields.some((field) => kustomization.nodes(field).length > 0);
  // The configuration of a plugin is not read here, so it may need any flag.
  const hasPlugins = has('generators', 'transformers', 'validators');
  return [
    ...(hasPlugins ? ['--enable-alpha-plugins', '--enable-exec'] : []),
    ...(hasPlugins || has('helmCharts', 'helmChartInflationGenerator') ? ['--enable-helm'] : []),
    ...(mayLoadOutside(kustomization, isBase) ? ['--load-restrictor'] : []),
  ];
}
