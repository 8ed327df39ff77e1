// Whether another tool fills in an Application's file before it is applied.

import { literal, type Source } from '../../model/argocd/application.ts';
import { usesDiscovery } from '../../model/argocd/source-type.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { fact } from '../../model/facts.ts';
import { textsOf } from '../../model/fields.ts';
import { parentOf } from '../../model/paths.ts';
import { resolvePath } from '../../text/path.ts';
import { isKnown } from '../../text/unknown.ts';

/** The checked sources that a plugin may render, by name or by discovery. Such a source may hold other Applications. */
const sourcesThroughPlugins = fact((context: AnalysisContext): Source[] =>
  context.targetSources().filter((source) => {
    const installation = context.installationServing(source.application);
    const mayDiscover = !installation?.complete || installation.discoverable.length > 0;
    return source.plugin ?? (mayDiscover && !source.fields.chart && usesDiscovery(source));
  }),
);

/** Whether the file may be rendered by a parent Application, whose plugin fills the placeholder before it is applied. */
export function mayHaveParent({ application }: Source, context: AnalysisContext): boolean {
  const folder = parentOf(application.derived?.file ?? '');
  const holdsIt = ({ fields }: Source): boolean => {
    const path = resolvePath('', literal(fields.path));
    return !isKnown(path) || path === '/' || `${folder}/`.includes(`${path}/`);
  };
  return (
    context.readsFiles &&
    sourcesThroughPlugins(context).some((each) => each.application !== application && holdsIt(each))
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
