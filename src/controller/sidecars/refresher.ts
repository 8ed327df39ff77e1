// The key of a cached manifest holds nothing of the plugin, so a changed plugin has no effect until a hard refresh.
// Argo CD v3.5.1, reposerver/cache/cache.go (manifestKey).

import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isFailedRead, ObjectLoader } from '../../engine/object-loader.ts';
import { type KubeObject, WORKLOAD_KINDS } from '../../model/object.ts';
import { identityOf } from '../../model/object-set.ts';
import { isReady } from '../../model/pod/readiness.ts';
import { FIELD_MANAGER } from '../../mutation/owners.ts';
import { StatusError } from '../../sources/cluster/api.ts';
import { objectPath } from '../../sources/cluster/paths.ts';
import { matchesWildcard } from '../../text/wildcard.ts';
import { cachedSource } from '../cached-source.ts';
import type { LeaderContext } from '../context.ts';
import { referenceTo } from '../events.ts';
import { unreadError } from '../live-source.ts';
import { podsOf } from '../rollout.ts';
import { isAffected } from './affected.ts';
import {
  type Account,
  afterRollout,
  duringRollout,
  formatLedger,
  type Ledger,
  type Owed,
  parseLedger,
} from './ledger.ts';
import { servedBy, settledPod, versionsIn } from './served.ts';

/** Each hard refresh is a render, so five a second leave the repo-server time for its other work. */
const PAUSE_MS = 200;
/** Applications that are looked at in one turn of the event loop. */
const SLICE = 100;

const HARD_REFRESH = { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'hard' } } };

/** A refusal of this one Application, as by a policy. Any other failure would be the same for the rest. */
function isRefusalOfObject({ status, message }: StatusError): boolean {
  return status === 400 || status === 422 || (status === 403 && !message.includes('cannot patch resource'));
}

/** Hard-refreshes the Applications of a plugin once every Pod serves its new version. */
export class Refresher {
  private readonly ledger: Ledger;

  constructor(
    private readonly context: LeaderContext,
    private readonly lease: { handover: string },
  ) {
    this.ledger = parseLedger(lease.handover);
  }

  async run(): Promise<undefined> {
    const { cache } = this.context;
    if (!this.isSynced()) return;
    const workloads = cache.objects(WORKLOAD_KINDS);
    const identities = new Set(workloads.map(identityOf));
    for (const identity of this.ledger.keys()) if (!identities.has(identity)) this.note(identity, undefined);
    for (const workload of workloads) await this.follow(workload);
  }

  private isSynced(): boolean {
    return this.context.cache.isSynced([...WORKLOAD_KINDS, 'Pod', 'ConfigMap', 'Application']);
  }

  /** The Pod that stands for all of a workload's, as the cache has them now. Undefined during a rollout. */
  private settledPodOf({ kind, namespace, name }: KubeObject): KubeObject | undefined {
    const { cache } = this.context;
    const workload = this.isSynced() ? cache.get(kind, namespace, name) : undefined;
    return workload && settledPod(workload, podsOf(workload, cache.objects(['Pod'])));
  }

  private async follow(workload: KubeObject): Promise<void> {
    const { engine, cache } = this.context;
    const identity = identityOf(workload);
    const before = this.ledger.get(identity) ?? { served: [] };
    const pod = this.settledPodOf(workload);
    if (!pod) {
      const running = podsOf(workload, cache.objects(['Pod'])).filter(isReady);
      return this.note(identity, duringRollout(before, running.map(versionsIn)));
    }

    const loader = new ObjectLoader(cachedSource(this.context));
    const { account, tenants } = await loader.settle(() => {
      const analysis = engine.context(loader, [pod]);
      const account = afterRollout(before, servedBy(pod, analysis, before.served));
      return { account, tenants: account.owed ? analysis.tenantsOf(pod.namespace) : [] };
    });
    const unread = loader.unread.find(isFailedRead);
    if (unread) throw unreadError(unread);
    this.note(identity, account);
    if (account.owed && cache.isServed('Application'))
      await this.refreshAll(workload, pod, account, account.owed, [pod.namespace, ...tenants]);
  }

  /** It stops when another rollout starts, whose end triggers the rest. */
  private async refreshAll(
    workload: KubeObject,
    pod: KubeObject,
    { served }: Account,
    owed: Owed,
    namespaces: readonly string[],
  ): Promise<void> {
    const { cache, signal, log } = this.context;
    const keys = cache.keys('Application').filter((key) => key > owed.after);
    let count = 0;
    for (const [index, key] of keys.sort().entries()) {
      if (index % SLICE === 0) await nextTurn(undefined, { signal });
      const [namespace = '', name = ''] = key.split('/');
      if (!namespaces.some((pattern) => matchesWildcard(pattern, namespace))) continue;
      const application = cache.get('Application', namespace, name);
      if (!application || !isAffected(application, served, owed)) continue;
      if (count++ > 0) await sleep(PAUSE_MS, undefined, { signal });
      const current = this.settledPodOf(workload);
      if (!current || !isDeepStrictEqual(versionsIn(current), versionsIn(pod))) return;
      await this.refresh(application);
      this.note(identityOf(workload), { served, owed: { ...owed, after: key } });
    }
    this.note(identityOf(workload), { served });
    const { plugins, lostDiscovery } = owed;
    log.info({ namespace: pod.namespace, plugins, lostDiscovery, applications: count }, 'refreshed Applications');
  }

  private async refresh(application: KubeObject): Promise<void> {
    const { api, metrics, failed, record } = this.context;
    const response = await api.request('PATCH', `${objectPath(application)}?fieldManager=${FIELD_MANAGER}`, {
      body: HARD_REFRESH,
      contentType: 'application/merge-patch+json',
    });
    if (response.status === 200) metrics.refreshes.inc();
    if (response.status === 200 || response.status === 404) return;
    const error = new StatusError(`refresh Application ${application.namespace}/${application.name}`, response);
    if (!isRefusalOfObject(error)) throw error;
    failed('refresh', error);
    const message = `Its plugin has changed, so it needs a hard refresh: ${error.message}`;
    await record({ about: referenceTo(application), type: 'Warning', reason: 'RefreshRefused', message });
  }

  private note(identity: string, account: Account | undefined): void {
    // A later leader has its own ledger.
    this.context.signal.throwIfAborted();
    if (account && account.served.length > 0) this.ledger.set(identity, account);
    else this.ledger.delete(identity);
    this.lease.handover = formatLedger(this.ledger);
  }
}
