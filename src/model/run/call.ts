import type { Bashism, Flow, VariableRead } from '../../shell/command.ts';
import type { Scope } from '../../shell/scope.ts';
import { UNKNOWN } from '../../text/unknown.ts';
import type { Effect, Output, Program } from '../knowledge.ts';
import type { Place } from '../object.ts';
import type { Phase } from '../plugin/load.ts';
import type { Container } from '../pod/container.ts';
import type { Disk } from '../pod/disk.ts';
import type { MissingFile } from '../pod/file.ts';
import type { Resolution } from './resolve.ts';

/** The value of $ARGOCD_APP_NAME: unknown, but recognisable wherever it flows. */
export const APP_NAME = `${UNKNOWN}${UNKNOWN}app${UNKNOWN}`;

export interface Arg {
  /** May hold unknown parts. */
  text: string;
  /** May be no argument, or several. */
  splits: boolean;
  place: Place;
  /** The variable whose unknown value is the whole argument, unless it is empty. */
  variable?: string | undefined;
}

/** One program that a run starts. */
export interface Call {
  run: Run;
  /** The base name of the program. */
  name: string;
  command: Arg;
  args: readonly Arg[];
  /** Who starts it: Argo CD or the runtime from a list, a shell, or another program. */
  startedBy: 'list' | 'shell' | 'program';
  flow: Flow;
  scope: Scope;
  /** Its here-document. */
  input: string | undefined;
  resolution: Resolution;
  /** Undefined for a script, and for a program that nothing is known of. */
  program: Program | undefined;
  /** Undefined when unknown. A wrapper prints nothing itself; what it starts has a call of its own. */
  output: Output | undefined;
}

/** Everything that one command line leads to: a container's own, or one of a plugin's. */
export interface Run {
  phase: Phase | 'start';
  container: Container;
  place: Place;
  /** The pod's files once it has ended. */
  disk: Disk;
  calls: Call[];
  reads: (VariableRead & { place: Place })[];
  writes: { op: Effect['op']; path: string; place: Place; flow: Flow }[];
  /** Files that a shell or a program is told to read, and that are not there. */
  missingFiles: { file: MissingFile; place: Place; flow: Flow }[];
  /** The programs that it checks for before use. */
  probed: Set<string>;
  /** Those in scripts that run under `sh`. */
  bashisms: (Bashism & { place: Place })[];
  syntaxErrors: { message: string; place: Place; fatal: boolean }[];
  /** Runs shell code that could not be seen. */
  opaque: boolean;
}
