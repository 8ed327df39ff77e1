import type { Scope } from './scope.ts';

/** One argument after expansion. */
export interface Word {
  /** May hold UNKNOWN parts. */
  text: string;
  /** An unquoted variable or a glob: it may become no word, or several. */
  splits: boolean;
  offset: number;
  /** The variable whose unknown value is the whole word, unless it is empty. */
  variable?: string | undefined;
}

/** How a command is reached, and where its status and its output go. */
export interface Flow {
  /** Runs whenever the commands before it work. */
  certain: boolean;
  /** The whole run cannot succeed, or can render nothing, unless this command works. */
  essential: boolean;
  /** The script tests its status, or has another way if it fails. `swallowed` is `|| true` and the like. */
  onFailure: 'unhandled' | 'handled' | 'swallowed';
  /** Feeds a pipe that has no pipefail. */
  masked: boolean;
  /** The last resort of the script: its final `else`, or what follows its final `||`. */
  fallback: boolean;
  /** What it prints is assigned to a variable. */
  captured?: boolean | undefined;
  /** Its stderr goes where its stdout does, after `2>&1`. */
  merged?: boolean | undefined;
  stdin: 'empty' | 'pipe' | 'other';
  stdout: 'result' | 'pipe' | 'file' | 'discarded' | 'unknown';
}

export interface Command {
  words: [Word, ...Word[]];
  /** Needs no file: echo, test and so on. */
  builtin: boolean;
  flow: Flow;
  scope: Scope;
  /** Its here-document. */
  input?: string | undefined;
}

/** A variable that the script reads but has not set. */
export interface VariableRead {
  name: string;
  offset: number;
  quoted: boolean;
  /** The script is ready for it to be empty: it has a default, or is only tested. */
  guarded: boolean;
  certain: boolean;
  /** The program that it is an argument of, and whether it is the whole of an argument that follows no flag. */
  program: string | undefined;
  standsAlone: boolean;
}

/** A construct that bash knows and dash does not. */
export interface Bashism {
  what: string;
  offset: number;
  /** Under dash the run cannot get past it. */
  fatal: boolean;
}

/** The surroundings of one script. Offsets index that script's text. */
export interface Host {
  /** Returns whether the command does a job (cp, helm), as opposed to asking a question (test, grep) or being unknown. */
  run(command: Command): boolean;
  /** A redirection writes to this file. */
  write(file: Word, scope: Scope, flow: Flow): void;
  read(variable: VariableRead): void;
  /** The script checks for this program before it relies on it. */
  probe(program: string): void;
  bashism(found: Bashism): void;
  syntaxError(message: string, offset: number, fatal: boolean): void;
  /** The text of a sourced file, with its own host. */
  include(file: Word, scope: Scope, flow: Flow): { text: string; host: Host } | undefined;
  /** Code runs that cannot be seen. */
  opaque(): void;
  /** Counts work against a budget, and throws when it is spent. */
  spend(steps: number): void;
}
