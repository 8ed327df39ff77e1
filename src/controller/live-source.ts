import { concernsArgocd } from '../audit/relevance.ts';
import type { Unread } from '../engine/object-loader.ts';
import { FORBIDDEN } from '../sources/cluster/response.ts';
import { ClusterSource } from '../sources/cluster/source.ts';
import type { LeaderContext } from './context.ts';

const TIMEOUT_MS = 30_000;

/** Reads from the API server what the webhook may read. */
export function liveSource({ api, settings }: LeaderContext): ClusterSource {
  const { namespaces, applicationNamespaces, readSecrets } = settings;
  const scope = { namespaces, applicationNamespaces, readSecrets };
  return new ClusterSource(api, { ...scope, timeoutMs: TIMEOUT_MS, patient: true, keeps: concernsArgocd });
}

/** A read that may succeed the next time. A setting, a missing right or an image may give the same answer for good. */
export function isWorthRetrying({ expected, reason, what }: Unread): boolean {
  return !expected && reason !== FORBIDDEN && !what.startsWith('image ');
}

export function unreadError({ what, reason }: Unread): Error {
  return new Error(`cannot read ${what}: ${reason}`);
}
