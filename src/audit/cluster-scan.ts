import { ObjectLoader, type Unread } from '../engine/object-loader.ts';
import { dig } from '../model/fields.ts';
import { type Lookup, valueOf } from '../model/lookup.ts';
import { isApplication, isWorkloadKind, type Kind, type KubeObject } from '../model/object.ts';
import type { ImageSource, ObjectSource } from '../model/source.ts';
import type { Api } from '../sources/cluster/api.ts';
import { FORBIDDEN } from '../sources/cluster/response.ts';
import { ClusterSource } from '../sources/cluster/source.ts';
import { messageOf, printable } from '../text/quote.ts';
import { concernsArgocd } from './relevance.ts';

const TIMEOUT_MS = 60_000;

interface ScanOptions {
  /** Empty for all namespaces. */
  namespace: string;
  kinds: readonly Kind[];
  readSecrets: boolean;
  onPage: (kind: Kind, count: number) => void;
  images: ImageSource | undefined;
}

export interface ClusterScan {
  loader: ObjectLoader;
  /** The listed objects that concern Argo CD. */
  objects: KubeObject[];
}

/** How much of the cluster a scan saw. */
export interface Coverage {
  /** What could not be listed, and what the last `loader.settle` could not read. */
  notChecked: string[];
  /** Every kind that was asked for could be listed. */
  listedAll: boolean;
  listedAny: boolean;
  /** Set if the scan is so incomplete that the command must fail. */
  failure: string | undefined;
}

function isRelevant(object: KubeObject): boolean {
  if (isApplication(object)) object.body.metadata = { annotations: dig(object.body, 'metadata', 'annotations') };
  return concernsArgocd(object);
}

/** Tries one request with a short timeout, so that a bad connection fails fast. Returns the problem, if any. */
async function connectionProblem(api: Api): Promise<string | undefined> {
  try {
    const { status } = await api.request('GET', '/api', { timeoutMs: TIMEOUT_MS / 4, patient: true });
    return status === 401 ? 'the cluster does not accept these credentials (401 Unauthorized)' : undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function failingSource(reason: string): ObjectSource {
  const fail = (): Lookup<never> => ({ state: 'unknown', reason });
  return { get: fail, list: fail, can: fail };
}

/** Lists the given kinds, passes the objects to `work`, and reports what could not be read. */
export async function scanCluster<T>(
  api: Api,
  { namespace, kinds, readSecrets, onPage, images }: ScanOptions,
  work: (scan: ClusterScan) => Promise<T>,
): Promise<{ result: T; coverage: Coverage }> {
  const problem = await connectionProblem(api);
  const options = { readSecrets, timeoutMs: TIMEOUT_MS, patient: true, keeps: isRelevant, onPage };
  const loader = new ObjectLoader(problem ? failingSource(problem) : new ClusterSource(api, options), { images });
  const lists = await loader.settle(() => kinds.map((kind) => loader.list(kind, namespace)));
  const objects = lists.flatMap((list) => valueOf(list) ?? []);
  const unlisted = loader.unread;
  const result = await work({ loader, objects });

  const unread = [...unlisted, ...loader.unread];
  const listedAny = unlisted.length < kinds.length;
  const failed = unread.find(isFailure);
  const failure = listedAny
    ? failed && `the result is incomplete, as it could not read ${describeUnread(failed)}.`
    : printable(`could read nothing in ${namespace || 'all namespaces'}: ${(failed ?? unlisted[0])?.reason}.`);
  const notChecked = [...new Set(unread.map(describeUnread))].sort();
  return { result, coverage: { notChecked, listedAll: unlisted.length === 0, listedAny, failure } };
}

/**
 * A failed read of workloads or ConfigMaps fails the command, because plugins are defined there. "Forbidden" does not:
 * users may limit their RBAC rights on purpose.
 */
function isFailure({ kind, reason, expected }: Unread): boolean {
  return (isWorkloadKind(kind) || kind === 'Pod' || kind === 'ConfigMap') && !expected && reason !== FORBIDDEN;
}

function describeUnread({ what, reason }: Unread): string {
  return printable(`${what}: ${reason.replace('(--read-secrets)', '(--no-read-secrets)')}`);
}
