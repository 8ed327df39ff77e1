import { setTimeout as sleep } from 'node:timers/promises';
import { type Refreshed, refreshSidecars, type SidecarChange } from '../../admission/refresh.ts';
import { isFailedRead, ObjectLoader } from '../../engine/object-loader.ts';
import { dig, mapOf } from '../../model/fields.ts';
import { type Kind, type KubeObject, WORKLOAD_KINDS } from '../../model/object.ts';
import { StatusError } from '../../sources/cluster/api.ts';
import { Backoff } from '../../sources/cluster/backoff.ts';
import { LIMITS } from '../../text/limits.ts';
import { messageOf, quote } from '../../text/quote.ts';
import { parseKept } from '../cache.ts';
import type { LeaderContext } from '../context.ts';
import { digestOf } from '../digest.ts';
import { referenceTo } from '../events.ts';
import { liveSource, unreadError } from '../live-source.ts';
import { checksumsOf } from './checksums.ts';
import { changingPatch, recordOf, tidyingPatch } from './patches.ts';
import { labelOf, patchWorkload, readWorkload } from './workload-api.ts';

/** The latest write of sidecars to one workload. */
interface Attempt {
  /** A digest of the additions that it asked for. */
  wanted: string;
  /** A digest of the template that was stored. Undefined if the write failed. */
  stored: string | undefined;
  backoff: Backoff;
  /** The same sidecars are not asked for again before this. */
  notBefore: number;
}

/** A rollout updates the status several times, and each update fails the precondition. */
const MOST_CONFLICTS = 8;
const CONFLICT_PAUSE_MS = 100;
const PLAN_TIMEOUT_MS = 30_000;
const LONGEST_PAUSE_MS = 10 * 60_000;

const REASONS: Record<SidecarChange['action'], string> = {
  added: 'SidecarAdded',
  updated: 'SidecarUpdated',
  removed: 'SidecarRemoved',
};

function templateDigest({ body }: KubeObject): string {
  return digestOf(dig(body, 'spec', 'template'));
}

/** Whether a change to a cached workload is more than one of its status. */
export function concernsWriter(kind: Kind, before: string | undefined, after: string | undefined): boolean {
  if (before === undefined || after === undefined) return true;
  const [earlier, later] = [before, after].map((text) => {
    const object = parseKept(kind, text);
    const { annotations, ownerReferences } = mapOf(object.body.metadata);
    return digestOf(templateDigest(object), annotations, ownerReferences, tidyingPatch(object).length);
  });
  return earlier !== later;
}

/**
 * Brings the sidecars of every repo-server up to date. The cache only says when to look: each plan is made from the
 * API server's own answers, so a watch that lags can never remove a sidecar.
 */
export class SidecarWriter {
  /** By the workload's uid. */
  private readonly attempts = new Map<string, Attempt>();

  constructor(private readonly context: LeaderContext) {}

  async run(): Promise<number | undefined> {
    const { cache } = this.context;
    if (!cache.isSynced(['ConfigMap', ...WORKLOAD_KINDS])) return undefined;
    const workloads = cache.objects(WORKLOAD_KINDS);
    const uids = new Set(workloads.map((workload) => referenceTo(workload).uid));
    for (const uid of this.attempts.keys()) if (!uids.has(uid)) this.attempts.delete(uid);

    let againMs = Infinity;
    const errors: unknown[] = [];
    for (const workload of workloads) {
      try {
        againMs = Math.min(againMs, await this.reconcile(workload));
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
    return againMs;
  }

  /** Resolves to the time after which the workload needs another look. */
  private async reconcile(known: KubeObject): Promise<number> {
    const { api } = this.context;
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      if (conflicts > 0) await sleep(conflicts * CONFLICT_PAUSE_MS);
      const stored = await readWorkload(api, known);
      if (!stored) return Infinity;
      const plan = await this.plan(stored);
      const pauseMs = plan.patch.length > 0 ? await this.pauseBefore(stored, plan) : Infinity;
      if (pauseMs > 0) {
        await this.tidy(stored);
        return pauseMs;
      }
      const written = await this.write(stored, plan);
      if (written === 'conflict') continue;
      if (written !== 'failed') await this.tidy(written);
      // The next look sees whether the write had its effect. One that had none gives no watch event.
      return 0;
    }
    throw new Error(`${labelOf(known)} changed under each of ${MOST_CONFLICTS} writes`);
  }

  private async plan(stored: KubeObject): Promise<Refreshed> {
    const { engine, settings } = this.context;
    const deadline = performance.now() + PLAN_TIMEOUT_MS;
    const images = this.context.images?.forReview({ deadline, decides: false, namesHosts: false });
    const loader = new ObjectLoader(liveSource(this.context), { deadline, images, mostLookups: LIMITS.lookups });
    const plan = await loader.settle(() => refreshSidecars(engine, stored, loader, settings));
    const unread = loader.unread.find(isFailedRead);
    if (!unread) return plan;
    await this.tidy(stored);
    throw unreadError(unread);
  }

  /** Each write may roll the Pods, so the same one is repeated ever more slowly, and not at all if it had no effect. */
  private async pauseBefore(stored: KubeObject, plan: Refreshed): Promise<number> {
    const attempt = this.attemptFor(stored, plan);
    if (attempt.stored !== templateDigest(stored)) return Math.max(attempt.notBefore - performance.now(), 0);
    const message =
      'The sidecars were written, but something else was stored: another mutating webhook probably changes them. ' +
      'They are not written again until the workload or a plugin changes.';
    await this.warn(stored, attempt, 'SidecarWriteAltered', message);
    return Infinity;
  }

  private attemptFor(stored: KubeObject, plan: Refreshed): Attempt {
    const { uid } = referenceTo(stored);
    const wanted = digestOf(recordOf(plan.object), [...checksumsOf(plan.object)]);
    let attempt = this.attempts.get(uid);
    if (attempt?.wanted !== wanted) {
      attempt = { wanted, stored: undefined, backoff: new Backoff(2000, LONGEST_PAUSE_MS), notBefore: 0 };
      this.attempts.set(uid, attempt);
    } else if (performance.now() > attempt.notBefore + 2 * LONGEST_PAUSE_MS) attempt.backoff.reset();
    return attempt;
  }

  private async write(stored: KubeObject, plan: Refreshed): Promise<KubeObject | 'conflict' | 'failed'> {
    const { api, signal, failed } = this.context;
    const attempt = this.attemptFor(stored, plan);
    let written: KubeObject | undefined;
    try {
      written = await patchWorkload(api, stored, changingPatch(plan));
    } catch (error) {
      signal.throwIfAborted();
      attempt.stored = undefined;
      attempt.notBefore = performance.now() + attempt.backoff.next(error);
      if (error instanceof StatusError && error.status !== 429)
        await this.warn(stored, attempt, 'SidecarWriteRefused', `The sidecars stay as they were: ${messageOf(error)}`);
      else failed('sidecars', error);
      return 'failed';
    }
    if (!written) return 'conflict';
    attempt.stored = templateDigest(written);
    attempt.notBefore = performance.now() + attempt.backoff.next();
    if (attempt.stored !== templateDigest(stored)) await this.announce(written, plan.changes);
    return written;
  }

  private async tidy(workload: KubeObject): Promise<void> {
    const { api } = this.context;
    let stored: KubeObject | undefined = workload;
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const patch = stored ? tidyingPatch(stored) : [];
      if (!stored || patch.length === 0 || (await patchWorkload(api, stored, patch))) return;
      await sleep((conflicts + 1) * CONFLICT_PAUSE_MS);
      stored = await readWorkload(api, workload);
    }
    throw new Error(`${labelOf(workload)} changed under each of ${MOST_CONFLICTS} writes`);
  }

  private async announce(written: KubeObject, changes: readonly SidecarChange[]): Promise<void> {
    const { metrics, log, record } = this.context;
    const about = referenceTo(written);
    const occasion = dig(written.body, 'metadata', 'generation');
    log.info({ kind: about.kind, namespace: about.namespace, name: about.name, changes }, 'wrote sidecars');
    for (const { action, container } of changes) {
      metrics.sidecarChanges.inc({ action });
      const message = `Sidecar ${quote(container)} was ${action}, to match the plugins' ConfigMaps.`;
      await record({ about, type: 'Normal', reason: REASONS[action], message, occasion });
    }
  }

  private async warn(stored: KubeObject, { wanted }: Attempt, reason: string, message: string): Promise<void> {
    this.context.failed('sidecars', new Error(`${labelOf(stored)}: ${message}`));
    await this.context.record({ about: referenceTo(stored), type: 'Warning', reason, message, occasion: wanted });
  }
}
