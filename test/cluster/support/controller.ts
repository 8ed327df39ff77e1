import { definitionText } from '../../../src/rules/examples/fixture.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/manifests.ts';
import type { Cluster } from './cluster.ts';
import type { Guard, Values } from './guard.ts';
import { pods } from './objects.ts';
import type { LocalPod } from './pod.ts';
import { newestPod } from './writes.ts';

/** For `installGuard`. Audits follow each other closely, so that `caughtUp` does not wait long. */
export const WITH_SIDECARS: Values = { sidecars: { enabled: true }, controller: { auditInterval: '1s' } };

/** A ConfigMap whose plugin, of the same name, asks for a sidecar. */
export function requestingPlugin(name: string, spec: object = {}) {
  const generate = { command: ['kustomize', 'build', '.'] };
  return configMap(name, { 'plugin.yaml': definitionText(name, { generate, 'x-sidecar': {}, ...spec }) });
}

/** The value of a series, such as `cmp_guard_audits_total` or `name{label="a"}`. Undefined if the replica has none. */
export async function metricOf(replica: LocalPod, series: string): Promise<number | undefined> {
  const text = await (await fetch(`http://${replica.address}:${replica.port('metrics')}/metrics`)).text();
  const line = text.split('\n').find((each) => each.startsWith(`${series} `));
  return line === undefined ? undefined : Number(line.slice(series.length));
}

/** Waits until just one of these replicas leads. */
export function leaderOf({ replicas }: Pick<Guard, 'replicas'>): Promise<LocalPod> {
  return eventually(async () => {
    const flags = await Promise.all(replicas.map((replica) => metricOf(replica, 'cmp_guard_controller_leader')));
    const leaders = replicas.filter((_, index) => flags[index] === 1);
    if (leaders.length !== 1) throw new Error(`${leaders.length} replicas lead`);
    return leaders[0]!;
  });
}

/**
 * Waits until the controller has acted on every write so far, but for those that it has put off after a failure.
 * An audit runs after the pending sidecar writes, and the first to end may have started too early.
 */
export async function caughtUp(guard: Pick<Guard, 'replicas'>): Promise<void> {
  const leader = await leaderOf(guard);
  const audits = async () => (await metricOf(leader, 'cmp_guard_audits_total'))!;
  const before = await audits();
  await eventually(async () => (await audits()) >= before + 2);
}

/** cmp-guard's Events about the objects of a name, in the namespace argocd. */
export async function eventsAbout(cluster: Cluster, name: string): Promise<any[]> {
  const selector = encodeURIComponent(`source=cmp-guard,involvedObject.name=${name}`);
  return (await cluster.read(`/api/v1/namespaces/argocd/events?fieldSelector=${selector}`)).items;
}

/** Does the kubelet's part: reports the repo-server's newest Pod as ready. Resolves to its name. */
export async function startNewestPod(cluster: Cluster): Promise<string> {
  const { name } = (await newestPod(cluster)).metadata;
  const { status } = await cluster.api.request('PATCH', `${pods()}/${name}/status`, {
    body: { status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } },
    contentType: 'application/merge-patch+json',
  });
  if (status !== 200) throw new Error(`the status of Pod ${name} was answered with ${status}`);
  return name;
}
