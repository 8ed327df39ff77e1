import { isUtf8 } from 'node:buffer';
import type { ImageEntry, ProgramHeader } from '../../images/contents.ts';

const SETTINGS = /\/plugin\.yaml$|\/etc\/(?:passwd|group)$|^\/home\/argocd\/cmp-server\//;
const SHELL_LINE = /(?:^|[\s/])(?:a|ba|da|k|mk|z)?sh(?:\s|$)/;

export function keptByName(path: string): boolean {
  return path.endsWith('.sh') || SETTINGS.test(path);
}

/** The text of a whole small file, if rules may want it. */
export function keptText(path: string, header: ProgramHeader | undefined, bytes: Buffer): string | undefined {
  const wanted = keptByName(path) || (header?.format === 'script' && SHELL_LINE.test(header.line));
  // In the model a NUL stands for an unknown part.
  return wanted && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

/** Settings have a share of their own, so that no number of scripts can crowd out plugin.yaml. */
export type TextSizes = Record<'settingsText' | 'scriptsText', number>;

export class TextBudget {
  readonly taken: TextSizes = { settingsText: 0, scriptsText: 0 };
  readonly #most: Readonly<TextSizes>;

  constructor(most: Readonly<TextSizes>) {
    this.#most = most;
  }

  /** Counts the entry's text, or takes it off if it does not fit. */
  fit(path: string, entry: ImageEntry): ImageEntry {
    if (entry.text === undefined) return entry;
    const { text, ...rest } = entry;
    const share = SETTINGS.test(path) ? 'settingsText' : 'scriptsText';
    if (this.taken[share] + text.length > this.#most[share]) return rest;
    this.taken[share] += text.length;
    return entry;
  }

  /** A budget of what is wanted, or of all that is left. */
  setAside(wanted: TextSizes): TextBudget {
    const take = (share: keyof TextSizes): number => {
      const size = Math.min(wanted[share], this.#most[share] - this.taken[share]);
      this.taken[share] += size;
      return size;
    };
    return new TextBudget({ settingsText: take('settingsText'), scriptsText: take('scriptsText') });
  }
}
