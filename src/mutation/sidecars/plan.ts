// Which sidecars and checksums a workload gets. What cannot be built now stays as it was (law 3).

import type { Workload } from '../../model/argocd/workload.ts';
import { type AnalysisContext, withinLimits } from '../../model/context.ts';
import { keysOf } from '../../model/data.ts';
import { dig, listOf, textOf } from '../../model/fields.ts';
import { valueOf } from '../../model/lookup.ts';
import { isOperatorOwned, type KubeObject } from '../../model/object.ts';
import { isVacant, slotOf, withAdditions } from '../editor.ts';
import type { Recorded } from '../record.ts';
import { fits, isReferredTo } from '../references.ts';
import { buildSidecar } from './build.ts';
import { asksForReload, checksumOfHandWritten, checksumOfRequested } from './checksum.ts';
import { hostOf, type SidecarHost } from './host.ts';
import { Names } from './names.ts';
import { parseId, type Requested, requestsIn } from './requests.ts';
import { selectRequests } from './select.ts';

/** The rule whose fault a generated sidecar removes. The record and the metrics name it. */
const RULE = 'plugin-not-served';

export interface SidecarPlan {
  built: Recorded[];
  /** Earlier additions that stay exactly as they are. */
  kept: Recorded[];
}

interface Judged {
  workload: Workload;
  host: SidecarHost;
  wanted: Requested[];
  /** The ids of the valid requests that no obstacle blocks, wanted or not. */
  settled: Set<string>;
}

/**
 * The name by which a definition chooses this workload. A Pod has one only if it is the operator's: any other Pod has the
 * sidecars of its template, and that of an old ReplicaSet must not get new ones.
 */
function workloadName(object: KubeObject, { reader }: AnalysisContext): string | undefined {
  if (object.kind !== 'Pod') return object.name;
  const hash = textOf(dig(object.body, 'metadata', 'labels', 'pod-template-hash'));
  const owners = listOf(dig(object.body, 'metadata', 'ownerReferences')).map((owner) => dig(owner, 'name'));
  const deployments = hash ? valueOf(reader.list('Deployment', object.namespace)) : undefined;
  return deployments?.find((each) => isOperatorOwned(each) && owners.includes(`${each.name}-${hash}`))?.name;
}

/** Undefined when a lookup failed or a limit was reached. */
function judge(object: KubeObject, context: AnalysisContext): Judged | undefined {
  const workload = withinLimits(() => context.workload(object));
  const name = workload?.presumedRepoServer && workloadName(object, context);
  const requests = name === undefined ? undefined : requestsIn(context, object.namespace);
  const host = workload && requests && hostOf(workload);
  if (!workload || name === undefined || !requests || !host) return undefined;
  const { wanted, blocked } = selectRequests(requests, workload, name, host);
  return { workload, host, wanted, settled: new Set(requests.map(({ id }) => id).filter((id) => !blocked.has(id))) };
}

/** Whether an earlier sidecar goes, because its definition is gone, has been built again, or no longer asks for one. */
function isOver(sidecar: Recorded, namespace: string, context: AnalysisContext, judged: Judged | undefined): boolean {
  const { definition: id = '', item } = sidecar;
  const { name, key } = parseId(id);
  const lookup = context.reader.get('ConfigMap', namespace, name);
  const configMap = valueOf(lookup);
  if (lookup.state === 'absent' || (configMap && !keysOf(configMap).includes(key))) return true;
  if (!judged) return false;
  if (judged.settled.has(id) || judged.wanted.some(({ containerName }) => containerName === item.name)) return true;
  const spec =
    configMap && withinLimits(() => context.definitionsIn(configMap))?.find((each) => each.key === key)?.spec;
  return (
    spec !== undefined &&
    (!spec.sidecarField || judged.workload.sidecars.some(({ plugin }) => plugin?.spec.fullName === spec.fullName))
  );
}

/** All that was added for one sidecar. Empty if the template can no longer hold it. */
function groupOf(sidecar: Recorded, earlier: readonly Recorded[], object: KubeObject): Recorded[] {
  const group = earlier.filter(({ definition }) => definition === sidecar.definition);
  const outer = group.filter(({ container }) => container === undefined);
  if (!isVacant(object, sidecar) || !outer.every((each) => fits(each, object, group))) return [];
  const extended = withAdditions(object, outer);
  return group.filter((each) => fits(each, extended, group) && !slotOf(object, each)?.item);
}

/**
 * The generated volumes that the user's own containers mount, with the init containers that fill them. They stay when
 * someone adopts a sidecar and not its volumes.
 */
export function partsInUse(declared: KubeObject, earlier: readonly Recorded[]): Recorded[] {
  const parts = earlier.filter((each) => each.definition && isVacant(declared, each) && fits(each, declared, earlier));
  const mounted = parts.filter((each) => isReferredTo(each, declared)).map(({ item }) => item.name);
  // An init container has the name of its volume.
  const fillers = parts.filter(({ list, item }) => list === 'initContainers' && mounted.includes(item.name));
  const extended = withAdditions(declared, fillers);
  return parts.filter((each) => fillers.includes(each) || isReferredTo(each, extended));
}

/** With `builds` off, no sidecar is made or changed. `object` is a target of `context`, and has no generated sidecar. */
export function planSidecars(
  object: KubeObject,
  context: AnalysisContext,
  earlier: readonly Recorded[],
  builds: boolean,
): SidecarPlan {
  const judged = builds ? judge(object, context) : undefined;
  const kept = earlier
    .filter((each) => each.list === 'containers' && !isOver(each, object.namespace, context, judged))
    .flatMap((sidecar) => groupOf(sidecar, earlier, object));
  if (!judged) return { built: [], kept };
  const names = Names.freeIn(
    judged.workload.pod,
    kept.map(({ item }) => item.name),
  );
  const built = judged.wanted
    .toSorted((a, b) => (a.spec.fullName < b.spec.fullName ? -1 : 1))
    .flatMap((requested) => {
      const additions = buildSidecar(requested, judged.host, names).map((each) => ({
        ...each,
        rule: RULE,
        requested: true,
      }));
      const checksum = checksumOfRequested(additions.at(-1)?.item.name ?? '', requested);
      return [...additions, checksum].map((each): Recorded => ({ ...each, definition: requested.id }));
    });
  return { built, kept };
}

/** The checksums of the hand-written sidecars, for a workload with the reload annotation. */
export function planChecksums(
  object: KubeObject,
  context: AnalysisContext,
  earlier: readonly Recorded[],
  builds: boolean,
): Recorded[] {
  if (object.kind === 'Pod' || (builds && !asksForReload(object))) return [];
  const before = earlier.filter(({ list }) => list === 'env');
  const sidecars = builds ? withinLimits(() => context.workload(object).sidecars) : undefined;
  const checksums = sidecars?.flatMap((sidecar) => {
    const checksum = checksumOfHandWritten(sidecar);
    return checksum === 'unknown'
      ? before.filter(({ container }) => container === sidecar.container.name)
      : (checksum ?? []);
  });
  // A generated sidecar has its checksum already.
  return (checksums ?? before).filter((each) => isVacant(object, each));
}
