// Follows one Application to the sidecar that serves it, as far as the user's rights allow.

import { type ClusterScan, scanCluster } from '../audit/cluster-scan.ts';
import { auditInstallation } from '../audit/installation.ts';
import type { Engine } from '../engine/engine.ts';
import { describeFinding } from '../engine/finding.ts';
import { sourceTypesOf, usesDiscovery } from '../model/argocd/source-type.ts';
import type { Workload } from '../model/argocd/workload.ts';
import { type AnalysisContext, withinLimits } from '../model/context.ts';
import { dig, textOf } from '../model/fields.ts';
import { isApplication, type KubeObject, WORKLOAD_KINDS } from '../model/object.ts';
import { isReady } from '../model/pod/readiness.ts';
import type { ImageSource } from '../model/source.ts';
import type { Api } from '../sources/cluster/api.ts';
import { listed, quote } from '../text/quote.ts';
import { emptyRender, errorsOfApplication, stateOf } from './application-status.ts';
import { diagnose, type Diagnosis, type Observation } from './diagnosis.ts';
import { unfilledPlaceholders } from './placeholders.ts';
import { PodErrors } from './pod-errors.ts';
import { byUrgency, type Suspect, suspectOf } from './suspect.ts';

export interface LiveOptions {
  readSecrets: boolean;
  images: ImageSource | undefined;
}

/** What renders an Application. */
interface Route {
  /** The plugins that it names, or that discovery must choose. Undefined if discovery may choose any. */
  plugins: string[] | undefined;
  /** The containers that serve those. */
  sidecars: string[];
  /** The names of the served plugins that have a discovery rule. */
  discoverable: string[];
  /** The Pods of the repo-servers, those that are not ready first. */
  pods: Workload[];
}

const MOST_PODS = 3;

function routeOf(application: KubeObject, context: AnalysisContext, namespace: string): Route {
  const installation = context.installation(namespace);
  const sources = withinLimits(() => context.sourcesOf(application)) ?? [];
  const names = sources
    .filter((source) => source.plugin ?? usesDiscovery(source))
    .map((source) => source.plugin?.name || installation.pluginFor(source)?.spec.fullName);
  const plugins = names.includes(undefined) ? undefined : names.flatMap((name) => name ?? []);
  const serving = (plugins ? installation.plugins : installation.discoverable).filter(
    ({ spec }) => plugins?.includes(spec.fullName) ?? true,
  );
  const pods = context.targets
    .filter(({ kind, body }) => kind === 'Pod' && !dig(body, 'metadata', 'deletionTimestamp'))
    .flatMap((pod) => withinLimits(() => context.workload(pod)) ?? [])
    .filter(({ repoServer }) => repoServer)
    .sort((a, b) => Number(isReady(a.object)) - Number(isReady(b.object)));
  return {
    plugins,
    discoverable: installation.discoverable.map(({ spec }) => spec.fullName),
    sidecars: serving.map(({ container }) => container.name),
    pods: pods.slice(0, MOST_PODS),
  };
}

async function examine(
  engine: Engine,
  application: KubeObject,
  namespace: string,
  { loader, objects }: ClusterScan,
  isFailing: boolean,
): Promise<{ route: Route; suspects: Suspect[]; silent: Observation[]; notChecked: string[] }> {
  const targets = [...objects, application];
  const { findings } = await auditInstallation(engine, targets, loader);
  const unreadByRules = loader.unread.map(({ what, reason }) => `${what}: ${reason}`);
  return loader.settle(() => {
    const context = engine.context(loader, targets);
    const route = routeOf(application, context, namespace);
    const suspects = findings
      .toSorted(byUrgency)
      .filter(({ target }) => !isApplication(target) || target === application)
      .map((finding) => suspectOf(finding, describeFinding(finding), context));
    const { observations, notChecked } = isFailing
      ? { observations: [], notChecked: [] }
      : unfilledPlaceholders(application, loader);
    const silent = isFailing ? [] : [...observations, ...emptyRender(application)];
    return { route, suspects, silent, notChecked: [...unreadByRules, ...notChecked] };
  });
}

/** Another plugin's fault matters to this Application only if it keeps their Pod from starting. */
function concerns({ plugin, container }: Suspect, { plugins }: Route, ofPods: readonly Observation[]): boolean {
  if (!plugin || !plugins || plugins.includes(plugin.name)) return true;
  return container !== undefined && ofPods.some(({ failure }) => failure.container === container.name);
}

/** The last error of each sidecar that may serve it, and what the repo-server says about their sockets. */
async function logErrors(reader: PodErrors, { pods, sidecars, plugins }: Route): Promise<Observation[]> {
  const namesSocket = (line: string): boolean => (plugins ?? ['']).some((name) => line.includes(`${name}.sock`));
  const reads = pods
    .filter(({ object }) => isReady(object))
    .flatMap(({ object, repoServer, pod }) => [
      ...pod.containers
        .filter(({ name }) => sidecars.includes(name))
        .map(({ name }) => reader.ofLog(object, name, () => true)),
      ...(repoServer ? [reader.ofLog(object, repoServer.container.name, namesSocket)] : []),
    ]);
  return (await Promise.all(reads)).flat();
}

function notesOn(application: KubeObject, { plugins, sidecars }: Route, hasErrors: boolean): string[] {
  const types = sourceTypesOf(application);
  const isWithoutPlugin = !hasErrors && types.length > 0 && !types.includes('Plugin');
  return [
    `${stateOf(application)}${hasErrors ? '' : ' It reports no error.'}`,
    ...(isWithoutPlugin ? [`No plugin ran: Argo CD rendered it as ${listed(types)}, which fills no placeholder.`] : []),
    ...(plugins && sidecars.length > 0 ? [`It is served by container ${listed(sidecars.map(quote))}.`] : []),
  ];
}

export async function diagnoseApplication(
  engine: Engine,
  api: Api,
  application: KubeObject,
  options: LiveOptions,
): Promise<Diagnosis> {
  const namespace = textOf(dig(application.body, 'status', 'controllerNamespace')) || application.namespace;
  const own = errorsOfApplication(application);
  const { result, coverage } = await scanCluster(
    api,
    { ...options, namespace, kinds: [...WORKLOAD_KINDS, 'ConfigMap', 'Pod'], onPage: () => undefined },
    (scan) => examine(engine, application, namespace, scan, own.length > 0),
  );
  const { route, suspects, silent, notChecked } = result;
  const reader = new PodErrors(api);
  const watched = own.length > 0 ? route.sidecars : [];
  const ofPods = (await Promise.all(route.pods.map(({ object }) => reader.ofPod(object, watched)))).flat();
  const ofLogs = own.length > 0 ? await logErrors(reader, route) : [];
  const noPod =
    coverage.listedAll && route.pods.length === 0 ? [`Namespace ${namespace} has no Pod of a repo-server.`] : [];
  return diagnose(
    [...own, ...silent, ...ofPods, ...ofLogs],
    { suspects: suspects.filter((suspect) => concerns(suspect, route, ofPods)), discoverable: route.discoverable },
    {
      notes: [...notesOn(application, route, own.length > 0), ...noPod],
      notChecked: [...coverage.notChecked, ...notChecked, ...reader.notChecked].map((line) =>
        line.replace('(--read-secrets)', '(--no-read-secrets)'),
      ),
    },
  );
}
