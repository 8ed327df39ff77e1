// Programs that a script runs to test something, such as test, which and command -v.

import type { Arg } from '../model/arg.ts';
import { DEFAULT_PATH } from '../model/paths.ts';
import { certainFile } from '../model/pod/file.ts';
import type { UsageError } from '../model/run/behaviour.ts';
import type { Call, Program } from '../model/run/call.ts';
import { resolveProgram } from '../model/run/resolve.ts';
import { PROVED } from '../text/evidence.ts';
import { isLiteral } from '../text/unknown.ts';
import { CHATTER, POSSIBLE_CHATTER, READS_ONLY, SILENT } from './basics.ts';

type Answer = boolean | undefined;

interface Question {
  call: Call;
  /** Assume that a variable or file does not exist unless a known input creates it. */
  assumesAbsent: boolean;
}

const COMPARISONS = new Map<string, (a: number, b: number) => boolean>([
  ['-eq', (a, b) => a === b],
  ['-ne', (a, b) => a !== b],
  ['-lt', (a, b) => a < b],
  ['-le', (a, b) => a <= b],
  ['-gt', (a, b) => a > b],
  ['-ge', (a, b) => a >= b],
]);

function not(answer: Answer): Answer {
  return answer === undefined ? undefined : !answer;
}

function isNonEmpty(text: string): Answer {
  return /[^\0]/.test(text) || (text === '' ? false : undefined);
}

function testFile(operator: string, text: string, { call, assumesAbsent }: Question): Answer {
  const { filesystem, run, scope } = call;
  const path = run.container.absolutePath(scope.directory, text);
  const lookup = filesystem.stat(run.container, path);
  // An earlier request, or an earlier start of the container, may have left a file wherever it can write.
  if (lookup.state === 'absent')
    return assumesAbsent || (lookup.evidence.proved && run.container.canWrite(path) === false) ? false : undefined;
  const file = certainFile(lookup);
  // An image's list of programs may include some that it lacks, so the list does not prove that a file exists.
  if (!file || (file.imageOf && !file.writer) || file.placeholder || text.endsWith('/')) return undefined;
  if (operator === '-e') return true;
  if (operator === '-w') return file.directory && !file.writer ? run.container.canWrite(path) || undefined : undefined;
  return operator === '-d' ? file.directory : operator === '-f' ? !file.directory : undefined;
}

/**
 * `test` chooses its rule by the number of arguments (bash 5.2 manual, `test`). Longer expressions are not evaluated.
 */
function answer(words: readonly string[], question: Question): Answer {
  const [first = '', second = '', third = ''] = words;
  if (words.length <= 1) return isNonEmpty(first);
  if (words.length === 3 && /^!?=$/.test(second))
    return isLiteral(first + third) ? (first === third) === (second === '=') : undefined;
  const compare = words.length === 3 ? COMPARISONS.get(second) : undefined;
  if (compare) return /^\d{1,9} \d{1,9}$/.test(`${first} ${third}`) ? compare(Number(first), Number(third)) : undefined;
  if (first === '!' && words.length <= 4) return not(answer(words.slice(1), question));
  if (words.length !== 2) return undefined;
  if (first === '-n' || first === '-z') return first === '-n' ? isNonEmpty(second) : not(isNonEmpty(second));
  return /^-[edfrswx]$/.test(first) && second !== '' ? testFile(first, second, question) : undefined;
}

function* bracketErrors({ name, args, command }: Call): Generator<UsageError> {
  const last = args.at(-1);
  if (name !== '[' || (last && /^\0*\]?\0*$/.test(last.text) && last.text !== '') || last?.splits) return;
  yield {
    arg: last ?? command,
    subject: '[',
    message:
      'The test with [ does not end with a separate ] argument, so it fails with "missing ]" and counts as false.',
    fix: 'Put a space before the closing ].',
    evidence: PROVED,
  };
}

function answerTest(question: Question): Answer {
  const { name, args, run, scope } = question.call;
  const isUnset = ({ variable = '', isInherited }: Arg): boolean =>
    question.assumesAbsent &&
    isInherited === true &&
    scope.get(variable) === undefined &&
    run.container.lacksVariable(variable) !== undefined;
  const words = args.map((arg) => (isUnset(arg) ? '' : arg.text));
  if (args.some(({ splits }) => splits) || (name === '[' && words.pop() !== ']')) return undefined;
  return answer(words, question);
}

/** The path of a program that the official image is known to have. */
function bundledPath({ args: [name, another], scope, run: { container }, filesystem }: Call): string | undefined {
  if (!name || another || !/^(?:helm|kustomize|argocd)$/.test(name.text) || scope.get('PATH') !== DEFAULT_PATH)
    return undefined;
  const resolution = resolveProgram(name.text, scope, container, filesystem);
  const isOwn = resolution.state === 'found' && !resolution.found.mount && !resolution.found.file.writer;
  return isOwn && container.image.isOfficial && container.image.proven ? resolution.found.path : undefined;
}

function answerLookUp({ call, assumesAbsent }: Question): Answer {
  if (bundledPath(call)) return true;
  const {
    args: [name, another],
    scope,
    run,
    filesystem,
  } = call;
  if (!name || another || name.text.startsWith('-')) return undefined;
  const resolution = resolveProgram(name.text, scope, run.container, filesystem);
  if (resolution.state !== 'missing') return undefined;
  // An earlier request may have installed it in a directory of PATH.
  const mayBeInstalled =
    name.text.includes('/') ||
    (scope.get('PATH') ?? '').split(':').some((each) => run.container.canWrite(`${each}/${name.text}`) !== false);
  return assumesAbsent || (resolution.evidence.proved && !mayBeInstalled) ? false : undefined;
}

/** The likely result of a test in a new container that has only the known files and variables. It is not a proof. */
export function likelyTestResult(call: Call): Answer {
  const answerer = call.program === test ? answerTest : call.program === lookUp ? answerLookUp : undefined;
  return answerer?.({ call, assumesAbsent: true });
}

const test: Program = {
  names: ['test', '['],
  naming: 'system',
  isTest: true,
  ...SILENT,
  usageErrors: bracketErrors,
  succeeds: (call) => answerTest({ call, assumesAbsent: false }),
};

/** The shell passes `command -v` to this model without the `-v`. */
const lookUp: Program = {
  names: ['type', 'command', 'which'],
  naming: 'system',
  isTest: true,
  ...READS_ONLY,
  prints(call) {
    const path = call.name === 'type' ? undefined : bundledPath(call);
    if (path) return { kind: 'text', text: `${path}\n` };
    return call.args.length > 0 && call.args.every(({ text }) => /^[^-\0]/.test(text)) ? CHATTER : POSSIBLE_CHATTER;
  },
  succeeds: (call) => answerLookUp({ call, assumesAbsent: false }),
};

export const conditions: readonly Program[] = [
  test,
  lookUp,
  { names: ['[['], isTest: true, ...SILENT },
  { names: ['true', ':'], naming: 'system', ...SILENT, succeeds: () => true },
  { names: ['false'], naming: 'system', isTest: true, ...SILENT, succeeds: () => false },
];
