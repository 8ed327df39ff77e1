// What has been refreshed for which sidecars, and what is still owed. The Lease carries it from leader to leader.

import { dig, type Fields, listOf, mapOf, textOf, textsOf } from '../../model/fields.ts';

/** A plugin that a repo-server's Pods serve. */
export interface Served {
  container: string;
  /** The name by which an Application asks for it. */
  plugin: string;
  discovers: boolean;
  /** Changes with the definition, its scripts and the image. Empty for a sidecar with no checksum. */
  version: string;
}

export interface Owed {
  /** The plugins whose Applications are to be refreshed. */
  plugins: string[];
  /** A plugin has stopped discovering, so an Application that names none might now be rendered with none. */
  lostDiscovery: boolean;
  /** The last Application that was refreshed, as `namespace/name`. They are taken in that order. */
  after: string;
}

export interface Account {
  served: Served[];
  owed?: Owed | undefined;
}

/** By the workload's kind, namespace and name. */
export type Ledger = Map<string, Account>;

const FORMAT = 1;
/** No version has this value. */
const MIXED = 'mixed';

function accountIn(fields: Fields): Account {
  const served = listOf(fields.served)
    .map(mapOf)
    .map((each) => ({
      container: textOf(each.container),
      plugin: textOf(each.plugin),
      discovers: each.discovers === true,
      version: textOf(each.version),
    }));
  if (!fields.owed) return { served };
  const { plugins, lostDiscovery, after } = mapOf(fields.owed);
  return { served, owed: { plugins: textsOf(plugins), lostDiscovery: lostDiscovery === true, after: textOf(after) } };
}

/** A text that cannot be read is an empty ledger, which costs one refresh too many. */
export function parseLedger(text: string): Ledger {
  try {
    const parsed: unknown = JSON.parse(text);
    const accounts = dig(parsed, 'version') === FORMAT ? Object.entries(mapOf(dig(parsed, 'workloads'))) : [];
    return new Map(accounts.map(([workload, account]) => [workload, accountIn(mapOf(account))]));
  } catch {
    return new Map();
  }
}

export function formatLedger(ledger: Ledger): string {
  return ledger.size > 0 ? JSON.stringify({ version: FORMAT, workloads: Object.fromEntries(ledger) }) : '';
}

/** The account once a rollout has ended with these plugins. A plugin that is gone is owed nothing. */
export function afterRollout({ served: before, owed }: Account, served: Served[]): Account {
  const isNew = ({ plugin, version }: Served): boolean =>
    version !== '' && !before.some((each) => each.plugin === plugin && each.version === version);
  const stillDiscovers = ({ plugin, container }: Served): boolean =>
    served.some((each) => each.discovers && (each.plugin === plugin || each.container === container));
  const plugins = served
    .filter((each) => isNew(each) || owed?.plugins.includes(each.plugin))
    .map((each) => each.plugin);
  if (plugins.length === 0) return { served };
  const lostDiscovery = owed?.lostDiscovery === true || before.some((each) => each.discovers && !stillDiscovers(each));
  return { served, owed: { plugins, lostDiscovery, after: served.some(isNew) ? '' : (owed?.after ?? '') } };
}

/** What another version renders during a rollout is cached too, so a refresh is owed even if that rollout is undone. */
export function duringRollout(account: Account, running: readonly ReadonlyMap<string, string>[]): Account {
  const isMixed = ({ container, version }: Served): boolean =>
    version !== '' && running.some((versions) => versions.get(container) !== version);
  return { ...account, served: account.served.map((each) => (isMixed(each) ? { ...each, version: MIXED } : each)) };
}
