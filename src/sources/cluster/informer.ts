import { setTimeout as sleep } from 'node:timers/promises';
import { dig, type Fields, textOf } from '../../model/fields.ts';
import { type Kind, KINDS, type KubeObject, objectOf } from '../../model/object.ts';
import { messageOf } from '../../text/quote.ts';
import { type Api, StatusError } from './api.ts';
import { Backoff } from './backoff.ts';
import { readList } from './list.ts';
import { collectionPath } from './paths.ts';
import { watch, WATCH_TIMING, type WatchTiming } from './watch.ts';

export interface InformerOptions {
  kind: Kind;
  /** Empty for all namespaces. */
  namespace: string;
  /** What to keep of an object, or undefined to drop it. */
  abridge: (object: KubeObject) => Fields | undefined;
  /** Is called for each watch event, with the JSON that was kept before and that is kept now. */
  changed: (object: KubeObject, before: string | undefined, after: string | undefined) => void;
  /** Is called when the informer has caught up, after which any object may have changed. */
  synced: () => void;
  failed: (error: unknown) => void;
  timing?: WatchTiming;
}

const LIST_TIMEOUT_MS = 60_000;
/** A watch that ends sooner than this is not started again at once. */
const SHORT_WATCH_MS = 1000;
/** The kind is gone, the version is too old, or it is newer than the server's, as after a restore of etcd. */
const NEEDS_LIST = new Set([404, 410, 504]);

/** Keeps a collection up to date with one list and then watches. */
export class Informer {
  /** False until the first list is complete, and from any failure until the informer has caught up again. */
  isSynced = false;
  /** False while the API server lacks the kind's CRD. The collection is then empty. */
  isServed = false;
  /** JSON by namespace and name. A text is smaller than its objects, and costs the garbage collector nothing. */
  private kept = new Map<string, string>();
  /** Where the next watch starts. Empty when a list is needed. */
  private resourceVersion = '';
  private readonly path: string;

  constructor(
    private readonly api: Api,
    readonly options: InformerOptions,
  ) {
    this.path = collectionPath(options.kind, options.namespace);
  }

  /** The JSON of what is kept, by `namespace/name`. */
  get texts(): ReadonlyMap<string, string> {
    return this.kept;
  }

  /** Never rejects. To end it, abort the signal and close the connection. */
  async run(signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(500, 30_000);
    while (!signal.aborted) {
      let pauseMs = 0;
      try {
        if (!this.resourceVersion) await this.list();
        const started = performance.now();
        if (this.isServed) await this.watch();
        if (performance.now() - started < SHORT_WATCH_MS) pauseMs = backoff.next();
        else backoff.reset();
      } catch (error) {
        this.isSynced = false;
        const status = error instanceof StatusError ? error.status : 0;
        if (NEEDS_LIST.has(status)) this.resourceVersion = '';
        if (status !== 410 && !signal.aborted) this.options.failed(error);
        pauseMs = backoff.next(error);
      }
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  /** What is kept is replaced only by a whole list, so a failure never looks like a deletion. */
  private async list(): Promise<void> {
    const { kind, namespace } = this.options;
    const listed = new Map<string, string>();
    let resourceVersion = '';
    try {
      // A page may be read twice, and only the objects that are returned belong to the final list.
      const texts = new WeakMap<KubeObject, string>();
      const keeps = (object: KubeObject): boolean => {
        const text = this.textOf(object);
        object.body = {};
        if (text !== undefined) texts.set(object, text);
        return text !== undefined;
      };
      const objects = await readList(this.api, this.path, {
        kind,
        namespace,
        keeps,
        searches: undefined,
        limits: undefined,
        request: { timeoutMs: LIST_TIMEOUT_MS, patient: true },
        onPage: (_kind, _count, version) => (resourceVersion = version),
      });
      for (const object of objects) listed.set(keyOf(object), texts.get(object) ?? '');
      if (!resourceVersion && KINDS[kind] !== 'argoproj.io') throw new Error('the list has no resourceVersion');
    } catch (cause) {
      throw new Error(`cannot list ${this.path}: ${messageOf(cause)}`, { cause });
    }
    const isNews = !this.isSynced || resourceVersion !== '';
    this.kept = listed;
    this.resourceVersion = resourceVersion;
    this.isServed = resourceVersion !== '';
    this.isSynced = true;
    if (isNews) this.options.synced();
  }

  private watch(): Promise<void> {
    const { kind, namespace, changed, synced, timing = WATCH_TIMING } = this.options;
    const opened = (): void => {
      if (this.isSynced) return;
      this.isSynced = true;
      synced();
    };
    const event = (type: string, body: Fields): void => {
      this.resourceVersion = textOf(dig(body, 'metadata', 'resourceVersion'));
      if (type === 'BOOKMARK') return;
      const object = objectOf(kind, body, namespace);
      const before = this.kept.get(keyOf(object));
      const after = type === 'DELETED' ? undefined : this.textOf(object);
      if (after === undefined) this.kept.delete(keyOf(object));
      else this.kept.set(keyOf(object), after);
      changed(object, before, after);
    };
    return watch(this.api, this.path, this.resourceVersion, { opened, event }, timing);
  }

  private textOf(object: KubeObject): string | undefined {
    const abridged = this.options.abridge(object);
    return abridged && JSON.stringify(abridged);
  }
}

function keyOf({ namespace, name }: KubeObject): string {
  return `${namespace}/${name}`;
}
