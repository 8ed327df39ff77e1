import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { eventually } from '../../support/eventually.ts';
import { type Result, succeed } from '../../support/processes.ts';
import type { Cluster } from './cluster.ts';
import { configMaps, deployment, deployments, pluginConfigMap, REPO_SERVER_POD } from './objects.ts';
import { type LocalPod, preparePod } from './pod.ts';
import { proxyService } from './service.ts';

/** The name of the release, of its namespace, and of most of its objects. */
export const RELEASE = 'cmp-guard';
export const CHART = resolve('charts/cmp-guard');

export interface Values {
  argocdNamespaces?: string[];
  applicationNamespaces?: string[];
  [name: string]: unknown;
}

/** The chart, installed by helm, with its Deployment's Pods as local processes behind its Service. */
export interface Guard {
  /** The replicas that have been started and not stopped. */
  replicas: LocalPod[];
  /** What every replica, past or present, has written. */
  logs(): string;
  /** Starts replicas from the Deployment as it is now, all at once, without waiting for them. */
  launch(count: number, nodeFlags?: string[]): Promise<LocalPod[]>;
  /** Waits for a replica's readiness probe, then adds it to the Service. */
  admit(replica: LocalPod): Promise<void>;
  /** Brings the replicas up to the Deployment's count, or to `count`, and waits until the API server calls them. */
  start(count?: number): Promise<void>;
  /** Takes one replica out of the Service, and ends it with the signal. */
  remove(replica: LocalPod, signal: NodeJS.Signals): Promise<Result>;
  /** SIGKILL to every replica. */
  kill(): Promise<void>;
  /** Runs `during` while the Service reaches no replica. */
  whileDown<T>(during: () => Promise<T>): Promise<T>;
  /** Replaces the replicas one at a time, as a Deployment does. Resolves to how the old ones ended. */
  rollingRestart(): Promise<Result[]>;
  /** `helm upgrade` to these values, and a rolling restart. */
  upgrade(values: Values): Promise<void>;
  /** Waits until a dry run through the API server shows in the log, for both routes. */
  waitUntilCalled(): Promise<void>;
  /** Ends the replicas and the Service, and leaves the release. It needs nothing of the API server. */
  stop(): Promise<void>;
  /** `helm uninstall`, and then `stop`, even if that failed. */
  uninstall(): Promise<void>;
}

// Port 443 would need root, and the default delay would add 5 s to each restart.
const TEST_VALUES = { image: { repository: 'cmp-guard' }, service: { port: 9443 }, shutdownDelay: '2s' };

/** Installs the chart and starts its replicas. Creates the Argo CD namespaces if they are missing. */
export async function installGuard(cluster: Cluster, values: Values = {}): Promise<Guard> {
  const guard = await installChart(cluster, values);
  try {
    await guard.start();
    return guard;
  } catch (cause) {
    await guard.stop();
    throw new Error(`cmp-guard did not come up:\n${guard.logs()}`, { cause });
  }
}

/** Installs the chart, and leaves starting the replicas to the caller. */
export async function installChart(cluster: Cluster, initial: Values = {}, firstChart = CHART): Promise<Guard> {
  let watched = 'argocd';
  async function helmUpgrade(values: Values, chart = CHART): Promise<void> {
    const { argocdNamespaces = ['argocd'], applicationNamespaces = [] } = values;
    watched = argocdNamespaces[0]!;
    for (const name of [RELEASE, ...argocdNamespaces, ...applicationNamespaces]) await cluster.createNamespace(name);
    const input = JSON.stringify({ ...TEST_VALUES, ...values });
    await succeed(cluster.helm(['upgrade', '--install', RELEASE, chart, '-n', RELEASE, '-f', '-'], { input }));
  }
  await helmUpgrade(initial, firstChart);

  const started: LocalPod[] = [];
  const endpoints = new Set<LocalPod>();
  const service = await cluster.read(`/api/v1/namespaces/${RELEASE}/services/${RELEASE}`);
  const proxy = await proxyService(service, endpoints);
  const deploymentSpec = async () => (await cluster.read(`${deployments(RELEASE)}/${RELEASE}`)).spec;

  const guard: Guard = {
    replicas: [],
    logs: () => started.map((replica) => replica.output()).join(''),
    async launch(count, nodeFlags) {
      const startPod = await preparePod(cluster, RELEASE, (await deploymentSpec()).template.spec, nodeFlags);
      const launched = Array.from({ length: Math.max(count, 0) }, startPod);
      started.push(...launched);
      guard.replicas = [...guard.replicas, ...launched];
      return launched;
    },
    async admit(replica) {
      await eventually(async () => replica.child.exitCode !== null || replica.probe('readinessProbe'));
      if (replica.child.exitCode !== null) throw new Error(`the replica exited: ${replica.output()}`);
      endpoints.add(replica);
    },
    async start(count) {
      await guard.launch((count ?? (await deploymentSpec()).replicas) - guard.replicas.length);
      await Promise.all(guard.replicas.map((replica) => guard.admit(replica)));
      await guard.waitUntilCalled();
    },
    remove(replica, signal) {
      endpoints.delete(replica);
      guard.replicas = guard.replicas.filter((each) => each !== replica);
      return replica.stop(signal);
    },
    async kill() {
      endpoints.clear();
      await Promise.all(guard.replicas.map((replica) => replica.stop()));
      guard.replicas = [];
    },
    async whileDown(during) {
      const serving = [...endpoints];
      endpoints.clear();
      proxy.cut();
      try {
        return await during();
      } finally {
        for (const replica of serving) endpoints.add(replica);
      }
    },
    async rollingRestart() {
      const ended: Promise<Result>[] = [];
      for (const old of guard.replicas) {
        await guard.admit((await guard.launch(1))[0]!);
        guard.replicas = guard.replicas.filter((replica) => replica !== old);
        // As in a cluster, the signal arrives before the Service has stopped sending.
        ended.push(old.stop('SIGTERM'));
        setTimeout(() => endpoints.delete(old), 300);
      }
      return Promise.all(ended);
    },
    async upgrade(values) {
      await helmUpgrade(values);
      await guard.rollingRestart();
      await guard.start();
    },
    async waitUntilCalled() {
      const name = `probe-${randomUUID()}`;
      const dryRun = (path: string, body: object) => cluster.api.request('POST', `${path}?dryRun=All`, { body });
      const logged = (door: string): boolean =>
        guard
          .logs()
          .split('\n')
          .some((line) => line.includes(name) && line.includes(`"door":"${door}"`));
      await eventually(async () => {
        await dryRun(configMaps(watched), pluginConfigMap(name, ['cat', 'manifests.yaml']));
        await dryRun(deployments(watched), deployment(name, REPO_SERVER_POD));
        return logged('validate') && logged('mutate');
      });
    },
    async stop() {
      await guard.kill();
      await proxy.close();
    },
    async uninstall() {
      try {
        await succeed(cluster.helm(['uninstall', RELEASE, '-n', RELEASE, '--ignore-not-found']));
      } finally {
        await guard.stop();
      }
    },
  };
  return guard;
}
