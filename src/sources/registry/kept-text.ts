import { isUtf8 } from 'node:buffer';
import type { ProgramHeader } from '../../images/contents.ts';
import type { ImageLimits } from './limits.ts';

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
export class TextBudget {
  taken = 0;
  readonly #left: { settings: number; scripts: number };

  constructor({ settingsText, scriptsText }: ImageLimits) {
    this.#left = { settings: settingsText, scripts: scriptsText };
  }

  /** Whether the text fits. If so, it is counted. */
  take(path: string, text: string): boolean {
    const share = SETTINGS.test(path) ? 'settings' : 'scripts';
    if (text.length > this.#left[share]) return false;
    this.#left[share] -= text.length;
    this.taken += text.length;
    return true;
  }
}
