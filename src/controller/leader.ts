import { setMaxListeners } from 'node:events';
import { buildsSidecars } from '../admission/planner.ts';
import { isWorkloadKind, type Kind, type KubeObject, WORKLOAD_KINDS } from '../model/object.ts';
import type { Api } from '../sources/cluster/api.ts';
import type { Connection } from '../sources/cluster/connect.ts';
import { Auditor } from './audit/auditor.ts';
import { Cache } from './cache.ts';
import type { LeaderContext, Services } from './context.ts';
import { createEvent } from './events.ts';
import type { Lease } from './lease.ts';
import type { TaskName } from './metrics.ts';
import { Refresher } from './sidecars/refresher.ts';
import { concernsWriter, SidecarWriter } from './sidecars/writer.ts';
import { type Schedule, Task, type Work } from './task.ts';

const PERIOD_MS = 5 * 60_000;
/** Long enough for `kubectl apply` and Helm to send the rest of a bundle. */
const SIDECARS: Schedule = { quietMs: 2000, patienceMs: 15_000, periodMs: PERIOD_MS };
/** The pause lets the Service's endpoints follow the Pods. */
const REFRESH: Schedule = { quietMs: 2000, patienceMs: 10_000, periodMs: PERIOD_MS };
const AUDIT = { quietMs: 3000, patienceMs: 60_000 };

/** The process may have been frozen since it last looked at the Lease, so each write looks again. */
function whileHeld(api: Api, lease: Lease): Api {
  return {
    request: (method, path, options) =>
      method === 'GET' || lease.isHeld
        ? api.request(method, path, options)
        : Promise.reject(new Error('the Lease could not be renewed in time')),
  };
}

/** Starts the informers and the tasks that they trigger. The signal ends them all, and closes the connection. */
export function lead(services: Services, connection: Connection, lease: Lease, signal: AbortSignal): void {
  const { settings, failed } = services;
  // Every informer that is pausing listens to it.
  setMaxListeners(Infinity, signal);
  signal.addEventListener('abort', () => connection.close());
  const api = whileHeld(connection, lease);
  const cache = new Cache(api, settings, { changed, synced, failed: (error) => failed('watch', error) });
  const record: LeaderContext['record'] = (event) =>
    createEvent(api, event).then(
      () => undefined,
      (error: unknown) => (signal.aborted ? undefined : failed('events', error)),
    );
  const context: LeaderContext = { ...services, api, cache, signal, record };
  const task = (name: TaskName, schedule: Schedule, work: Work): Task =>
    new Task(work, schedule, (error) => failed(name, error), signal);

  const writes = buildsSidecars(settings);
  const [writer, refresher, auditor] = [
    new SidecarWriter(context),
    new Refresher(context, lease),
    new Auditor(context),
  ];
  const sidecars = writes ? task('sidecars', SIDECARS, () => writer.run()) : undefined;
  // Both would otherwise judge a workload that is about to change.
  const afterWrites =
    (work: Work): Work =>
    async () => {
      await sidecars?.caughtUp();
      return work();
    };
  const refresh = writes
    ? task(
        'refresh',
        REFRESH,
        afterWrites(() => refresher.run()),
      )
    : undefined;
  const audit = task(
    'audit',
    { ...AUDIT, periodMs: settings.auditIntervalMs },
    afterWrites(() => auditor.run()),
  );

  function synced(kind: Kind): void {
    if (kind === 'ConfigMap' || isWorkloadKind(kind)) sidecars?.trigger();
    refresh?.trigger();
    audit.trigger();
  }

  function changed(object: KubeObject, before: string | undefined, after: string | undefined): void {
    const { kind } = object;
    // A ConfigMap that is not kept may still hold a sidecar's scripts or settings.
    if (before === after && !(kind === 'ConfigMap' && cache.mentions(WORKLOAD_KINDS, object))) return;
    if (kind === 'ConfigMap' || (isWorkloadKind(kind) && concernsWriter(kind, before, after))) sidecars?.trigger();
    if (!kind.startsWith('Application')) refresh?.trigger();
    audit.trigger();
  }

  void cache.run(signal);
}
