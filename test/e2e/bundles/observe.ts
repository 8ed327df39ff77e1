// Really runs a bundle: applies it, follows the repo-server's Pod, and has it render.
import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasStandIn, pushStandIn } from '../images/stand-ins.ts';
import { apply, createNamespace, read, request } from '../node/client.ts';
import { type Bundle, containersOf, readBundle, type Request, runsRepoServer, Unrunnable } from './bundle.ts';
import {
  complaints,
  containerFault,
  eventFault,
  isInitialized,
  isRunning,
  logOf,
  misfit,
  pluginServersOf,
} from './pod.ts';
import { relocate } from './relocate.ts';
import { generateManifests, getAppDetails, Unreachable } from './repo-server.ts';
import { shortcomingBehind } from './shortcomings.ts';

export interface Observation {
  outcome: 'works' | 'fails' | 'unrunnable';
  stage?: 'apply' | 'init' | 'start' | 'render' | 'parameters';
  /** The real error text, or what the node lacks. */
  error?: string;
}

export const NO_OBJECTS = 'the render succeeded, and gave no objects';
export const SHARED_SOCKET = 'two plugin servers listen on one socket, so only one can be reached';

const POLL_MS = 400;
const PATIENCE_MS = 180_000;
/** A plugin server that logs only warnings never says that it serves. */
const SILENCE_MS = 30_000;
/** A socket outlives its server, and shows a crash that the container's log may not show yet. */
const DEAD_SOCKET = /dial unix \S+: connect: connection refused/;

const WORKS: Observation = { outcome: 'works' };
const fails = (stage: Observation['stage'], error: string): Observation => ({ outcome: 'fails', stage, error });

export async function observe(text: string): Promise<Observation> {
  try {
    const bundle = await readBundle(text);
    await pushImages(bundle);
    return await runInNamespace(bundle, `bundle-${randomUUID().slice(0, 8)}`);
  } catch (error) {
    if (error instanceof Unrunnable) return { outcome: 'unrunnable', error: error.message };
    throw error;
  }
}

async function pushImages({ repoServer }: Bundle): Promise<void> {
  const images = containersOf(repoServer.spec.template).flatMap(({ image }) => image ?? []);
  const unknown = images.find((image) => !hasStandIn(image));
  if (unknown) throw new Unrunnable(`there is no stand-in for the image ${unknown}`);
  for (const image of images) await pushStandIn(image);
}

async function runInNamespace(bundle: Bundle, namespace: string): Promise<Observation> {
  const since = Date.now();
  await createNamespace(namespace);
  try {
    const { status, stderr } = await apply(relocate(bundle, namespace));
    const observation = status === 0 ? await follow(bundle, namespace) : fails('apply', stderr.trim());
    const address = (await podIn(namespace))?.status.podIP;
    const shortcoming = observation.error && shortcomingBehind(observation.error, bundle, { address, since });
    if (shortcoming) throw new Unrunnable(shortcoming);
    return observation;
  } finally {
    // The namespace controller waits five seconds before it starts, and the Pod should not.
    await request('DELETE', `/apis/apps/v1/namespaces/${namespace}/deployments`);
    await request('DELETE', `/api/v1/namespaces/${namespace}`);
  }
}

const podIn = async (namespace: string) => (await read(`/api/v1/namespaces/${namespace}/pods`)).items[0];

async function startFault(namespace: string, pod): Promise<Observation | undefined> {
  if (pod && misfit(pod)) throw new Unrunnable(`its Pod does not fit the node: ${misfit(pod)}`);
  const error = (pod && containerFault(pod)) ?? (await eventFault(namespace));
  if (!error) return undefined;
  if (!pod) return fails('apply', error);
  return fails(isInitialized(pod) ? 'start' : 'init', error);
}

/** Follows the Pod to its first fault, or to the repo-server's answers. */
async function follow(bundle: Bundle, namespace: string): Promise<Observation> {
  let pod;
  let runningSince = Infinity;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    pod = await podIn(namespace);
    const fault = await startFault(namespace, pod);
    if (fault) return fault;
    if (!isRunning(pod)) continue;

    runningSince = Math.min(runningSince, Date.now());
    const servers = pluginServersOf(pod);
    const sockets = servers.flatMap(({ socket }) => socket ?? []);
    const isSilent = sockets.length < servers.length;
    if (isSilent && Date.now() - runningSince < SILENCE_MS) continue;
    if (isSilent && bundle.requests.length === 0)
      throw new Unrunnable('neither a log nor an Application names a plugin');
    const observation = await askIfListening(bundle, pod, sockets);
    // A server can crash just after it says that it serves. The crash is then the cause, and a later poll reports it.
    const mayHaveCrashed = DEAD_SOCKET.test(observation?.error ?? '') && Date.now() - runningSince < SILENCE_MS;
    if (observation && !mayHaveCrashed && !pluginServersOf(pod).some(({ hasCrashed }) => hasCrashed))
      return observation;
  }
  const unfinished = pod?.status.initContainerStatuses?.find(({ state }) => state.running);
  if (unfinished && !isInitialized(pod))
    return fails('init', `the Pod stays in Init, because container ${unfinished.name} does not end`);
  throw new Unrunnable(`no answer within ${PATIENCE_MS / 1000} s: ${JSON.stringify(pod?.status)}`);
}

async function askIfListening(bundle: Bundle, pod, sockets: string[]): Promise<Observation | undefined> {
  if (new Set(sockets).size < sockets.length) return fails('start', SHARED_SOCKET);
  try {
    for (const each of requestsFor(bundle, sockets)) {
      const observation = await ask(bundle, pod, each);
      if (observation !== WORKS) return observation;
    }
    return WORKS;
  } catch (error) {
    if (error instanceof Unreachable) return undefined;
    throw error;
  }
}

/** Without an Application, each plugin is asked for by its name. With no plugin either, discovery gets its turn. */
function requestsFor({ requests }: Bundle, sockets: string[]): Request[] {
  if (requests.length > 0) return requests;
  const plugins = sockets.length > 0 ? sockets.map((socket) => ({ name: basename(socket, '.sock') })) : [{}];
  return plugins.map((plugin) => ({ appName: 'demo', destination: 'prod', source: { plugin } }));
}

async function ask(bundle: Bundle, pod, request: Request): Promise<Observation> {
  const { manifests = [], error } = await generateManifests(pod.status.podIP, request, bundle.settings);
  if (error) {
    // Why a plugin was passed over is only in the repo-server's log.
    const log = /find (cmp-server )?plugin/.test(error)
      ? logOf(pod, pod.spec.containers.find(runsRepoServer).name)
      : '';
    return fails('render', `${error}\n${complaints(log)}`.trim());
  }
  if (manifests.length === 0) return fails('render', NO_OBJECTS);
  if (!request.source.plugin || !/\bdynamic\b/.test(JSON.stringify(bundle.others))) return WORKS;
  const details = await getAppDetails(pod.status.podIP, request);
  return details.error ? fails('parameters', details.error) : WORKS;
}
