import type { Reviewer, ReviewerSettings } from '../admission/review.ts';
import { createReviewer } from '../admission/reviewer.ts';
import type { Engine } from '../engine/engine.ts';
import { unknownReader } from '../model/source.ts';
import type { Api } from '../sources/cluster/api.ts';
import { ClusterSource } from '../sources/cluster/source.ts';
import type { ReviewImages } from '../sources/registry/review-images.ts';

export interface ReviewerOptions extends ReviewerSettings {
  /** Without it, every lookup is unknown. */
  api?: Api;
  namespaces?: string[];
  applicationNamespaces?: string[];
  readSecrets: boolean;
  engine: Engine;
  images?: ReviewImages | undefined;
  onLookupFailure?: (kind: string) => void;
}

// A healthy API server answers in milliseconds, and a write should not wait long for an unhealthy one.
const LOOKUP_TIMEOUT_MS = 3000;
const LIST_LIMITS = { objects: 5000, keptMib: 64 };

export function buildReviewer(options: ReviewerOptions): Reviewer {
  const { api, namespaces, applicationNamespaces, readSecrets, images, onLookupFailure: onFailure } = options;
  const source = api
    ? new ClusterSource(api, {
        namespaces,
        applicationNamespaces,
        readSecrets,
        onFailure,
        timeoutMs: LOOKUP_TIMEOUT_MS,
        listLimits: LIST_LIMITS,
      })
    : unknownReader('it has no cluster to ask');
  return createReviewer(options.engine, source, options, images && ((need) => images.forReview(need)));
}
