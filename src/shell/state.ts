// The shell is analysed by abstract interpretation, as in ShellCheck's CFGAnalysis.hs.
//
// A State holds what is true at one point of a script, on every path to that point. It is immutable. A command takes a
// State and returns an Outcome: one State for each way it can end, such as success, failure or `exit`. `a && b` runs b
// in the success state of a, `a || b` runs it in the failure state, and `set -e` turns a failure into an exit. Where
// paths meet, `join` keeps what they agree on and makes the rest unknown. States are never merged in any other way.
//
// One rule keeps the analysis sound: never leave out a path that a real shell can take. An extra path is safe, because
// it can only prevent a proof. So an option that may be set is analysed both on and off, and code whose text is
// unknown may do anything, including `exit 0`.
//
// The History in a State lists the commands that succeeded on every path to it. At the successful end of a script,
// these are the commands whose failure makes the script fail.

import type { Work } from '../text/cost.ts';
import type { Dialect, Site, VariableRead, Word } from './command.ts';
import type { Flow } from './flow.ts';
import { History } from './history.ts';
import { NO_OPTIONS, type Options } from './options.ts';
import type { Binding, Scope } from './scope.ts';
import { type Descriptors, STANDARD_DESCRIPTORS, type Stream } from './streams.ts';
import type { Ast } from './syntax.ts';

/** The pod's files. Only the host reads them. `join` returns `this` when `other` adds nothing. */
export interface Files {
  readonly size: number;
  join(other: this): this;
}

/** The body of a function or of a trap, with the host of the script that defines it. */
export interface Code {
  body: Ast.SyntaxNode;
  host: Host;
}

/** The definitions that a function or trap may have. An undefined item means that it may not be defined. */
export type Alternatives = readonly (Code | undefined)[];

export interface State {
  // A child process inherits these.
  readonly scope: Scope;
  readonly descriptors: Descriptors;
  // Changes that a child process makes to these are visible to its parent.
  readonly files: Files;
  readonly history: History;

  readonly options: Options;
  /** The positional parameters, starting at $1. Undefined when unknown. */
  readonly parameters: readonly Word[] | undefined;
  readonly functions: ReadonlyMap<string, Alternatives>;
  /** The caller's variables that `local` hides in the running function. */
  readonly shadowed: ReadonlyMap<string, Binding | undefined>;
  readonly exitTrap: Alternatives;
  /** Whether $? is 0. Undefined when unknown. */
  readonly succeeded: boolean | undefined;
  /** The last command may be a test, such as `grep -q`, so its failure can mean "no" and need not be an error. */
  readonly lastWasTest: boolean;
}

export const UNDEFINED: Alternatives = [undefined];

export function newProcess(inherited: Pick<State, 'scope' | 'files'> & Partial<State>): State {
  const { scope, files, descriptors = STANDARD_DESCRIPTORS, history = History.EMPTY } = inherited;
  return {
    scope,
    descriptors,
    files,
    history,
    options: NO_OPTIONS,
    parameters: [],
    functions: new Map(),
    shadowed: new Map(),
    exitTrap: UNDEFINED,
    succeeded: true,
    lastWasTest: false,
  };
}

/** The state of a process after its child has ended. */
export function afterChild(parent: State, { files, history, lastWasTest }: State): State {
  return { ...parent, files, history, lastWasTest };
}

/** The file that a command's own `>` or `>>` sends its output to. */
export interface SavedTo {
  path: string;
  /** For `>>`, the state before the file was opened. */
  appendsTo: State | undefined;
}

export interface Command {
  words: [Word, ...Word[]];
  /** The shell runs it itself, with no program file: echo, test and so on. */
  builtin: boolean;
  flow: Flow;
  /** The text of its here-document. */
  input?: string | undefined;
  savedTo?: SavedTo | undefined;
}

/** A script that another one runs in its own process. */
export interface Inclusion {
  text: string;
  host: Host;
}

/**
 * What the interpreter needs from outside the shell: it runs programs, opens files and collects findings. Each script
 * has its own host, and offsets index that script's text. The outcomes it returns hold only a success or a failure.
 */
export interface Host {
  readonly dialect: Dialect;
  run(command: Command, state: State): Outcome;
  /** A redirection opens a file, or `cd` enters a directory. */
  open(file: Word, access: 'read' | 'write' | 'append' | 'enter', flow: Flow, state: State): Outcome;
  /** Finds the file that `.` reads. `script` is undefined when the file's text is unknown. */
  source(file: Word, flow: Flow, state: State): { opened: Outcome; script: Inclusion | undefined };
  /** The host for a script that is given as an argument, such as that of `eval` or `trap`. */
  inline(word: Word): Host;
  read(variable: VariableRead): void;
  /** Records that the script checks for this program or feature before it uses it. */
  probe(name: string): void;
  /** Records a construct that POSIX lacks. Returns whether this shell supports it, or undefined without proof. */
  bashism(what: string, site: Site): boolean | undefined;
  /** Records a syntax error. Returns whether it is proved that the shell rejects the script. */
  syntaxError(message: string, site: Site): boolean;
  /** Records a variable that the shell requires. `sure` means proved unset; otherwise no known input sets it. */
  unsetVariable(name: string, site: Site, sure: boolean): void;
  /** Whether it is proved that the script does not inherit this variable. */
  lacksVariable(name: string): boolean;
  /** The text that the last command has printed, if it is known and went to this stream. */
  printed(stream: Stream): string | undefined;
  /** Records that code with unknown text runs. */
  opaque(state: State): void;
  /** Returns a state in which any file may have been written. */
  invalidateFiles(state: State): State;
  /** Returns a function that discards everything that the host records after this call. */
  checkpoint(): () => void;
  /** Counts work against a budget, and throws when it is spent. */
  spend(work: Work, count?: number): void;
  /** Whether enough budget is left to analyse a loop once for each of its words. */
  canUnroll(): boolean;
}

export const ENDINGS = [
  'success',
  'failure',
  'exitSuccess',
  'exitFailure',
  'returnSuccess',
  'returnFailure',
  'break',
  'continue',
  // A `break` or `continue` that may apply to any enclosing loop, such as `break 2`.
  'outerJump',
] as const;

export type Ending = (typeof ENDINGS)[number];

/** The state after a command, for each way in which it can end. */
export type Outcome = { readonly [E in Ending]?: State | undefined };
