import { present } from '../model/lookup.ts';
import type { ObjectSource } from '../model/source.ts';
import { parseKept } from './cache.ts';
import type { LeaderContext } from './context.ts';
import { liveSource } from './live-source.ts';

/** Answers from the cache where it can. Only the API server can say that an object is absent. */
export function cachedSource(context: LeaderContext): ObjectSource {
  const { cache } = context;
  const live = liveSource(context);
  return {
    get(kind, namespace, name) {
      const kept = cache.get(kind, namespace, name);
      return kept ? present(kept) : live.get(kind, namespace, name);
    },
    list(kind, namespace, search) {
      const texts = cache.texts({ kind, namespace });
      return texts ? present(texts.map((text) => parseKept(kind, text))) : live.list(kind, namespace, search);
    },
    can: (question) => live.can(question),
  };
}
