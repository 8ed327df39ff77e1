import { LimitError, LIMITS } from '../text/limits.ts';

/** Bounds the work spent on one object. It does not depend on what is cached, so neither does a verdict. */
export class Budget {
  private steps = 0;
  private characters = 0;
  private readonly texts = new Set<string>();

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > LIMITS.steps) throw new LimitError('the number of steps in its scripts', LIMITS.steps);
  }

  /** Charges for parsing a text, once however often it is used. */
  parse(text: string): void {
    this.spend(text.length >> 8);
    if (this.texts.has(text)) return;
    this.texts.add(text);
    this.characters += text.length;
    if (this.characters > LIMITS.sourceText) {
      throw new LimitError('the length of its plugin definitions and scripts', LIMITS.sourceText);
    }
  }
}

export function boundedList<T>(items: readonly T[], what: string, limit: number = LIMITS.listItems): readonly T[] {
  if (items.length > limit) throw new LimitError(`the number of ${what}`, limit);
  return items;
}
