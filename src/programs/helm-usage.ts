import type { UsageError } from '../model/run/behaviour.ts';
import { APP_NAME, type Call } from '../model/run/call.ts';
import { type CommandLine, mayBeFlag } from '../model/run/flags.ts';
import { assumedUnless, PROVED } from '../text/evidence.ts';
import { quote } from '../text/quote.ts';
import { isKnown } from '../text/unknown.ts';
import { hasKnownFlags, isFromKnownImage } from './build.ts';
import { flagErrors } from './cobra.ts';
import { helm4Errors } from './helm-4.ts';
import { FLAGS, isTemplate, isValidReleaseName, lineOf, majorVersion, releaseNameOf } from './helm-command-line.ts';
import { subcommandErrors } from './helm-plugins.ts';

/** Helm v3.19.0, cmd/helm/template.go and NameAndChart in pkg/action/install.go. */
function* operandErrors(call: Call, line: CommandLine): Generator<UsageError> {
  const [template = call.command, ...operands] = line.operands;
  const counted = operands.slice(0, (line.countable ?? Infinity) - 1);
  const possibleFlagAt = counted.findIndex(mayBeFlag);
  const sure = possibleFlagAt < 0 ? counted : counted.slice(0, possibleFlagAt);
  const [, chart, extra] = sure;
  if (operands.length === 0 && line.complete && !line.unfinished) {
    const message = 'helm template is given no chart, and stops with "requires at least 1 argument".';
    yield {
      arg: template,
      subject: 'chart',
      message,
      fix: 'Add "." for the chart in the source directory.',
      evidence: PROVED,
    };
  }
  if (extra) {
    const message = `helm template takes a name and a chart, but ${quote(extra.text)} is a third argument ("expected at most two arguments").`;
    yield {
      arg: extra,
      subject: 'operands',
      message,
      fix: 'Remove it, or put the flag that it belongs to before it.',
      evidence: PROVED,
    };
  }
  const generated = line.get('--generate-name');
  if (chart && !extra && generated?.text.startsWith('-')) {
    const message = 'helm template stops with "cannot set --generate-name and also specify a name".';
    yield { arg: generated, subject: '--generate-name', message, fix: 'Remove --generate-name.', evidence: PROVED };
  }
  const nameTemplate = line.get('--name-template');
  if (chart && !extra && nameTemplate?.text && (isKnown(nameTemplate.text) || nameTemplate.text.includes(APP_NAME))) {
    const message =
      'helm template is given a release name twice, and stops with "cannot set --name-template and also specify a name".';
    yield {
      arg: nameTemplate,
      subject: '--name-template',
      message,
      fix: 'Keep either the name before the chart or --name-template.',
      evidence: PROVED,
    };
  }
}

/**
 * Finds a --set key that has no value. Text with escapes, indexes or braces is not checked. Helm v3.19.0,
 * pkg/strvals/parser.go.
 */
function* valueErrors(line: CommandLine): Generator<UsageError> {
  for (const flag of ['--set', '--set-string']) {
    const arg = line.all(flag).find(({ text }) => !/[\0\\{[]/.test(text) && /(?:^|,)[^=,]+(?:,|$)/.test(text));
    if (!arg) continue;
    // The text is not quoted, because it may be part of a password.
    const message = `${flag} of helm template has a key with no "=" after it, so helm stops with "has no value".`;
    yield {
      arg,
      subject: flag,
      message,
      fix: `Write ${flag} KEY=VALUE, and \\, for a comma in a value.`,
      evidence: PROVED,
    };
  }
}

export function* usageErrors(call: Call): Generator<UsageError> {
  yield* subcommandErrors(call);
  const major = majorVersion(call);
  if (major === 4) yield* helm4Errors(call);
  if (!isTemplate(call)) return;
  const line = lineOf(call);
  const [unknownFlag] = line.unknownFlags;
  if (unknownFlag?.text === '--name') {
    // Only Helm 2 has --name (v2.17.0, cmd/helm/template.go), and no known image ships Helm 2.
    const modern = (major ?? 0) > 2 || isFromKnownImage(call, 'helm');
    const message = 'helm template has no --name flag since Helm 3, and stops with "unknown flag: --name".';
    if (major !== 2)
      yield {
        arg: unknownFlag,
        subject: '--name',
        message,
        fix: 'Put the name before the chart: helm template NAME CHART.',
        evidence: assumedUnless(modern, 'this helm is of version 3 or later'),
      };
  } else if (major !== 2) yield* flagErrors('helm template', line, FLAGS, hasKnownFlags(call, 'helm'));
  yield* operandErrors(call, line);
  yield* valueErrors(line);
  const name = releaseNameOf(call);
  if (
    name?.text &&
    isKnown(name.text) &&
    !name.text.includes('{{') &&
    !isValidReleaseName(name.text) &&
    line.operands.length < 4
  ) {
    const next = line.operands[line.operands.indexOf(name) + 1];
    const message = `${quote(name.text)} is not a valid release name, so helm stops with "invalid release name".`;
    yield {
      arg: name,
      subject: 'release name',
      message,
      fix: /^\.|\//.test(name.text)
        ? 'Put the name before the chart: helm template NAME CHART.'
        : 'Use at most 53 lower-case letters, digits, "-" and ".". A variable in single quotes is not expanded.',
      evidence: assumedUnless(!next || !mayBeFlag(next), 'the argument after it is the chart, not a flag'),
    };
  }
}
