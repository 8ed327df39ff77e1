import type { Workload } from '../../model/argocd/workload.ts';
import { isOperatorOwned } from '../../model/object.ts';
import { SIDECAR_PATH } from '../../model/plugin/sidecar-field.ts';
import { isGeneratedContainer } from '../../mutation/record.ts';
import type { Obstacle } from '../../mutation/sidecars/build.ts';
import { hostOf } from '../../mutation/sidecars/host.ts';
import { mentionsSidecar, type Requested, requestsIn } from '../../mutation/sidecars/requests.ts';
import { selectRequests } from '../../mutation/sidecars/select.ts';
import { listed, quote } from '../../text/quote.ts';
import { requesting } from '../examples/sidecar-request.ts';
import type { Rule } from '../rule.ts';

const SWITCHED_OFF: Obstacle = {
  reason: 'nothing builds it',
  fix: 'Set the chart value sidecars.enabled, with mode enforce and no cmp-guard/mutate or cmp-guard/ignore on the repo-server. Or write it into the manifests with "cmp-guard fix".',
};

function obstacleIn(workload: Workload, requested: Requested, requests: readonly Requested[]): Obstacle | undefined {
  const { object, repoServer, sidecars } = workload;
  const host = repoServer && hostOf(repoServer);
  if (!host) return undefined;
  const handWritten = sidecars.filter(({ container }) => !isGeneratedContainer(object, container.name));
  const { wanted, blocked } = selectRequests(requests, { sidecars: handWritten }, object.name, host);
  const isServed = sidecars.some(({ plugin }) => plugin?.spec.fullName === requested.spec.fullName);
  // The operator's Pods get their sidecars when they are created, so its template shows nothing.
  const isMissing = wanted.includes(requested) && !isServed && !isOperatorOwned(object);
  return blocked.get(requested.id) ?? (isMissing ? SWITCHED_OFF : undefined);
}

function obstacleAmong(
  repoServers: readonly Workload[],
  requested: Requested,
  requests: readonly Requested[],
): Obstacle | undefined {
  const names = repoServers.map(({ object }) => object.name);
  const { workload } = requested.request;
  if (workload === undefined || names.includes(workload))
    return repoServers.map((each) => obstacleIn(each, requested, requests)).find(Boolean);
  return {
    reason: `there is no repo-server named ${quote(workload)}`,
    fix: `Set workload to ${listed(names, 'or')}, or remove it.`,
  };
}

export const sidecarNotBuilt: Rule = {
  id: 'sidecar-not-built',
  severity: 'warning',
  summary: 'A valid spec.x-sidecar gives no sidecar: building is off, or the repo-server cannot hold what it asks for.',
  symptom: "couldn't find cmp-server plugin with name; placeholders are applied as they stand",
  example: {
    failing: requesting({ workload: 'repo-server' }),
    passing: requesting({ workload: 'argocd-repo-server' }),
  },
  *object(object, context) {
    if (!mentionsSidecar(object)) return;
    const repoServers = context.installation(object.namespace).repoServers.filter(({ repoServer }) => repoServer);
    const requests = (repoServers.length > 0 && requestsIn(context, object.namespace)) || [];
    for (const requested of requests.filter(({ configMap }) => configMap.name === object.name)) {
      const obstacle = obstacleAmong(repoServers, requested, requests);
      if (!obstacle) continue;
      yield {
        at: { object, path: ['data', requested.key], inner: SIDECAR_PATH },
        subject: requested.key,
        evidence: 'risk',
        message: `Plugin ${quote(requested.spec.name)} does not get the sidecar that it asks for, as ${obstacle.reason}.`,
        fix: obstacle.fix,
      };
    }
  },
};
