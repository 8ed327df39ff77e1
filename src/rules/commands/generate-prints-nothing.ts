import { isDecoration, mayBeResult, printers } from '../../model/run/result.ts';
import { buildLineOf } from '../../programs/kustomize.ts';
import { assumedUnless, Evidence } from '../../text/evidence.ts';
import { NOTHING_RENDERED } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { commandName, printsNothing } from './output.ts';
import { isMalformed } from './shell-syntax.ts';

// Empty output is only logged. Argo CD v3.5.1, cmpserver/plugin/plugin.go (runCommand).
export const generatePrintsNothing: Rule = {
  id: 'generate-prints-nothing',
  severity: 'error',
  summary: 'generate prints nothing on stdout. Argo CD takes that as success with no resources.',
  symptom: 'The Application is Synced and Healthy with no resources, or all its resources are marked for pruning.',
  errors: { usual: [NOTHING_RENDERED], fix: 'Make generate print its manifests on standard output.' },
  example: {
    failing: { generate: 'kustomize build . > all.yaml' },
    passing: { generate: 'kustomize build . > all.yaml && cat all.yaml' },
  },
  phases: ['generate'],
  *run(run) {
    if (isMalformed(run) || run.neverSucceeds || !printsNothing(run, isDecoration)) return;
    // A plugin that only validates may print nothing on purpose. Rendering into a file is a clear mistake.
    const diverted = run.calls.find(
      (call) =>
        (call.output?.kind === 'manifests' && call.flow.stdout.kind === 'file') || buildLineOf(call)?.has('--output'),
    );
    yield {
      at: diverted?.command.ref ?? run.ref,
      evidence: Evidence.all(
        assumedUnless(diverted !== undefined, 'the plugin is meant to render something'),
        assumedUnless(
          !run.calls.some(({ flow }) => flow.stderr !== flow.stdout && mayBeResult(flow.stderr)),
          'no manifests are printed on stderr',
        ),
        assumedUnless(!run.opaque && printers(run).every(isDecoration), 'no other command prints the manifests'),
        ...run.calls.map(({ identity }) => identity),
      ),
      message: `generate prints nothing on stdout${diverted ? `, because "${commandName(diverted)}" writes to a file` : ''}. Argo CD takes that as success with no resources, and marks those that it rendered before for pruning.`,
      fix: 'End the command by printing the manifests: drop the redirection or -o, or cat the file.',
    };
  },
};
