import { Engine } from '../engine/engine.ts';
import { inventory, type InventoryEntry } from '../engine/inventory.ts';
import { WORKLOAD_KINDS } from '../model/object.ts';
import { formatInventory } from '../report/inventory.ts';
import { paintFor } from '../report/style.ts';
import { buildEngine } from './configuration.ts';
import { loadBundle } from './files.ts';
import type { ClusterFlags, FileFlags } from './options.ts';
import { note } from './publish.ts';

export interface PluginsFlags extends FileFlags, ClusterFlags {
  format: 'text' | 'json';
}

async function fromCluster(engine: Engine, flags: PluginsFlags): Promise<InventoryEntry[]> {
  const { describeUnread, survey } = await import('./cluster.ts');
  return survey(flags, async ({ gathering, listed }) => {
    const entries = await gathering.settle(() => inventory(engine.world(gathering, listed(WORKLOAD_KINDS))));
    for (const line of describeUnread(gathering.unread)) note(`could not read ${line}`);
    return entries;
  });
}

async function fromFiles(engine: Engine, paths: readonly string[], flags: PluginsFlags): Promise<InventoryEntry[]> {
  const { bundle } = await loadBundle(paths, flags);
  return bundle.scenes.flatMap(({ targets, neighbours }) => inventory(engine.world(neighbours, targets)));
}

export async function plugins(paths: readonly string[], flags: PluginsFlags): Promise<void> {
  const engine = buildEngine(flags);
  const entries = await (paths.length > 0 ? fromFiles(engine, paths, flags) : fromCluster(engine, flags));
  const json = (): string => `${JSON.stringify({ plugins: entries }, null, 2)}\n`;
  process.stdout.write(
    flags.format === 'json' ? json() : formatInventory(entries, paintFor(process.stdout, process.env)),
  );
}
