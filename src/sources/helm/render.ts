import { USUAL_NAMESPACE } from '../../model/argocd/stock.ts';
import { dig, type Fields, isMap, listOf, mapOf, textOf } from '../../model/fields.ts';
import type { Derivation } from '../../model/object.ts';
import { assumedUnless, Evidence } from '../../text/evidence.ts';
import { isKnown } from '../../text/unknown.ts';
import { markTemplatesUnknown } from '../files/document.ts';
import type { FoundValues } from '../files/find-values.ts';
import { Merger } from '../files/merge.ts';
import { type Resource, resourceOf } from '../files/resource.ts';
import type { SourceMap } from '../files/source-map.ts';
import { Chart } from './chart.ts';
import { ChartVersion } from './chart-version.ts';
import { ValuesNames } from './values-names.ts';

/** Each item of `extraObjects` is a map or a string, and both are templates (extra-manifests.yaml). */
function extraObjects({ values }: FoundValues, sourceMap: SourceMap): Fields[] {
  const items = isMap(values.extraObjects)
    ? Object.entries(values.extraObjects)
    : [...listOf(values.extraObjects).entries()];
  return items.flatMap(([key, item]) => {
    const documents = typeof item === 'string' ? sourceMap.documentsIn(values.extraObjects, key) : [];
    for (const document of documents) sourceMap.register(document);
    const bodies = [item, ...documents.map(({ root }) => root.value)].filter(isMap);
    for (const body of bodies) {
      markTemplatesUnknown(body);
      // A template expression here is almost always the release's namespace.
      if (isMap(body.metadata) && !isKnown(textOf(body.metadata.namespace))) delete body.metadata.namespace;
    }
    return bodies;
  });
}

/** Defaults for when neither the values nor the document around them give a namespace or release name. */
export interface Fallbacks {
  namespace: string | undefined;
  release?: string;
}

/** `found.values` may be merged from several documents. Each of them must be registered with `sourceMap`. */
export function renderChart(found: FoundValues, fallbacks: Fallbacks, sourceMap: SourceMap): Resource[] {
  // Several releases may share a values file, and each fills in its templates in its own way.
  const values = mapOf(new Merger(sourceMap.provenance).copy(found.values));
  const stated = textOf(values.namespaceOverride) || found.namespace || fallbacks.namespace;
  const namespace = stated ?? USUAL_NAMESPACE;
  const release = found.release || fallbacks.release || 'argocd';
  const derived: Derivation = {
    basis: found.basis,
    isWhole: Evidence.assumed('no other values file adds to this one'),
    release: assumedUnless(Boolean(found.release || values.fullnameOverride), `the Helm release is called ${release}`),
    isPartial: dig(values.repoServer, 'extraContainers') === undefined,
    fieldNames: new ValuesNames(found),
  };
  const chart = new Chart(
    values,
    new ChartVersion(found.chartVersion, values),
    release,
    namespace,
    sourceMap.provenance,
  );
  chart.evaluateTemplates();
  const rendered = [...chart.objects()].map(([kind, body]) => Object.assign(body, { kind }));
  return [...rendered, ...extraObjects(found, sourceMap)].map((body) =>
    resourceOf(body, { derived, namespace: textOf(dig(body, 'metadata', 'namespace')) || stated }),
  );
}
