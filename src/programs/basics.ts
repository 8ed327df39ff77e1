import { type Effect, NOTHING, type Output, type Program } from '../model/knowledge.ts';
import type { Arg, Call } from '../model/run/call.ts';
import { UNKNOWN } from '../text/unknown.ts';

export const DATA: Output = { kind: 'data' };
export const MANIFESTS: Output = { kind: 'manifests' };
export const CHATTER: Output = { kind: 'chatter', sure: true };
export const POSSIBLE_CHATTER: Output = { kind: 'chatter', sure: false };

const NO_EFFECTS: readonly Effect[] = [];

/** The base of a program that writes no file. */
export const READS_ONLY = { writes: (): readonly Effect[] => NO_EFFECTS } satisfies Partial<Program>;

/** The base of a program that neither writes nor prints anything itself. */
export const SILENT = { ...READS_ONLY, prints: (): Output => NOTHING } satisfies Partial<Program>;

/** Whether a flag may name a file or directory to write to. */
export function hasOutputFlag({ args }: Call): boolean {
  return args.some(({ text, splits }) => splits || /^-(?:[om]|-?out|-dest)/.test(text));
}

/** A command line after find or xargs has put names in place of a marker. */
export function filledIn(argv: readonly Arg[], marker: string): Arg[] {
  return argv.map((arg) => ({
    ...arg,
    text: arg.text.replaceAll(marker, UNKNOWN),
    splits: arg.splits || arg.text === marker,
  }));
}

export function words(list: string): string[] {
  return list.trim().split(/\s+/);
}

export function fill(path: string): Effect {
  return { op: 'fill', path };
}

/** A command line that a program refuses. */
export interface Mistake {
  arg: Arg;
  /** Tells two mistakes of one command apart. */
  subject: string;
  message: string;
  fix: string;
  proven: boolean;
}
