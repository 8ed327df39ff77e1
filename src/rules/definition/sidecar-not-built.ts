import type { Workload } from '../../model/argocd/workload.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { fact } from '../../model/facts.ts';
import { valueOf } from '../../model/lookup.ts';
import { isOperatorOwned } from '../../model/object.ts';
import { SIDECAR_PATH } from '../../model/plugin/sidecar-field.ts';
import { isGeneratedContainer } from '../../mutation/record.ts';
import type { Obstacle } from '../../mutation/sidecars/build.ts';
import { hostOf } from '../../mutation/sidecars/host.ts';
import { mentionsSidecar, type Requested, requestsIn } from '../../mutation/sidecars/requests.ts';
import { NOT_YET_BUILT, selectRequests } from '../../mutation/sidecars/select.ts';
import { listed, quote } from '../../text/quote.ts';
import { PLUGIN_NOT_FOUND, UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import { requesting } from '../examples/sidecar-request.ts';
import type { Rule } from '../rule.ts';

const SWITCHED_OFF: Obstacle = {
  reason: 'nothing builds it',
  fix: 'Set the chart value sidecars.enabled, with mode enforce and no cmp-guard/mutate or cmp-guard/ignore on the repo-server. Or write it into the manifests with "cmp-guard fix".',
};

function obstaclesIn(workload: Workload, requests: readonly Requested[]): Map<string, Obstacle> {
  const { object, sidecars } = workload;
  const host = hostOf(workload);
  if (!host) return new Map();
  const handWritten = sidecars.filter(({ container }) => !isGeneratedContainer(object, container.name));
  const { wanted, blocked } = selectRequests(requests, { sidecars: handWritten }, object.name, host);
  // The operator's Pods get their sidecars when they are created, so its template shows nothing.
  for (const { id, spec } of isOperatorOwned(object) ? [] : wanted)
    if (!sidecars.some(({ plugin }) => plugin?.spec.fullName === spec.fullName)) blocked.set(id, SWITCHED_OFF);
  return blocked;
}

/** The requests of a namespace that are not met. None while it has no repo-server. */
function unmetIn(namespace: string, context: AnalysisContext): [Requested, Obstacle][] {
  const repoServers = valueOf(context.workloadsIn(namespace))?.filter((each) => each.presumedRepoServer) ?? [];
  const requests = (repoServers.length > 0 && requestsIn(context, namespace)) || [];
  const names = repoServers.map(({ object }) => object.name);
  const obstacles = new Map(repoServers.flatMap((each) => [...obstaclesIn(each, requests)]));
  return requests.flatMap((requested): [Requested, Obstacle][] => {
    const { workload } = requested.request;
    const obstacle =
      workload === undefined || names.includes(workload)
        ? obstacles.get(requested.id)
        : {
            reason: `there is no repo-server named ${quote(workload)}`,
            fix: `Set workload to ${listed(names, 'or')}, or remove it.`,
          };
    return obstacle ? [[requested, obstacle]] : [];
  });
}

const unmetByNamespace = fact((_context: AnalysisContext) => new Map<string, [Requested, Obstacle][]>());

export const sidecarNotBuilt: Rule = {
  id: 'sidecar-not-built',
  severity: 'warning',
  summary: 'A valid spec.x-sidecar gives no sidecar: building is off, or the repo-server cannot hold what it asks for.',
  symptom: "couldn't find cmp-server plugin with name; placeholders are applied as they stand",
  errors: { indirect: [...PLUGIN_NOT_FOUND, UNFILLED_PLACEHOLDER] },
  example: {
    failing: requesting({ workload: 'repo-server' }),
    passing: requesting({ workload: 'argocd-repo-server' }),
  },
  *object(object, context) {
    if (!mentionsSidecar(object)) return;
    const known = unmetByNamespace(context);
    const unmet = known.get(object.namespace) ?? unmetIn(object.namespace, context);
    known.set(object.namespace, unmet);
    for (const [requested, obstacle] of unmet.filter(([{ configMap }]) => configMap.name === object.name)) {
      yield {
        at: { object, path: ['data', requested.key], inner: SIDECAR_PATH },
        subject: requested.key,
        cause: obstacle === SWITCHED_OFF ? NOT_YET_BUILT : undefined,
        evidence: 'risk',
        message: `Plugin ${quote(requested.spec.name)} does not get the sidecar that it asks for, as ${obstacle.reason}.`,
        fix: obstacle.fix,
      };
    }
  },
};
