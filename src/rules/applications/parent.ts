// Whether another tool fills in an Application's file before it is applied.

import { literal, type Source } from '../../model/argocd/application.ts';
import { usesDiscovery } from '../../model/argocd/source-type.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { fact } from '../../model/facts.ts';
import { textsOf } from '../../model/fields.ts';
import type { KubeObject } from '../../model/object.ts';
import { parentsOf } from '../../model/paths.ts';
import { resolvePath } from '../../text/path.ts';
import { isKnown } from '../../text/unknown.ts';

/** How a source comes to be rendered by a plugin. */
type Route = 'plugin' | 'discovery';

function routeOf(source: Source, context: AnalysisContext): Route | undefined {
  if (source.plugin) return 'plugin';
  const installation = context.installationServing(source.application);
  const mayDiscover = !installation?.complete || installation.discoverable.length > 0;
  return mayDiscover && !source.fields.chart && usesDiscovery(source) ? 'discovery' : undefined;
}

/** The checked Applications that a plugin may render, by route and path. An unknown path may be the root. */
const applicationsByPath = fact((context: AnalysisContext): Map<string, KubeObject[]> => {
  const byPath = new Map<string, KubeObject[]>();
  for (const source of context.targetSources()) {
    const route = routeOf(source, context);
    if (!route) continue;
    const path = resolvePath('', literal(source.fields.path));
    const key = `${route} ${isKnown(path) ? path : '/'}`;
    const applications = byPath.get(key) ?? [];
    applications.push(source.application);
    byPath.set(key, applications);
  }
  return byPath;
});

/** The paths that may name a folder above a file, as the root of its repository is not known. */
function pathsAbove(file: string): string[] {
  const endingsOf = (folder: string): string[] => parentsOf(folder).map((root) => folder.slice(root.length));
  return ['/', ...parentsOf(file).flatMap((folder) => [folder, ...endingsOf(folder)])];
}

/** Whether the file may be rendered by a parent Application, whose plugin fills it in before it is applied. */
export function mayHaveParent(
  { application }: Source,
  context: AnalysisContext,
  routes: readonly Route[] = ['plugin', 'discovery'],
): boolean {
  if (!context.readsFiles) return false;
  const byPath = applicationsByPath(context);
  return pathsAbove(application.derived?.file ?? '').some((path) =>
    routes.some((route) => byPath.get(`${route} ${path}`)?.some((each) => each !== application)),
  );
}

/** Whether it has a `${VARIABLE}` where Argo CD expands none, which envsubst, Flux or Terraform must fill in. */
export function isTemplate({ application, fields }: Source, context: AnalysisContext): boolean {
  const texts = [
    application.name,
    application.namespace,
    ...textsOf([fields.repoURL, fields.path, fields.targetRevision]),
  ];
  return context.readsFiles && texts.some((text) => text.includes('${'));
}
