import { type Delegation, NOTHING, type Program } from '../model/knowledge.ts';
import type { Call } from '../model/run/call.ts';
import { CommandLine, flagTable } from '../model/run/flags.ts';
import { UNKNOWN } from '../text/unknown.ts';
import { CHATTER, filledIn } from './basics.ts';

/** A program that replaces itself with the command after its own flags and `skip` operands. */
function wrapper(names: string[], flags: string, skip: number = 0, applies?: (call: Call) => boolean): Program {
  const table = flagTable(flags);
  const runs = (call: Call): Delegation[] | undefined => {
    if (applies?.(call) === false) return undefined;
    const line = new CommandLine(call.args, table, true);
    return line.strangers.length > 0 || line.operands[0]?.splits
      ? undefined
      : [{ argv: line.operands.slice(skip), role: 'exec' }];
  };
  return { names, asks: true, runs, writes: (call) => runs(call) && [], prints: (call) => runs(call) && NOTHING };
}

function envStart({ args }: Call): Extract<Delegation, { argv: unknown }> | undefined {
  const words = args[0]?.text === '-S' ? args.slice(1) : args;
  const end = words.findIndex(({ text }) => !/^\w+=/.test(text));
  const argv = end < 0 ? [] : words.slice(end);
  if (words.slice(0, end + 1).some(({ text, splits }) => text.startsWith('-') || (splits && !text.includes('='))))
    return undefined;
  const env = words
    .slice(0, Math.max(0, end))
    .map(({ text }): [string, string] => [text.slice(0, text.indexOf('=')), text.slice(text.indexOf('=') + 1)]);
  return { argv, env, role: 'exec' };
}

const env: Program = {
  names: ['env'],
  asks: true,
  runs: (call) => [envStart(call) ?? []].flat(),
  writes: (call) => envStart(call) && [],
  prints(call) {
    const start = envStart(call);
    return start && (start.argv.length > 0 ? NOTHING : CHATTER);
  },
};

const XARGS_FLAGS = flagTable(
  '-I= -n,--max-args= -L= -P,--max-procs= -d,--delimiter= -0,--null -r,--no-run-if-empty -t',
);

function xargsStart({ args, command }: Call): Delegation[] | undefined {
  const line = new CommandLine(args, XARGS_FLAGS, true);
  const [program] = line.operands;
  if (!program || program.splits || line.strangers.length > 0) return undefined;
  const marker = line.get('-I')?.text;
  const argv = marker
    ? filledIn(line.operands, marker)
    : [...line.operands, { ...command, text: UNKNOWN, splits: true }];
  // Unless told otherwise, it runs the command once even with no input.
  return [{ argv, role: marker || line.has('--no-run-if-empty') ? 'optional' : 'helper' }];
}

const xargs: Program = {
  names: ['xargs'],
  asks: true,
  runs: xargsStart,
  writes: (call) => xargsStart(call) && [],
  prints: (call) => xargsStart(call) && NOTHING,
};

/** Other images have an entrypoint.sh of their own, so the name alone is not trusted. */
function isArgocdEntrypoint({ run, args }: Call): boolean {
  return run.container.image.proven || /argocd-(?!cmp-)[\w-]{1,40}$/.test(args[0]?.text ?? '');
}

export const wrappers: readonly Program[] = [
  env,
  xargs,
  wrapper(['tini', 'tini-static'], '-s -v -w -g -p= -e='),
  wrapper(['dumb-init', 'catatonit'], '-c,--single-child -v,--verbose -r,--rewrite='),
  wrapper(['entrypoint.sh', 'uid_entrypoint.sh'], '--', 0, isArgocdEntrypoint),
  wrapper(['timeout'], '-k,--kill-after= -s,--signal= --foreground --preserve-status', 1),
  wrapper(['nice'], '-n,--adjustment='),
  wrapper(['stdbuf'], '-i= -o= -e='),
];
