// What Helm 3 accepts and Helm 4 refuses. test/rules/helm-4.test.ts holds each against both programs.

import type { Arg } from '../model/arg.ts';
import type { UsageError } from '../model/run/behaviour.ts';
import type { Call } from '../model/run/call.ts';
import { Evidence, PROVED } from '../text/evidence.ts';
import { isKnown } from '../text/unknown.ts';
import { action, isTemplate, lineOf } from './helm-command-line.ts';

/** Helm v4.2.0, pkg/cmd/{version,repo_add,repo_update}.go. */
function droppedFlagIn(call: Call): Arg | undefined {
  const line = lineOf(call);
  const [unknown] = line.unknownFlags;
  if (action(call) === 'version') return /^(?:--client(?:=|$)|-c$)/.test(unknown?.text ?? '') ? unknown : undefined;
  if (action(call) === 'repo add') return line.get('--no-update');
  return /^repo up(?:date)?$/.test(action(call)) ? line.get('--fail-on-repo-update-fail') : undefined;
}

function* droppedFlags(call: Call): Generator<UsageError> {
  const arg = droppedFlagIn(call);
  if (!arg) return;
  const [name] = arg.text.split('=');
  yield {
    arg,
    subject: 'dropped flag',
    message: `Helm 4 has dropped ${name}, and stops with "unknown flag".`,
    fix: 'Remove it.',
    evidence: PROVED,
  };
}

/** Helm v4.0.0, pkg/cmd/flags.go. */
function* postRendererErrors(call: Call): Generator<UsageError> {
  const arg = isTemplate(call) ? lineOf(call).get('--post-renderer') : undefined;
  if (!arg?.text) return;
  const isPath = arg.text.includes('/');
  // Where nothing says that it is a program, the name is probably that of a plugin.
  if (!isPath && !/\.(?:sh|py)$|^(?:kustomize|argocd-vault-plugin|envsubst|cat|sh|bash)$/.test(arg.text)) return;
  yield {
    arg,
    subject: '--post-renderer',
    message: `In Helm 4, --post-renderer names a Helm plugin and no longer takes ${isPath ? 'a path' : 'a program'}.`,
    fix: 'Pipe the output of helm template into the program instead.',
    evidence: isPath ? PROVED : Evidence.assumed('no Helm plugin has that name'),
  };
}

/** Helm v4.2.0, pkg/registry/client.go (Login) and pkg/cmd/plugin_install.go. */
function* sourceErrors(call: Call): Generator<UsageError> {
  const line = lineOf(call);
  const arg = (line.countable ?? Infinity) > 2 ? line.operands[2] : undefined;
  if (!arg || arg.splits) return;
  if (action(call) === 'registry login' && arg.text.includes('/'))
    yield {
      arg,
      subject: 'registry',
      message: 'Helm 4 logs in only to a host, and stops with "invalid reference: invalid registry".',
      fix: 'Give the host alone, with no scheme and no path.',
      evidence: PROVED,
    };
  const mayOptOut = call.args.some(({ text }) => text.startsWith('--verify') || !isKnown(text.slice(0, 1)));
  if (
    action(call) === 'plugin install' &&
    /^https:\/\/(?:github|gitlab)\.com\/[\w.-]+\/[\w.-]+\/?$/.test(arg.text) &&
    !mayOptOut
  )
    yield {
      arg,
      subject: 'plugin source',
      message:
        'Helm 4 verifies a plugin before it installs it, and stops at a Git repository with "plugin source does not support verification".',
      fix: 'Install a signed archive of the plugin, or add --verify=false.',
      evidence: PROVED,
    };
}

export function* helm4Errors(call: Call): Generator<UsageError> {
  if (call.args.some(({ text }) => text === '--help' || text === '-h')) return;
  yield* droppedFlags(call);
  yield* postRendererErrors(call);
  yield* sourceErrors(call);
}
