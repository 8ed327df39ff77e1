import { connect } from '../cluster/connect.ts';
import { ClusterSource } from '../cluster/source.ts';
import { Gathering, type Unread } from '../engine/gathering.ts';
import { dig } from '../model/fields.ts';
import { valueOf } from '../model/lookup.ts';
import { isApplication, isSettings, isWorkload, type Kind, type KubeObject } from '../model/object.ts';
import { mayRunArgocd } from '../model/world.ts';
import { counted, messageOf, printable } from '../text/quote.ts';
import type { ClusterFlags } from './options.ts';

const TIMEOUT_MS = 60_000;

export interface Survey {
  gathering: Gathering;
  /** Empty for all. */
  namespace: string;
  /** The objects of these kinds that concern Argo CD. Call it inside `gathering.settle`. */
  listed(this: void, kinds: readonly Kind[]): KubeObject[];
}

function keeps(object: KubeObject): boolean {
  if (isWorkload(object)) return mayRunArgocd(object);
  if (object.kind === 'ConfigMap')
    return isSettings(object) || /plugin\.yaml|ConfigManagementPlugin/i.test(JSON.stringify(object.body.data ?? ''));
  // A status can be a hundred times the size of the rest.
  if (isApplication(object))
    object.body = { metadata: { annotations: dig(object.body, 'metadata', 'annotations') }, spec: object.body.spec };
  return true;
}

/** Counts what has been read, on one line of a terminal. */
function progress(): { onPage: (kind: Kind, count: number) => void; clear: () => void } {
  let total = 0;
  const show = (text: string): void => {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
  };
  return {
    onPage: (kind, count) => show(`Reading ${kind}s… ${counted((total += count), 'object')} so far`),
    clear: () => show(''),
  };
}

/** Reads a cluster with the user's own credentials, for as long as `work` takes. */
export async function survey<T>(flags: ClusterFlags, work: (survey: Survey) => Promise<T>): Promise<T> {
  const api = await connect({ kubeconfig: flags.kubeconfig, context: flags.context });
  const { onPage, clear } = progress();
  try {
    const { status } = await api.request('GET', '/api', { timeoutMs: TIMEOUT_MS / 4 }).catch((error: unknown) => {
      throw new Error(`cannot reach the cluster: ${messageOf(error)}`);
    });
    if (status === 401) throw new Error('the cluster does not accept these credentials (401 Unauthorized).');
    const namespace = flags.allNamespaces ? '' : (flags.namespace ?? api.namespace ?? 'default');
    const source = new ClusterSource(api, {
      readSecrets: flags.readSecrets,
      timeoutMs: TIMEOUT_MS,
      mostPages: Infinity,
      keeps,
      onPage,
    });
    const gathering = new Gathering(source);
    return await work({
      gathering,
      namespace,
      listed: (kinds) => kinds.flatMap((kind) => valueOf(gathering.list(kind, namespace)) ?? []),
    });
  } finally {
    clear();
    api.close();
  }
}

export function describeUnread(unread: readonly Unread[]): string[] {
  return unread
    .map(({ what, reason }) => printable(`${what}: ${reason.replace('(--read-secrets)', '(--no-read-secrets)')}`))
    .sort();
}
