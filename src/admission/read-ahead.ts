import { LRUCache } from 'lru-cache';
import type { ObjectLoader } from '../engine/object-loader.ts';
import { pluginConfigMaps } from '../model/argocd/plugin-config-maps.ts';
import type { KubeObject } from '../model/object.ts';
import { identityOf } from '../model/object-set.ts';

const KEPT_CHARACTERS = 1024 * 1024;

/**
 * Reads the plugin ConfigMaps of a workload, which its review is sure to need. They seldom change, so the review
 * starts on the copies that were read last, while it waits. That result counts only if the read returns the same.
 */
export class ReadAhead {
  private readonly copies = new LRUCache<string, KubeObject>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: ({ body }) => JSON.stringify(body).length,
  });

  /** Like `loader.settle`. Each call of `newAttempt` starts the review afresh, with its whole budget of steps. */
  async settle<T extends object>(loader: ObjectLoader, workload: KubeObject, newAttempt: () => () => T): Promise<T> {
    const { namespace } = workload;
    const wanted = pluginConfigMaps(workload).map((name) => ({ kind: 'ConfigMap', namespace, name }) as const);
    const copies = wanted.flatMap((each) => this.copies.get(identityOf(each)) ?? []);
    // Whatever goes wrong with an old copy must not decide the review.
    const early =
      copies.length === wanted.length && (await loader.speculate(copies, newAttempt()).catch(() => undefined));
    if (early) return early;
    await loader.preload(wanted);
    const result = await loader.settle(newAttempt());
    for (const each of wanted) this.keep(identityOf(each), loader.peek(each));
    return result;
  }

  private keep(key: string, configMap: KubeObject | undefined): void {
    if (!configMap) this.copies.delete(key);
    else if (configMap !== this.copies.get(key)) this.copies.set(key, configMap);
  }
}
