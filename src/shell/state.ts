import type { Flow, Host, Word } from './command.ts';
import type { Scope } from './scope.ts';
import type { Ast } from './syntax.ts';

export interface Options {
  errexit: boolean;
  pipefail: boolean;
  allexport: boolean;
  nounset?: boolean | undefined;
}

/** What a shell process carries from one command to the next. A subshell works on a copy. */
export interface State extends Options {
  scope: Scope;
  parameters: readonly Word[] | undefined;
  functions: ReadonlyMap<string, { body: Ast.Function['body']; host: Host }>;

  /** The last command of a pipeline may run in this shell. */
  lastpipe: boolean;
  /** `exec >file` has moved the shell's own streams. */
  rewired: boolean;
  /** Nothing after this point runs. */
  left: 'exit' | 'return' | undefined;
  /** A branch may have left successfully, so nothing after this point is certain. */
  mayHaveLeft: 'exit' | 'return' | undefined;
}

/** Where a command stands in its script. */
export interface Context extends Omit<Flow, 'essential'> {
  host: Host;
  depth: number;
  /** Every path that skips the command fails, as with `b` in a final `a && b`. */
  needed: boolean;
  /** The run fails if this shell process does. */
  decisive: boolean;
  /** The command's status becomes this process's. */
  last: boolean;
  /** `set -e` does not apply here. */
  exempt: boolean;
}

export function failsProcess(context: Context, state: State): boolean {
  return context.last || (state.errexit && !context.exempt);
}

export function flowOf(context: Context, state: State): Flow {
  const reached = !state.mayHaveLeft;
  return {
    certain: context.certain && reached,
    essential: context.needed && reached && context.decisive && failsProcess(context, state),
    onFailure: context.onFailure,
    masked: context.masked,
    fallback: context.fallback,
    merged: context.merged,
    captured: context.captured,
    stdin: state.rewired && context.stdin === 'empty' ? 'other' : context.stdin,
    stdout:
      state.rewired && (context.stdout === 'result' || context.stdout === 'discarded') ? 'unknown' : context.stdout,
  };
}

/** Applies the options of `set`, or of the shell's own command line. Returns the words after them. */
export function applyOptions<W extends { text: string }>(words: readonly W[], state: Options): W[] {
  let at = 0;
  for (let word = words[0]; word && /^[-+]./.test(word.text); word = words[at]) {
    at++;
    if (word.text === '--') break;
    if (word.text.startsWith('--')) continue;
    const on = word.text.startsWith('-');
    for (const letter of word.text.slice(1)) {
      const name = letter === 'o' || letter === 'O' ? words[at++]?.text : letter;
      if (name === 'e' || name === 'errexit') state.errexit = on;
      if (name === 'a' || name === 'allexport') state.allexport = on;
      if (name === 'u' || name === 'nounset') state.nounset = on;
      if (name === 'pipefail') state.pipefail = on;
    }
  }
  return words.slice(at);
}
