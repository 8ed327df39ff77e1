import type { Coverage } from '../audit/cluster-scan.ts';
import { inventory, type InventoryEntry } from '../audit/inventory.ts';
import type { Engine } from '../engine/engine.ts';
import { adviceToReadImages, imagesWorthReading } from '../engine/unknown-images.ts';
import { withSidecars } from '../engine/workload-plan.ts';
import type { AnalysisContext } from '../model/context.ts';
import { WORKLOAD_KINDS } from '../model/object.ts';
import { formatInventory } from '../report/inventory.ts';
import { paintFor } from '../report/style.ts';
import { printable } from '../text/quote.ts';
import { buildEngine } from './configuration.ts';
import { loadBundle } from './files.ts';
import { settleImages } from './images.ts';
import type { ClusterFlags, FileFlags } from './options.ts';
import { note } from './publish.ts';

export interface PluginsFlags extends FileFlags, ClusterFlags {
  format: 'text' | 'json';
}

interface Found extends Partial<Coverage> {
  entries: InventoryEntry[];
  notChecked: string[];
}

function listPlugins(contexts: readonly AnalysisContext[]): { entries: InventoryEntry[]; advice: string[] } {
  const advice = adviceToReadImages(contexts.flatMap((context) => imagesWorthReading(context, [])));
  return { entries: contexts.flatMap(inventory), advice };
}

async function fromCluster(engine: Engine, flags: PluginsFlags): Promise<Found> {
  const { withCluster } = await import('./cluster.ts');
  const { result, coverage } = await withCluster(flags, WORKLOAD_KINDS, ({ loader, objects }) =>
    loader.settle(() => listPlugins([engine.context(loader, objects)])),
  );
  return { entries: result.entries, ...coverage, notChecked: [...coverage.notChecked, ...result.advice] };
}

async function fromFiles(engine: Engine, paths: readonly string[], flags: PluginsFlags): Promise<Found> {
  const { bundle } = await loadBundle(paths, flags);
  const { result, unreadImages } = await settleImages(flags, (addImages) =>
    listPlugins(
      addImages(bundle)
        .scopes.map((scope) => withSidecars(engine, scope.targets, scope.reader))
        .map(({ targets, reader }) => engine.context(reader, targets)),
    ),
  );
  const { entries, advice } = result;
  return {
    // Overlays that share a base give the same entry, so remove duplicates.
    entries: [...new Map(entries.map((entry) => [JSON.stringify(entry), entry])).values()],
    notChecked: [...bundle.unreadable.map(printable), ...bundle.sourceMap.omissions, ...unreadImages, ...advice],
    ...(bundle.unreadable[0] !== undefined && { failure: bundle.unreadable[0], listedAny: entries.length > 0 }),
  };
}

function textOf({ entries, listedAll = true, listedAny = true }: Found): string {
  if (!listedAny) return '';
  if (entries.length === 0 && !listedAll)
    return 'Whether there is a plugin sidecar is unknown: not every workload could be listed.\n';
  return formatInventory(entries, paintFor(process.stdout, process.env));
}

export async function plugins(paths: readonly string[], flags: PluginsFlags): Promise<void> {
  if (paths.length > 0 && (flags.kubeconfig || flags.context || flags.allNamespaces))
    throw new Error('give either paths or the flags that choose a cluster, not both.');
  const engine = buildEngine(flags);
  const found = await (paths.length > 0 ? fromFiles(engine, paths, flags) : fromCluster(engine, flags));
  const { entries, notChecked, listedAny = true, failure } = found;
  if (listedAny) for (const line of notChecked) note(`not checked: ${line}`);
  const json = (): string => `${JSON.stringify({ plugins: entries, notChecked }, null, 2)}\n`;
  process.stdout.write(flags.format === 'json' ? json() : textOf(found));
  if (failure) throw new Error(failure);
}
