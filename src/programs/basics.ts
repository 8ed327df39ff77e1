import { type Effect, NOTHING, type Output, type Program } from '../model/knowledge.ts';
import type { Arg } from '../model/run/call.ts';

export const DATA: Output = { kind: 'data' };
export const MANIFESTS: Output = { kind: 'manifests' };
export const CHATTER: Output = { kind: 'chatter', sure: true };
export const POSSIBLE_CHATTER: Output = { kind: 'chatter', sure: false };

const NO_EFFECTS: readonly Effect[] = [];

/** The base of a program that writes no file. */
export const READS_ONLY = { writes: (): readonly Effect[] => NO_EFFECTS } satisfies Partial<Program>;

/** The base of a program that neither writes nor prints anything itself. */
export const SILENT = { ...READS_ONLY, prints: (): Output => NOTHING } satisfies Partial<Program>;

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
