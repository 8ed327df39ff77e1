import { assignedIn } from './expand.ts';
import { posix } from 'node:path';
import { isKnown, UNKNOWN } from '../text/unknown.ts';
import type { Word } from './command.ts';
import { applyOptions, type Context, type State } from './state.ts';

/** Builtins that behave like programs, so the host hears of them. */
export const PROGRAM_BUILTINS = new Set([
  'echo',
  'printf',
  'test',
  '[',
  '[[',
  'true',
  'false',
  ':',
  'pwd',
  'type',
  'umask',
]);

export const BASH_BUILTINS = new Set([
  'source',
  'declare',
  'typeset',
  'mapfile',
  'readarray',
  'pushd',
  'popd',
  'shopt',
  'let',
]);

export const DECLARATIONS = new Set(['export', 'local', 'readonly', 'declare', 'typeset']);

/** Whether a builtin that usually only changes the shell's state is asked to print some of it. */
export function reportsState(name: string, args: readonly { text: string }[]): boolean {
  if (name === 'cd') return args[0]?.text === '-';
  if (name === 'set') return args.length === 0 || (args.length === 1 && /^[-+]o$/.test(args[0]?.text ?? ''));
  if (/^(?:pushd|popd|dirs|times|jobs|compgen|caller)$/.test(name)) return true;
  return args.every(({ text }) => text.startsWith('-')) && /^(?:ulimit|shopt|trap)$/.test(name);
}

type Builtin = (args: readonly Word[], state: State, context: Context) => void;

function operands(args: readonly Word[]): Word[] {
  return args.filter((arg) => !arg.text.startsWith('-'));
}

/** An absolute path. The text before an unknown part stays, and nothing after it is simplified. */
export function resolvePath(directory: string, path: string): string {
  const whole = path.startsWith('/') || path.startsWith(UNKNOWN) ? path : `${directory}/${path}`;
  if (!isKnown(whole)) return whole.includes('..') ? UNKNOWN : whole.replaceAll('/./', '/').replaceAll('//', '/');
  return /\/\.|\/\/|.\/$/.test(whole) ? posix.resolve(whole) : whole;
}

export function obscure(state: State, context: Context): void {
  state.scope = state.scope.obscured();
  state.mayHaveLeft = 'exit';
  context.host.opaque();
}

const changeDirectory: Builtin = (args, state) => {
  state.scope = state.scope.in(resolvePath(state.scope.directory, operands(args)[0]?.text ?? UNKNOWN));
};

const readInto: Builtin = (args, state) => {
  for (const { text } of operands(args)) state.scope = state.scope.set(text, UNKNOWN, state.allexport);
};

function leave(how: 'exit' | 'return'): Builtin {
  return ([status], state, context) => {
    state.left = how;
    // A branch that exits with a failure leaves what follows as necessary as it was.
    const fails = how === 'exit' && /^[1-9]\d*$/.test(status?.text ?? '');
    if (!fails && state.mayHaveLeft !== 'exit') state.mayHaveLeft = how;
    if (fails)
      context.host.run({
        words: [{ text: 'false', splits: false, offset: status?.offset ?? 0 }],
        builtin: true,
        scope: state.scope,
        flow: { ...context, essential: false },
      });
  };
}

const ignored: Builtin = () => undefined;

/** Builtins that only change the shell's own state. */
export const STATE_BUILTINS = new Map<string, Builtin>([
  ['cd', changeDirectory],
  ['pushd', changeDirectory],
  ['popd', (_, state, context) => changeDirectory([], state, context)],
  ['exit', leave('exit')],
  [
    'let',
    (args, state) => {
      for (const name of args.flatMap(({ text }) => assignedIn(text)))
        state.scope = state.scope.set(name, UNKNOWN, false);
    },
  ],
  ['shopt', (args, state) => (state.lastpipe ||= args.some(({ text }) => text === 'lastpipe'))],
  ['return', leave('return')],
  ...['read', 'mapfile', 'readarray', 'getopts'].map((name): [string, Builtin] => [name, readInto]),
  ...['alias', 'enable', 'builtin'].map((name): [string, Builtin] => [
    name,
    (_, state, context) => obscure(state, context),
  ]),
  ...'break continue wait ulimit kill unalias jobs times disown compgen complete caller dirs fg bg'
    .split(' ')
    .map((name): [string, Builtin] => [name, ignored]),
  ['hash', (args, _, context) => operands(args).forEach((name) => context.host.probe(name.text))],
  [
    'unset',
    (args, state) => {
      for (const { text } of operands(args)) state.scope = state.scope.set(text, undefined, true);
    },
  ],
  [
    'shift',
    ([count], state) => {
      state.parameters = count || state.parameters?.[0]?.splits ? undefined : state.parameters?.slice(1);
    },
  ],
  [
    'set',
    (args, state, context) => {
      const pipefail = args.find((arg) => arg.text === 'pipefail');
      // dash exits at an unknown option, even before "|| true". Only a subshell can try one.
      const fatal = context.needed && !state.mayHaveLeft;
      if (pipefail && !context.decisive) context.host.probe('pipefail');
      else if (pipefail && context.certain) context.host.bashism({ what: 'pipefail', offset: pipefail.offset, fatal });
      // -n stops running commands, and a trace may reach stdout once exec has moved the streams.
      if (args.some(({ text }) => /^-[a-z]{0,9}n/.test(text) || (state.rewired && /^-[a-z]{0,9}[xv]/.test(text))))
        obscure(state, context);
      if (applyOptions(args, state).length > 0 || args.at(-1)?.text === '--') state.parameters = undefined;
    },
  ],
  [
    'trap',
    ([action], state, context) => {
      // A handler may print, and may turn a failure into a success.
      if (!action || /^(?:rm [^;&|\n]*|-|)$/.test(action.text)) return;
      context.host.opaque();
      if (/\bexit\b/.test(action.text) && !/\bexit [1-9]/.test(action.text)) state.mayHaveLeft = 'exit';
    },
  ],
]);
