// The entry point of the thread that runs one audit.

import { parentPort, workerData } from 'node:worker_threads';
import { auditInstallation } from '../../audit/installation.ts';
import { Engine } from '../../engine/engine.ts';
import { ObjectLoader } from '../../engine/object-loader.ts';
import { present, UNKNOWN_LOOKUP, valueOf } from '../../model/lookup.ts';
import { isWorkloadKind, type KubeObject } from '../../model/object.ts';
import type { ImageSource, ObjectSource } from '../../model/source.ts';
import { NOT_YET_BUILT } from '../../mutation/sidecars/select.ts';
import { type ImageSteps, lookUpImage } from '../../sources/registry/source.ts';
import { parseKept } from '../cache.ts';
import { isOutdated, isTerminating, podsOf } from '../rollout.ts';
import { countsOf, eventsFor } from './findings.ts';
import type { AuditInput, Lookups, Reply, WorkerMessage } from './protocol.ts';

const { config, collections, readsImages, buildsSidecars } = workerData as AuditInput;
const waiting = new Map<number, (reply: Reply) => void>();
let questions = 0;

function send(message: WorkerMessage): void {
  parentPort?.postMessage(message);
}

async function ask<M extends keyof Lookups>(
  method: M,
  ...args: Parameters<Lookups[M]>
): Promise<Awaited<ReturnType<Lookups[M]>>> {
  const id = questions++;
  const { value, error } = await new Promise<Reply>((resolve) => {
    waiting.set(id, resolve);
    send({ id, method, args });
  });
  waiting.delete(id);
  if (error !== undefined) throw new Error(error);
  return value as Awaited<ReturnType<Lookups[M]>>;
}

const source: ObjectSource = {
  get: (kind, namespace, name) => ask('get', kind, namespace, name),
  can: (question) => ask('can', question),
  async list(kind, namespace) {
    const texts = await ask('list', { kind, namespace });
    return texts.state === 'present' ? present(texts.value.map((text) => parseKept(kind, text))) : texts;
  },
};

const steps: ImageSteps = {
  resolve: (reference) => ask('resolve', reference),
  read: (resolved, architecture) => ask('read', resolved, architecture),
};

const images: ImageSource = async (question) =>
  (await ask('mayContact', question.reference)) ? lookUpImage(steps, question) : UNKNOWN_LOOKUP;

/** A Pod that a rollout is replacing runs an older plugin, and that is no fault. */
function withoutLeavingPods(objects: readonly KubeObject[]): KubeObject[] {
  const pods = objects.filter(({ kind }) => kind === 'Pod');
  const outdated = objects
    .filter(({ kind }) => isWorkloadKind(kind))
    .flatMap((workload) => podsOf(workload, pods).filter((pod) => isOutdated(pod, workload)));
  const leaving = new Set([...outdated, ...pods.filter(isTerminating)]);
  return objects.filter((object) => !leaving.has(object));
}

parentPort?.on('message', (reply: Reply) => waiting.get(reply.id)?.(reply));
const loader = new ObjectLoader(source, { images: readsImages ? images : undefined });
const lists = await loader.settle(() => collections.map(({ kind, namespace }) => loader.list(kind, namespace)));
const objects = withoutLeavingPods(lists.flatMap((list) => valueOf(list) ?? []));
const { findings: all, crashes } = await auditInstallation(new Engine({ config }), objects, loader);
// Such a sidecar is about to be written. A write that fails has an Event of its own.
const findings = all.filter(({ cause }) => !(buildsSidecars && cause === NOT_YET_BUILT));
send({ report: { counts: countsOf(findings), events: eventsFor(findings), crashes, unread: loader.unread } });
