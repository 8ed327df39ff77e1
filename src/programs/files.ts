import { type Effect, NOTHING, type Output, type Program } from '../model/knowledge.ts';
import type { Call } from '../model/run/call.ts';
import { CommandLine, flagTable, type FlagTable } from '../model/run/flags.ts';
import { isKnown } from '../text/unknown.ts';
import { DATA, fill, POSSIBLE_CHATTER, READS_ONLY, SILENT } from './basics.ts';

const COPY_FLAGS =
  flagTable(`-r,-R,--recursive -a,--archive -f,--force -n,--no-clobber -p,--preserve -v,--verbose -u,--update
  -L,--dereference -P -t,--target-directory= --no-preserve=`);
const INSTALL_FLAGS = flagTable('-m,--mode= -o,--owner= -g,--group= -D -c -p -v,--verbose -t,--target-directory=');
const LINK_FLAGS = flagTable('-s,--symbolic -f,--force -n,--no-dereference -v,--verbose -T');
const MKDIR_FLAGS = flagTable('-p,--parents -m,--mode= -v,--verbose');
const PLAIN_FLAGS = flagTable('-R,--recursive -v,--verbose -f -c -a,--append');

/** A file tool whose effects are known only when all its flags are. */
function fileTool(
  names: string[],
  table: FlagTable,
  writes: (line: CommandLine, call: Call) => Effect[] | undefined,
): Program {
  return {
    names,
    writes(call) {
      const line = new CommandLine(call.args, table);
      return line.strangers.length > 0 ? undefined : writes(line, call);
    },
    prints({ args }): Output {
      if (args.some(({ text }) => !isKnown(text) || /^\/dev\/(?:stdout|fd)/.test(text))) return DATA;
      return new CommandLine(args, table).has('--verbose') ? POSSIBLE_CHATTER : NOTHING;
    },
  };
}

function transfers(line: CommandLine): { from: string; to: string; into: boolean }[] | undefined {
  const directory = line.get('--target-directory');
  const sources = directory ? line.operands : line.operands.slice(0, -1);
  const target = directory ?? line.operands.at(-1);
  if (!target || sources.length === 0) return undefined;
  return sources.map(({ text }) => ({
    from: text,
    to: target.text,
    into: directory !== undefined || sources.length > 1,
  }));
}

/** Whether a mode lets some user execute the file. Undefined when it leaves that as it was, or is unknown. */
function executableBy(mode: string): boolean | undefined {
  if (/^[0-7]{1,5}$/.test(mode)) return (Number.parseInt(mode, 8) & 0o111) !== 0;
  return /[+=][rwst]{0,4}x/.test(mode) || undefined;
}

export const fileTools: readonly Program[] = [
  fileTool(['cp', 'mv'], COPY_FLAGS, (line) => transfers(line)?.map((transfer) => ({ op: 'copy', ...transfer }))),
  fileTool(['install'], INSTALL_FLAGS, (line) => {
    const executable = executableBy(line.get('--mode')?.text ?? '755') ?? true;
    return transfers(line)?.map((transfer) => ({ op: 'copy', ...transfer, executable }));
  }),
  fileTool(['ln'], LINK_FLAGS, (line) =>
    // A hard link shares its mode with a file that may still change.
    transfers(line)?.map((transfer) => (line.has('--symbolic') ? { op: 'link', ...transfer } : fill(transfer.to))),
  ),
  fileTool(['mkdir'], MKDIR_FLAGS, (line) => line.operands.map(({ text }) => ({ op: 'mkdir', path: text }))),
  fileTool(['touch'], PLAIN_FLAGS, (line) => line.operands.map(({ text }) => ({ op: 'create', path: text }))),
  fileTool(['chmod'], PLAIN_FLAGS, (line) => {
    const [mode, ...files] = line.operands;
    const executable = executableBy(mode?.text ?? '');
    const ownerOnly = /^(?:u[+=][rw]{0,2}x|0?[1357][0246]{2})$/.test(mode?.text ?? '');
    return files.map(({ text }) => ({
      op: 'chmod',
      path: text,
      executable,
      ownerOnly,
      recursive: line.has('--recursive'),
    }));
  }),
  { ...fileTool(['tee'], PLAIN_FLAGS, (line) => line.operands.map(({ text }) => fill(text))), prints: () => DATA },
  { names: ['chown'], ...SILENT, writes: () => [{ op: 'chown', path: '/' }] },
  // A removed file still counts as there, which can hide a fault but never invent one.
  {
    names: ['rm', 'rmdir', 'chgrp', 'sleep', 'umask'],
    ...READS_ONLY,
    prints: ({ args }) =>
      args.length === 0 || args.some(({ text }) => /^-\w{0,3}v|^--verbose/.test(text)) ? POSSIBLE_CHATTER : NOTHING,
  },
];
