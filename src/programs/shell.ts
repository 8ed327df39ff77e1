import { NOTHING, type Program } from '../model/knowledge.ts';
import { memoized } from '../model/lookup.ts';
import type { Arg, Call } from '../model/run/call.ts';
import { applyOptions } from '../shell/state.ts';
import { isKnown, UNKNOWN } from '../text/unknown.ts';

export interface ShellLine {
  options: { errexit: boolean; pipefail: boolean; allexport: boolean };
  /** Given `-c`. */
  inline: boolean;
  /** The script, or the file that holds it. */
  script: Arg | undefined;
  rest: Arg[];
}

export const shellLine = memoized(({ args }: Call): ShellLine => {
  const options = { errexit: false, pipefail: false, allexport: false };
  const [script, ...rest] = applyOptions(args, options);
  const flags = args.slice(0, args.length - rest.length - (script ? 1 : 0));
  return { options, inline: flags.some(({ text }) => /^-[a-zA-Z]{0,20}c[a-zA-Z]{0,20}$/.test(text)), script, rest };
});

/** A login shell reads profiles that may set anything, and an unknown part of a script may be any code. */
const isFollowed = memoized((call: Call): boolean => {
  const { script, inline } = shellLine(call);
  const login = call.args.some((arg) => arg !== script && /^(?:-[a-z]{0,20}[lisn][a-z]{0,20}|--login)$/.test(arg.text));
  const whole = script !== undefined && (isKnown(script.text) || (inline && !script.text.startsWith(UNKNOWN)));
  return (
    whole &&
    !login &&
    !script.splits &&
    !(call.name === 'bash' && call.run.container.env.get('BASH_ENV').state === 'present')
  );
});

export const shell: Program = {
  names: ['sh', 'bash', 'dash', 'ash'],
  runs(call) {
    const { options, inline, script, rest } = shellLine(call);
    if (!script || !isFollowed(call)) return undefined;
    // After an inline script comes $0.
    const parameters = inline ? rest.slice(1) : rest;
    return [{ script, isFile: !inline, dialect: call.name === 'bash' ? 'bash' : 'sh', parameters, options }];
  },
  writes: (call) => (isFollowed(call) ? [] : undefined),
  prints: (call) => (isFollowed(call) ? NOTHING : undefined),
};
