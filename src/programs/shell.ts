import type { Arg } from '../model/arg.ts';
import { fact } from '../model/facts.ts';
import { NOTHING } from '../model/run/behaviour.ts';
import type { Call, Program } from '../model/run/call.ts';
import { NO_OPTIONS, type Options, readOptions } from '../shell/options.ts';
import { UNKNOWN } from '../text/unknown.ts';

export interface ShellLine {
  options: Options;
  /** Every option is modelled. `-l` is not, for example, because a login shell reads profiles that may set anything. */
  understood: boolean;
  /** The script is given with `-c`. */
  inline: boolean;
  /** The script, or the file that holds it. */
  script: Arg | undefined;
  rest: Arg[];
}

export const shellLine = fact(({ args }: Call): ShellLine => {
  const { options, others, operands: [script, ...rest] = [] } = readOptions(args, NO_OPTIONS);
  return { options, understood: others.every((option) => option === 'c'), inline: others.includes('c'), script, rest };
});

/**
 * Whether the script can be analysed. It cannot if it starts with unknown text, or if BASH_ENV or SHELLOPTS changes how
 * bash starts (bash 5.2 manual, "Shell Variables").
 */
const canAnalyse = fact((call: Call): boolean => {
  const { script, inline, understood } = shellLine(call);
  const { scope, run } = call;
  const whole = script !== undefined && !(inline && script.text.startsWith(UNKNOWN));
  const hasStartupVariable = ['BASH_ENV', 'SHELLOPTS'].some(
    (name) =>
      scope.binding(name)?.text !== undefined ||
      run.container.env.get(name).state === 'present' ||
      run.container.image.env?.has(name),
  );
  return whole && understood && !script.splits && script.text !== '-' && !(call.name === 'bash' && hasStartupVariable);
});

export const shell: Program = {
  names: ['sh', 'bash', 'dash', 'ash'],
  naming: 'unique',
  succeeds: (call) => canAnalyse(call) || undefined,
  runs(call) {
    const { options, inline, script, rest } = shellLine(call);
    if (!script || !canAnalyse(call)) return undefined;
    // The first argument after a -c script is $0, not $1.
    const parameters = inline && !rest[0]?.splits ? rest.slice(1) : rest;
    return [{ script, isFile: !inline, shell: call.name === 'bash' ? 'bash' : 'sh', parameters, options }];
  },
  writes: (call) => (canAnalyse(call) ? [] : undefined),
  prints: (call) => (canAnalyse(call) ? NOTHING : undefined),
};
