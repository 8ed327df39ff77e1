import type { Engine } from '../engine/engine.ts';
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
  const { survey } = await import('./cluster.ts');
  return survey(flags, WORKLOAD_KINDS, async ({ gathering, objects, notChecked }) => {
    const entries = await gathering.settle(() => inventory(engine.world(gathering, objects)));
    for (const line of notChecked()) note(`not checked: ${line}`);
    return entries;
  });
}

async function fromFiles(engine: Engine, paths: readonly string[], flags: PluginsFlags): Promise<InventoryEntry[]> {
  const { bundle } = await loadBundle(paths, flags);
  for (const line of bundle.catalogue.omissions) note(`not checked: ${line}`);
  const entries = bundle.scenes.flatMap(({ targets, neighbours }) => inventory(engine.world(neighbours, targets)));
  // Overlays share their base.
  return [...new Map(entries.map((entry) => [JSON.stringify(entry), entry])).values()];
}

export async function plugins(paths: readonly string[], flags: PluginsFlags): Promise<void> {
  if (paths.length > 0 && (flags.kubeconfig || flags.context || flags.allNamespaces))
    throw new Error('give either paths or the flags that choose a cluster, not both.');
  const engine = buildEngine(flags);
  const entries = await (paths.length > 0 ? fromFiles(engine, paths, flags) : fromCluster(engine, flags));
  const json = (): string => `${JSON.stringify({ plugins: entries }, null, 2)}\n`;
  process.stdout.write(
    flags.format === 'json' ? json() : formatInventory(entries, paintFor(process.stdout, process.env)),
  );
}
