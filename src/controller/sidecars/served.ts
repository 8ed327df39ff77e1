import { isDeepStrictEqual } from 'node:util';
import { type AnalysisContext, withinLimits } from '../../model/context.ts';
import { dig, textOf } from '../../model/fields.ts';
import { containersOf, type KubeObject } from '../../model/object.ts';
import { isReady } from '../../model/pod/readiness.ts';
import { digestOf } from '../digest.ts';
import { isOutdated, isTerminating } from '../rollout.ts';
import { checksumsOf } from './checksums.ts';
import type { Served } from './ledger.ts';

/** A version for each container of a Pod. It is empty for one with no checksum. */
export function versionsIn(pod: KubeObject): Map<string, string> {
  const checksums = checksumsOf(pod);
  return new Map(
    containersOf(pod).map((container) => {
      const name = textOf(dig(container, 'name'));
      return [name, checksums.has(name) ? digestOf(checksums.get(name), dig(container, 'image')) : ''];
    }),
  );
}

/** A Pod that is ready, once all of the workload's Pods have the sidecars that they should. */
export function settledPod(workload: KubeObject, pods: readonly KubeObject[]): KubeObject | undefined {
  const ready = pods.find((pod) => isReady(pod) && !isTerminating(pod));
  if (!ready || isOutdated(ready, workload)) return undefined;
  return pods.every((pod) => isDeepStrictEqual(versionsIn(pod), versionsIn(ready))) ? ready : undefined;
}

/** The plugins of a Pod. A sidecar whose definition cannot be read now goes on serving what it did. */
export function servedBy(pod: KubeObject, context: AnalysisContext, before: readonly Served[]): Served[] {
  const sidecars = withinLimits(() => context.workload(pod).sidecars) ?? [];
  return [...versionsIn(pod)].flatMap(([container, version]) => {
    const spec = sidecars.find((sidecar) => sidecar.container.name === container)?.definition?.spec;
    const known = before.find((each) => each.container === container);
    // The ConfigMap may be newer than the Pod, which read it when it started.
    if (!spec || (version !== '' && known?.version === version)) return known ?? [];
    return { container, plugin: spec.fullName, discovers: spec.discovery.length > 0, version };
  });
}
