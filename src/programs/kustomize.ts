import type { Arg } from '../model/arg.ts';
import { fact } from '../model/facts.ts';
import type { Effect } from '../model/pod/effect.ts';
import { NOTHING, type Output, type UsageError } from '../model/run/behaviour.ts';
import type { Call, Program } from '../model/run/call.ts';
import { CommandLine, flagTable } from '../model/run/flags.ts';
import { since } from '../model/version.ts';
import { assumedUnless, PROVED } from '../text/evidence.ts';
import { quote } from '../text/quote.ts';
import { closest } from '../text/suggest.ts';
import { isKnown, UNKNOWN } from '../text/unknown.ts';
import { words } from '../text/words.ts';
import { CHATTER, fill, MANIFESTS, mayBeStdout, mayFill, mayHoldFlags, POSSIBLE_CHATTER } from './basics.ts';
import { downloadedVersion, hasKnownFlags, isFromKnownImage } from './build.ts';
import { flagErrors, subcommandOf } from './cobra.ts';

// The flags of `kustomize build` in versions 4 and 5, including hidden and deprecated ones. See kustomize v5.8.1,
// kustomize/commands/build/; --stack-trace is in cmd/config/configcobra/cmds.go.
const FLAGS = flagTable(`--as-current-user --enable-alpha-plugins --enable-exec --enable-helm --enable-managedby-label
  --enable-star -e,--env= --helm-api-versions= --helm-command= --helm-debug --helm-kube-version= -h,--help
  --load-restrictor= --mount= --network --network-name= -o,--output= --reorder= --stack-trace`);

const SUBCOMMANDS = words('build cfg completion create edit fn help localize openapi version init config');

export function kustomizeLine(args: readonly Arg[]): CommandLine {
  return new CommandLine(args, FLAGS);
}

const lineOf = fact((call: Call) => kustomizeLine(call.args));

/** The command line of a `kustomize build`. */
export function buildLineOf(call: Call): CommandLine | undefined {
  if (call.program !== kustomize) return undefined;
  const line = lineOf(call);
  return line.operands[0]?.text === 'build' && !line.has('--help') ? line : undefined;
}

/**
 * The errors in the flags and paths after `build`. `binary` is the kustomize that will read them. kustomize v5.8.1,
 * build.go and flagloadrestrictor.go in kustomize/commands/build/.
 */
export function* buildErrors(line: CommandLine, binary: Pick<Call, 'resolution'>): Generator<UsageError> {
  const version = downloadedVersion(binary);
  if (version !== undefined && !since(version, '4.0')) return;
  // Old releases spell flags with underscores (v3.10.0, kustomize/commands/build/flagloadrestrictor.go). No known image
  // ships one.
  const modern = version !== undefined || isFromKnownImage(binary, 'kustomize');
  const oldSpelling = FLAGS.has(line.unknownFlags[0]?.text.replaceAll('_', '-') ?? '');
  const isModern = assumedUnless(modern, 'this kustomize is of version 4 or later');
  yield* flagErrors('kustomize build', line, FLAGS, oldSpelling ? isModern : hasKnownFlags(binary, 'kustomize'));
  const restrictor = line.get('--load-restrictor');
  if (restrictor?.text && isKnown(restrictor.text) && !/^LoadRestrictions(?:None|RootOnly)$/.test(restrictor.text)) {
    const message = `kustomize build does not know --load-restrictor ${quote(restrictor.text)}, and stops with "illegal flag value".`;
    yield {
      arg: restrictor,
      subject: '--load-restrictor',
      message,
      fix: 'Write LoadRestrictionsNone or LoadRestrictionsRootOnly.',
      evidence: PROVED,
    };
  }
  const [, first, second] = line.operands.slice(0, line.countable);
  if (first && second && !first.text.startsWith(UNKNOWN) && !second.text.startsWith(UNKNOWN)) {
    const message = `kustomize build takes one path, but ${quote(second.text)} is a second path ("specify one path to kustomization.yaml").`;
    yield {
      arg: second,
      subject: 'operands',
      message,
      fix: 'Remove it. A switch such as --enable-helm takes no value after it.',
      evidence: PROVED,
    };
  }
}

function* usageErrors(call: Call): Generator<UsageError> {
  const [first] = call.args;
  const isMisspelt = first && closest(first.text, ['build']) !== undefined;
  if (first && (isMisspelt || (/^[a-z]+$/.test(first.text) && !SUBCOMMANDS.includes(first.text)))) {
    const message = `kustomize has no subcommand ${quote(first.text)}, and stops with "unknown command".`;
    yield {
      arg: first,
      subject: 'subcommand',
      message,
      fix: 'Write build.',
      evidence: isMisspelt ? PROVED : hasKnownFlags(call, 'kustomize'),
    };
  }
  const line = buildLineOf(call);
  if (!line) return;
  yield* buildErrors(line, call);
  if (first && !line.uncertain && subcommandOf(call.args, ['--stack-trace'])?.text !== 'build') {
    const message = `kustomize takes "build" as the value of ${first.text}, which comes before it, and stops with "unknown command".`;
    yield { arg: first, subject: 'order', message, fix: 'Put build before the flags.', evidence: PROVED };
  }
}

function isUnderstood(call: Call): boolean {
  return lineOf(call).understood && !call.args.some(mayHoldFlags);
}

function isBareOrVersion({ args }: Call): boolean {
  return args.length === 0 || (args.length === 1 && args[0]?.text === 'version');
}

function writes(call: Call): Effect[] | undefined {
  if (isBareOrVersion(call) || call.usageErrors.some(({ evidence }) => evidence.proved)) return [];
  const line = buildLineOf(call);
  if (!line)
    return output(call) === NOTHING
      ? ['kustomization.yaml', 'kustomization.yml', 'Kustomization'].map(mayFill)
      : undefined;
  // A kustomize plugin from the repository may write anywhere.
  if (!isUnderstood(call) || line.has('--enable-alpha-plugins') || line.has('--enable-exec')) return undefined;
  const file = line.get('--output')?.text;
  const charts = line.has('--enable-helm') ? [mayFill(`${line.operands[1]?.text ?? '.'}/charts`)] : [];
  return file && !file.startsWith('/dev/') ? [fill(file), ...charts] : charts;
}

function output(call: Call): Output | undefined {
  const line = buildLineOf(call);
  const file = line?.get('--output')?.text;
  if (line) return file && !mayBeStdout(file) && isUnderstood(call) ? NOTHING : MANIFESTS;
  const subcommand = call.args[0]?.text;
  if (isBareOrVersion(call)) return CHATTER;
  if (lineOf(call).has('--help')) return POSSIBLE_CHATTER;
  if (call.args.some(({ text, splits }) => splits || /^(?:-h|--help)$/.test(text))) return undefined;
  return subcommand === 'create' || (subcommand === 'edit' && /^(?:add|set)$/.test(call.args[1]?.text ?? ''))
    ? NOTHING
    : undefined;
}

export const kustomize: Program = {
  names: ['kustomize'],
  runs(call) {
    const line = buildLineOf(call);
    const command = line?.has('--enable-helm') ? line.get('--helm-command') : undefined;
    // Only a kustomization with helmCharts runs it.
    return command ? [{ argv: [command, { ...command, text: UNKNOWN, splits: true }], role: 'optional' }] : [];
  },
  writes,
  usageErrors,
  succeeds: (call) => isBareOrVersion(call) || undefined,
  reads: (call) =>
    isUnderstood(call)
      ? (buildLineOf(call)
          ?.operands.slice(1, 2)
          .filter(({ text }) => text.startsWith('/')) ?? [])
      : [],
  prints: output,
  operands: (call) => buildLineOf(call)?.operands ?? [],
};
