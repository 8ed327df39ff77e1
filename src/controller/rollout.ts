import { isDeepStrictEqual } from 'node:util';
import { dig, listOf, textOf } from '../model/fields.ts';
import { isOperatorOwned, type KubeObject } from '../model/object.ts';
import { checksumsOf } from './sidecars/checksums.ts';

/** The workload's Pods that have not ended. One that is terminating may still answer on an open connection. */
export function podsOf(workload: KubeObject, pods: readonly KubeObject[]): KubeObject[] {
  const isOwned = ({ body }: KubeObject): boolean => {
    const hash = textOf(dig(body, 'metadata', 'labels', 'pod-template-hash'));
    const [kind, name] =
      workload.kind === 'Deployment' ? ['ReplicaSet', `${workload.name}-${hash}`] : [workload.kind, workload.name];
    const owners = listOf(dig(body, 'metadata', 'ownerReferences'));
    return owners.some((owner) => dig(owner, 'kind') === kind && dig(owner, 'name') === name);
  };
  const hasEnded = ({ body }: KubeObject): boolean =>
    /^(?:Failed|Succeeded)$/.test(textOf(dig(body, 'status', 'phase')));
  return pods.filter((pod) => pod.namespace === workload.namespace && isOwned(pod) && !hasEnded(pod));
}

export function isTerminating({ body }: KubeObject): boolean {
  return dig(body, 'metadata', 'deletionTimestamp') !== undefined;
}

/** Whether a rollout is to replace the Pod for its plugins. The operator's template has no checksums: only its Pods do. */
export function isOutdated(pod: KubeObject, workload: KubeObject): boolean {
  return !isOperatorOwned(workload) && !isDeepStrictEqual(checksumsOf(pod), checksumsOf(workload));
}
