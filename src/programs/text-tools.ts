import { NOTHING, type Output, type Program } from '../model/knowledge.ts';
import type { Call } from '../model/run/call.ts';
import { UNKNOWN } from '../text/unknown.ts';
import { CHATTER, DATA, filledIn, hasOutputFlag, POSSIBLE_CHATTER, READS_ONLY, SILENT, words } from './basics.ts';

const echo: Program = {
  names: ['echo'],
  ...READS_ONLY,
  prints({ args }): Output {
    const flags = /^-[neE]+$/.test(args[0]?.text ?? '') ? (args[0]?.text ?? '') : '';
    const text = args
      .slice(flags ? 1 : 0)
      .map((arg) => arg.text)
      .join(' ');
    // Shells disagree about backslashes.
    return { kind: 'text', text: text.replace(/\\[^]*/, UNKNOWN) + (flags.includes('n') ? '' : '\n') };
  },
};

const printf: Program = {
  names: ['printf'],
  ...READS_ONLY,
  prints({ args }): Output {
    const [format, ...values] = args.map((arg) => arg.text);
    if (format === undefined || format.startsWith('-')) return DATA;
    let used = 0;
    const text = format.replace(/\\n|%s|[%\\].?/g, (code) =>
      code === '\\n' ? '\n' : code === '%s' ? (values[used++] ?? '') : UNKNOWN,
    );
    return { kind: 'text', text: used < values.length ? text + UNKNOWN : text };
  },
};

function hasArgument({ args }: Call, pattern: RegExp): boolean {
  return args.some(({ text }) => pattern.test(text));
}

const QUIET = /^(?:-[a-df-zA-Z]{0,9}q[a-zA-Z]{0,9}|--quiet|--silent)$/;

const grep: Program = {
  names: ['grep', 'egrep', 'fgrep'],
  asks: true,
  ...READS_ONLY,
  // After -e, a word that looks like -q is the pattern.
  prints: ({ args }) =>
    args.some(({ text }, at) => QUIET.test(text) && !/^-[ef-]$/.test(args[at - 1]?.text ?? '')) ? NOTHING : DATA,
};

const ACTIONS = /^-(?:exec|execdir|ok|fprint|fprintf)$|^\0$/;

const find: Program = {
  names: ['find'],
  runs({ args }) {
    const start = args.findIndex(({ text }) => text === '-exec') + 1;
    const end = args.findIndex(({ text }, index) => index >= start && /^[;+]$/.test(text));
    return start > 0 && end > start ? [{ argv: filledIn(args.slice(start, end), '{}'), role: 'optional' }] : [];
  },
  writes: (call) => (hasArgument(call, ACTIONS) ? undefined : []),
  prints(call) {
    const exec = call.args.findIndex(({ text }) => text === '-exec');
    const quietGrep =
      exec >= 0 &&
      call.args[exec + 1]?.text === 'grep' &&
      call.args[exec + 2]?.text === '-q' &&
      /^[;+]$/.test(call.args.at(-1)?.text ?? '');
    const silenced = hasArgument(call, /^-(?:quit|delete)$/) || quietGrep;
    const actions = call.args.filter(({ text, splits }) => splits || /^-(?:exec|execdir|ls|print\w?)$/.test(text));
    if (silenced && actions.length === (quietGrep ? 1 : 0)) return NOTHING;
    return actions.every(({ text }) => text === '-print') ? POSSIBLE_CHATTER : DATA;
  },
};

/** These write only when told to: in place, in parts, or with the w command. */
const editors: Program = {
  names: ['sed', 'yq'],
  asks: true,
  writes: (call) =>
    hasArgument(call, /^(?:-[a-z]{0,9}[is]|--in-?place|--split)|(?:^|[\s;/}])[gp]?w \S/) ? undefined : [],
  prints: () => DATA,
};

/** The shell reports these only when they print. Where sh is not bash, pushd and popd do not exist. */
const shellState: Program = {
  names: words(
    'cd pushd popd dirs set export readonly declare typeset local ulimit times jobs shopt trap compgen caller',
  ),
  ...READS_ONLY,
  prints: ({ name, run }) =>
    /^(?:cd|pushd|popd)$/.test(name) && run.bashisms.length === 0 ? CHATTER : POSSIBLE_CHATTER,
};

export const textTools: readonly Program[] = [
  echo,
  printf,
  grep,
  find,
  editors,
  shellState,
  { names: ['true', ':', 'sync'], ...SILENT },
  { names: ['test', '[', '[[', 'false'], asks: true, ...SILENT },
  {
    names: words('pwd date id whoami hostname uname arch printenv'),
    ...READS_ONLY,
    prints: (call) => (call.args.length === 0 ? CHATTER : call.name === 'printenv' ? DATA : POSSIBLE_CHATTER),
  },
  {
    names: ['cat'],
    ...READS_ONLY,
    prints: ({ args, input }) => (input !== undefined && args.length === 0 ? { kind: 'text', text: input } : DATA),
    operands: ({ args }) => args,
  },
  {
    names: ['uniq'],
    writes: ({ args }) => (args.every(({ text }) => text.startsWith('-')) ? [] : undefined),
    prints: () => DATA,
  },
  { names: ['envsubst'], writes: (call) => (hasOutputFlag(call) ? undefined : []), prints: () => DATA },
  {
    names: ['ls'],
    asks: true,
    ...READS_ONLY,
    // A long listing prints its total even for an empty directory.
    prints: ({ args }) =>
      args.length === 1 && /^-[a-z]{0,9}l/i.test(args[0]?.text ?? '') ? CHATTER : POSSIBLE_CHATTER,
  },
  {
    names: ['type', 'which'],
    asks: true,
    ...READS_ONLY,
    prints: ({ flow }) => (flow.essential ? CHATTER : POSSIBLE_CHATTER),
  },
  {
    names: words('head tail tac seq du df wc cut tr base64 basename dirname realpath readlink'),
    ...READS_ONLY,
    prints: () => DATA,
  },
  {
    names: words('jq diff cmp stat file sha256sum sha512sum shasum md5sum'),
    asks: true,
    ...READS_ONLY,
    prints: () => DATA,
  },
];
