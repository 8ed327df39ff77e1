import type { ImageEntry } from '../../images/contents.ts';
import { TextBudget } from './kept-text.ts';
import { checkLimit, type ImageLimits } from './limits.ts';
import { type Listing, membersOf } from './listing.ts';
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

  const total = { bytes: 0, entries: 0, nameText: 0 };
  const imageTexts = new TextBudget(limits);
  const stack: { listing: Listing; texts: TextBudget }[] = [];
  // The top layers have the image's own scripts, so they get their part of the budget first.
  for (const layer of layers.toReversed()) {
    const listing = await list(layer);
    for (const name of ['bytes', 'entries', 'nameText'] as const)
      checkLimit(limits, name, (total[name] += listing.totals[name]));
    stack.unshift({ listing, texts: imageTexts.setAside(listing.totals.texts) });
  }

  const tree = new Tree(limits, pace);
  for (const { listing, texts } of stack) {
    tree.startLayer(listing.totals.hasWhiteouts);
    for await (const members of membersOf(listing)) {
      for (const { path, change } of members) {
        if (pace.due) await pace.rest();
        const removal = tree.apply(path, change.type === 'file' ? texts.fit(path, change) : change);
        if (removal) await removal;
      }
    }
  }
  const { settingsText, scriptsText } = imageTexts.taken;
  const characters = Math.max(total.nameText, tree.nameText) + settingsText + scriptsText;
  return { entries: tree.entries, weight: tree.entries.size * BYTES_PER_ENTRY + characters };
}

export function totalSize(layers: readonly Layer[]): number {
  return layers.reduce((sum, { size }) => sum + size, 0);
}
