import type { ImageEntry } from '../../images/contents.ts';
import { TextBudget } from './kept-text.ts';
import { checkLimit, type ImageLimits } from './limits.ts';
import type { Change, Listing } from './listing.ts';
import type { Layer } from './manifest.ts';
import type { Pace } from './pace.ts';
import { Tree } from './tree.ts';

export interface Assembled {
  entries: ReadonlyMap<string, ImageEntry>;
  /** About how many bytes of memory it holds. */
  weight: number;
}

const BYTES_PER_ENTRY = 100;

/** The files of an image with these layers, lowest first. */
export async function assemble(
  layers: readonly Layer[],
  list: (layer: Layer) => Promise<Listing>,
  limits: ImageLimits,
  pace: Pace,
): Promise<Assembled> {
  checkLimit(limits, 'layers', layers.length);
  checkLimit(limits, 'bytes', totalSize(layers));

  const texts = new TextBudget(limits);
  const total = { bytes: 0, entries: 0, nameText: 0 };
  const listings: Listing[] = [];
  // The top layers have the image's own scripts, so they get the budget for texts first.
  for (const layer of layers.toReversed()) {
    const listing = await list(layer);
    checkLimit(limits, 'bytes', (total.bytes += listing.bytesUnpacked));
    checkLimit(limits, 'entries', (total.entries += listing.paths.length));
    checkLimit(limits, 'nameText', (total.nameText += listing.nameText));
    listings.push({ ...listing, changes: await withinBudget(listing, texts, pace) });
  }

  const tree = new Tree(limits, pace);
  for (const listing of listings.reverse()) await tree.apply(listing);
  const weight = tree.entries.size * BYTES_PER_ENTRY + Math.max(total.nameText, tree.nameText) + texts.taken;
  return { entries: tree.entries, weight };
}

export function totalSize(layers: readonly Layer[]): number {
  return layers.reduce((sum, { size }) => sum + size, 0);
}

async function withinBudget({ paths, changes }: Listing, texts: TextBudget, pace: Pace): Promise<Change[]> {
  const kept = changes.slice();
  for (const [at, change] of changes.entries()) {
    if (pace.due) await pace.rest();
    if (change.type !== 'file' || change.text === undefined || texts.take(paths[at] ?? '', change.text)) continue;
    const { text: _text, ...entry } = change;
    kept[at] = entry;
  }
  return kept;
}
