import { COSTS, type Work } from '../text/cost.ts';
import { LimitError, LIMITS } from '../text/limits.ts';

const FOR_OBJECT = { steps: LIMITS.steps, characters: LIMITS.sourceText, owner: 'its' };
const FOR_REVIEW = { steps: LIMITS.reviewSteps, characters: LIMITS.reviewText, owner: "its and its related objects'" };

/** Limits the work spent on one object. Cached parses are charged too, so the result does not depend on the cache. */
export class Budget {
  private steps = 0;
  private characters = 0;
  private readonly texts = new Set<string>();

  constructor(
    /** A budget for several objects, which is also charged for all this work. */
    private readonly shared?: Budget,
    private readonly limits: { steps: number; characters: number; owner: string } = FOR_OBJECT,
  ) {}

  /** A budget shared by all the objects of one admission review. */
  static forReview(): Budget {
    return new Budget(undefined, FOR_REVIEW);
  }

  /** Enough budget is left for optional work that only makes the analysis more precise. */
  get isAmple(): boolean {
    return this.steps < this.limits.steps / 10;
  }

  /** Whether an optional script can be followed, with most of the budget left for the rest. */
  hasRoomFor(text: string): boolean {
    const characters = this.characters + (this.texts.has(text) ? 0 : text.length);
    return this.steps < this.limits.steps / 4 && characters < this.limits.characters / 8;
  }

  spend(work: Work, count: number = 1): void {
    this.steps += COSTS[work] * count;
    if (this.steps > this.limits.steps)
      throw new LimitError(`the number of steps in ${this.limits.owner} scripts`, this.limits.steps);
    this.shared?.spend(work, count);
  }

  /** Charges for parsing a text. The size limit counts each distinct text only once. */
  parse(text: string): void {
    this.spend('sourceCharacter', text.length);
    this.countText(text);
    this.shared?.countText(text);
  }

  private countText(text: string): void {
    if (this.texts.has(text)) return;
    const { characters, owner } = this.limits;
    if (this.characters + text.length > characters)
      throw new LimitError(`the length of ${owner} plugin definitions and scripts`, characters);
    this.texts.add(text);
    this.characters += text.length;
  }
}

export function boundedList<T>(items: readonly T[], what: string, limit: number = LIMITS.listItems): readonly T[] {
  if (items.length > limit) throw new LimitError(`the number of ${what}`, limit);
  return items;
}
