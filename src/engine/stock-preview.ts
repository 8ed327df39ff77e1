// A plugin's ConfigMap is often checked alone. Its sidecar is then built on Argo CD's own repo-server, and judged there.

import { deploymentBody, OFFICIAL_REPOSITORY, RELEASE_TAG, stockPodSpec } from '../model/argocd/stock.ts';
import { valueOf } from '../model/lookup.ts';
import { isSameRef, type KubeObject, objectOf } from '../model/object.ts';
import { REPO_SERVER_PROGRAM } from '../model/paths.ts';
import { mentionsSidecar, requestsIn } from '../mutation/sidecars/requests.ts';
import { Evidence } from '../text/evidence.ts';
import type { Engine } from './engine.ts';
import type { Evaluation } from './evaluation.ts';
import type { Finding } from './finding.ts';
import { withObject } from './object-loader.ts';
import { withSidecars } from './workload-plan.ts';

function stockRepoServer(name: string, { namespace, derived }: KubeObject): KubeObject {
  const image = `${OFFICIAL_REPOSITORY}:${RELEASE_TAG}`;
  const spec = stockPodSpec({ image, main: REPO_SERVER_PROGRAM, linksServer: undefined });
  const basis = Evidence.assumed("the repo-server is that of Argo CD's own manifests", { allowsRepair: true });
  const body = deploymentBody(name, { ...spec, serviceAccountName: REPO_SERVER_PROGRAM });
  return {
    ...objectOf('Deployment', body, namespace),
    derived: { basis, isWhole: basis, guessedNamespace: derived?.guessedNamespace === true },
  };
}

/** The further findings in the generated sidecars of definitions that have no repo-server beside them. */
export function findingsOnStockRepoServer(engine: Engine, { context, findings }: Evaluation): Finding[] {
  const configMaps = context.targets.filter(mentionsSidecar);
  const repoServers = [...new Set(configMaps.map(({ namespace }) => namespace))]
    .filter((namespace) => !valueOf(context.workloadsIn(namespace))?.some((each) => each.presumedRepoServer))
    .flatMap((namespace) => {
      const requests = requestsIn(context, namespace) ?? [];
      const byName = new Map(
        requests.map(({ request, configMap }) => [request.workload ?? REPO_SERVER_PROGRAM, configMap]),
      );
      return [...byName].map(([name, configMap]) => stockRepoServer(name, configMap));
    });
  if (repoServers.length === 0) return [];
  const { targets, reader } = withSidecars(engine, repoServers, withObject(context.reader, ...repoServers));
  const isKnown = ({ rule, at }: Finding): boolean =>
    findings.some((each) => each.rule === rule && isSameRef(each.at, at));
  return engine
    .evaluate('check', targets, reader)
    .findings.filter((finding) => finding.isInGenerated && configMaps.includes(finding.at.object) && !isKnown(finding));
}
