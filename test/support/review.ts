import { applyPatch } from 'rfc6902';
import type { Decision, ReviewerSettings, WebhookType } from '../../src/admission/review.ts';
import { createReviewer } from '../../src/admission/reviewer.ts';
import { DEFAULT_CONFIG } from '../../src/engine/config.ts';
import { Engine } from '../../src/engine/engine.ts';
import { toObject } from '../../src/model/object.ts';
import { ObjectSet } from '../../src/model/object-set.ts';
import type { ImageNeed, ImageSource, ObjectReader, ObjectSource } from '../../src/model/source.ts';
import type { Rule } from '../../src/rules/rule.ts';
import { reviewOf } from './https.ts';

export function readerOf(objects: unknown[]): ObjectReader {
  return new ObjectSet(objects.flatMap((object) => toObject(object, 'argocd') ?? []));
}

/** A source that answers later, as a cluster does, from whatever `current` gives at that moment. */
export function laterSource(current: () => unknown[]): ObjectSource & { reads: string[] } {
  const reads: string[] = [];
  const later = <T>(what: string, read: (reader: ObjectReader) => T): Promise<T> => {
    reads.push(what);
    return Promise.resolve(read(readerOf(current())));
  };
  return {
    reads,
    get: (kind, namespace, name) => later(`${kind} ${name}`, (each) => each.get(kind, namespace, name)),
    list: (kind, namespace) => later(`${kind}s`, (each) => each.list(kind, namespace)),
    can: (question) => later('access', (each) => each.can(question)),
  };
}

export type Review = (webhookType: WebhookType, object: any, request?: object, budgetMs?: number) => Promise<Decision>;

/** The webhook without its sockets. */
export function webhookOver(
  source: ObjectSource,
  options: Partial<ReviewerSettings> & { rules?: Rule[]; images?: (need: ImageNeed) => ImageSource } = {},
): Review {
  const engine = new Engine({ config: DEFAULT_CONFIG, rules: options.rules });
  const reviewer = createReviewer(
    engine,
    source,
    { mode: 'enforce', mutate: true, mutateToken: true, sidecars: false, ...options },
    options.images,
  );
  return (webhookType, object, request = {}, budgetMs = 60_000) =>
    reviewer(webhookType, JSON.parse(reviewOf(object, request)).request, budgetMs);
}

export function patchOf({ response }: Decision): any[] {
  return response.patch ? JSON.parse(Buffer.from(response.patch, 'base64').toString()) : [];
}

/** The object as the API server would patch it. Throws if an operation does not apply. */
export function patched(object: unknown, decision: Decision): any {
  const copy = JSON.parse(JSON.stringify(object));
  const [failure] = applyPatch(copy, patchOf(decision)).filter(Boolean);
  if (failure) throw failure;
  return copy;
}
