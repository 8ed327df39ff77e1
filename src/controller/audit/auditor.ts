import { buildsSidecars } from '../../admission/planner.ts';
import { AUDITED_KINDS } from '../../audit/installation.ts';
import { present } from '../../model/lookup.ts';
import { cachedSource } from '../cached-source.ts';
import type { LeaderContext } from '../context.ts';
import { createEvent, type Event, nameOfEvent } from '../events.ts';
import { isWorthRetrying, unreadError } from '../live-source.ts';
import type { Lookups } from './protocol.ts';
import { auditInThread } from './thread.ts';

const EVENT_RETRY_MS = 60_000;

function lookupsFor(context: LeaderContext): Lookups {
  const source = cachedSource(context);
  const none = (): Promise<never> => Promise.reject(new Error('images are not read'));
  return {
    ...(context.images?.patiently ?? { mayContact: () => false, resolve: none, read: none }),
    get: (kind, namespace, name) => source.get(kind, namespace, name),
    can: (question) => source.can(question),
    async list(collection) {
      const texts = context.cache.texts(collection);
      if (texts) return present(texts);
      const listed = await source.list(collection.kind, collection.namespace);
      return listed.state === 'present' ? present(listed.value.map(({ body }) => JSON.stringify(body))) : listed;
    },
  };
}

/** Audits what is in the cache, and reports through the gauge and Events. */
export class Auditor {
  /** The names of the latest audit's Events that have been created. */
  private readonly reported = new Set<string>();

  constructor(private readonly context: LeaderContext) {}

  async run(): Promise<number | undefined> {
    const { engine, cache, images, metrics, signal, failed } = this.context;
    if (!cache.isSynced(AUDITED_KINDS)) return undefined;
    const input = {
      config: engine.config,
      collections: cache.collections,
      readsImages: images !== undefined,
      buildsSidecars: buildsSidecars(this.context.settings),
    };
    const { counts, events, crashes, unread } = await auditInThread(input, lookupsFor(this.context), signal);
    signal.throwIfAborted();
    // A finding that needs the object would seem to be mended.
    const gap = unread.find(isWorthRetrying);
    if (gap) throw unreadError(gap);

    for (const { rule, error } of crashes) failed('audit', new Error(`[${rule}] threw and was skipped: ${error}`));
    metrics.findings.reset();
    for (const { rule, severity, count } of counts) metrics.findings.set({ rule, severity }, count);
    const isReported = await this.report(events);
    metrics.audits.inc();
    return isReported ? undefined : EVENT_RETRY_MS;
  }

  /** Resolves to false if an Event could not be created. */
  private async report(events: readonly Event[]): Promise<boolean> {
    const { api, log, signal, failed } = this.context;
    const byName = new Map(events.map((event) => [nameOfEvent(event), event]));
    for (const name of this.reported) if (!byName.has(name)) this.reported.delete(name);
    // One namespace may refuse Events, for a quota or because it is being deleted.
    const refusing = new Set<string>();
    for (const [eventName, event] of byName) {
      const { kind, namespace, name } = event.about;
      if (this.reported.has(eventName) || refusing.has(namespace)) continue;
      try {
        if (await createEvent(api, event)) log.warn({ kind, namespace, name, finding: event.message }, 'audit');
        this.reported.add(eventName);
      } catch (error) {
        signal.throwIfAborted();
        failed('events', error);
        refusing.add(namespace);
      }
    }
    return refusing.size === 0;
  }
}
