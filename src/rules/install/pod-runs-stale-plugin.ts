import { isDeepStrictEqual } from 'node:util';
import type { Sidecar } from '../../model/argocd/sidecar.ts';
import type { Change } from '../../model/change.ts';
import { agreesWith, dig, listOf, mapOf, textOf } from '../../model/fields.ts';
import { annotationItems, annotationValues, isOperatorOwned, type KubeObject } from '../../model/object.ts';
import { type Definition, definitionLabel } from '../../model/plugin/definition.ts';
import { CHECKSUM_VARIABLE } from '../../mutation/sidecars/checksum.ts';
import { quote } from '../../text/quote.ts';
import { valueIn } from '../../yaml/parse.ts';
import { PLUGIN_NOT_FOUND } from '../error-patterns.ts';
import { type Fixture, manifest, render } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

/** The entries of managedFields that own the definition's key. */
function writesOf({ ref, key }: Definition): unknown[] {
  const entries = listOf(dig(ref.object.body, 'metadata', 'managedFields'));
  return entries.filter((entry) => dig(entry, 'fieldsV1', 'f:data', `f:${key}`));
}

/**
 * When the ConfigMap key was last written, from managedFields. `alone` is false if the same field manager owns other
 * keys, because the time may then belong to one of those.
 */
function lastWrite(definition: Definition): { time: number; alone: boolean } | undefined {
  const writes = writesOf(definition).map((entry) => ({
    time: Date.parse(textOf(dig(entry, 'time'))),
    alone: Object.keys(mapOf(dig(entry, 'fieldsV1', 'f:data'))).filter((name) => name !== '.').length === 1,
  }));
  // A field manager that became a co-owner later did not change the value, so use the earliest time.
  return writes.sort((a, b) => a.time - b.time)[0];
}

function startedAt(pod: KubeObject, container: string): number {
  const statuses = ['containerStatuses', 'initContainerStatuses'].flatMap((field) =>
    listOf(dig(pod.body, 'status', field)),
  );
  return Date.parse(
    textOf(
      dig(
        statuses.find((status) => dig(status, 'name') === container),
        'state',
        'running',
        'startedAt',
      ),
    ),
  );
}

function runningSince(time: string): Fixture {
  const [configMap, workload] = render({});
  const managedFields = [
    { manager: 'helm', time: '2026-02-01T00:00:00Z', fieldsV1: { 'f:data': { 'f:render.yaml': {} } } },
  ];
  const status = { containerStatuses: [{ name: 'render', state: { running: { startedAt: time } } }] };
  const pod = manifest('Pod', 'argocd-repo-server-0', { spec: dig(workload, 'spec', 'template', 'spec'), status });
  return { objects: [{ ...configMap, metadata: { ...mapOf(configMap?.metadata), managedFields } }, pod] };
}

function hasPods({ body }: KubeObject): boolean {
  const { observedGeneration, replicas, currentNumberScheduled } = mapOf(body.status);
  return observedGeneration ? Boolean(replicas ?? currentNumberScheduled) : dig(body, 'spec', 'replicas') !== 0;
}

/** Whether something rolls the Pods when the ConfigMap changes: the controller, the argo-cd chart, or Reloader. */
function isRolled(
  { container, workload: { object } }: Sidecar,
  definition: Definition,
  { controllerRuns }: Change,
): boolean {
  if (controllerRuns && container.env.get(CHECKSUM_VARIABLE).state === 'present' && !isOperatorOwned(object))
    return true;
  // The checksum changes only when the chart is rendered (argo-cd 10.1.1, templates/argocd-repo-server/deployment.yaml).
  const isRendered = writesOf(definition).some((entry) => /helm|argocd/.test(textOf(dig(entry, 'manager'))));
  if (isRendered && annotationValues(object, 'checksum/cmp-cm').length > 0) return true;
  return (
    ['', 'configmap.'].some((prefix) =>
      annotationValues(object, `${prefix}reloader.stakater.com/auto`).includes('true'),
    ) || annotationItems(object, 'configmap.reloader.stakater.com/reload').includes(definition.ref.object.name)
  );
}

function restartCommand(object: KubeObject): string {
  const { kind, namespace, name, body } = object;
  if (!isOperatorOwned(object)) return `kubectl -n ${namespace} rollout restart ${kind.toLowerCase()}/${name}`;
  // The operator would undo the annotation of a restart.
  const labels = Object.entries(mapOf(dig(body, 'spec', 'selector', 'matchLabels'))).map((pair) => pair.join('='));
  return `kubectl -n ${namespace} delete pods -l ${labels.join() || `app.kubernetes.io/name=${name}`}`;
}

// Argo CD v3.5.1, cmd/argocd-cmp-server/commands/argocd_cmp_server.go.
export const podRunsStalePlugin: Rule = {
  id: 'pod-runs-stale-plugin',
  severity: 'warning',
  live: true,
  summary: 'A running sidecar has an older plugin.yaml than its ConfigMap. The server reads the file only at start.',
  symptom: 'A change to the plugin has no effect, or takes effect days later, at the next restart.',
  errors: { indirect: PLUGIN_NOT_FOUND },
  example: { failing: runningSince('2026-01-01T00:00:00Z'), passing: runningSince('2026-03-01T00:00:00Z') },
  *sidecar({ definition, container, workload: { object } }) {
    const write = definition && object.kind === 'Pod' ? lastWrite(definition) : undefined;
    if (!definition || !write || !(write.time > startedAt(object, container.name))) return;
    yield {
      at: container.ref,
      evidence: write.alone ? 'risk' : 'advice',
      message: (names) =>
        `${capitalised(containerLabel(container))} started before ${definitionLabel(definition, names)}${write.alone ? '' : ', or another key of it,'} was last written, so it ${write.alone ? 'probably runs' : 'may run'} an older plugin.yaml.`,
      fix: 'Restart the repo-server with "kubectl rollout restart", then hard-refresh the Applications.',
    };
  },
  *change(change) {
    for (const earlier of change.before) {
      const { object } = earlier;
      // A workload that changes too gets new Pods.
      const later = change.after.find(
        (each) => each.object.name === object.name && agreesWith(earlier.pod.spec, each.pod.spec),
      );
      for (const sidecar of hasPods(object) ? (later?.sidecars ?? []) : []) {
        const { definition, container, configFile } = sidecar;
        const before = earlier.sidecars.find((each) => each.container.name === container.name)?.definition;
        if (!definition?.spec || !before?.spec || isRolled(sidecar, definition, change)) continue;
        if (before.text === definition.text || isDeepStrictEqual(valueIn(before.text), valueIn(definition.text)))
          continue;
        yield {
          at: { ...definition.ref, inner: undefined },
          subject: object.name,
          evidence: 'risk',
          message: `The running Pods of ${object.kind} ${object.name} keep the old definition of plugin ${quote(before.spec.fullName)}, as ${configFile.mount?.subPath ? 'a subPath mount is never updated' : 'it is read only at start'}.`,
          fix: `Run "${restartCommand(object)}", then hard-refresh its Applications.`,
        };
      }
    }
  },
};
