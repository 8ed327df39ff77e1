import { buildLineOf } from '../../programs/kustomize.ts';
import type { Rule } from '../rule.ts';
import { provenOrLikely } from '../wording.ts';
import { commandName, printsNothing } from './output.ts';
import { isMisassembled } from './shell-syntax.ts';

export const generatePrintsNothing: Rule = {
  id: 'generate-prints-nothing',
  severity: 'error',
  summary: 'generate prints nothing on stdout. Argo CD takes that as success with no resources.',
  symptom: 'The Application is Synced and Healthy with no resources, or its resources are pruned.',
  example: {
    failing: { generate: 'kustomize build . > all.yaml' },
    passing: { generate: 'kustomize build . > all.yaml && cat all.yaml' },
  },
  phases: ['generate'],
  *run(run) {
    if (isMisassembled(run) || !printsNothing(run)) return;
    // A plugin that only validates or does nothing may be meant so; one that renders into a file is not.
    const diverted = run.calls.find(
      (call) =>
        (call.output?.kind === 'manifests' && call.flow.stdout === 'file') || buildLineOf(call)?.has('--output'),
    );
    yield {
      at: diverted?.command.place ?? run.place,
      severity: provenOrLikely(diverted !== undefined && run.calls.every((call) => call.program)),
      message: `generate prints nothing on stdout${diverted ? `, because "${commandName(diverted)}" writes to a file` : ''}. Argo CD takes that as success with no resources, and may prune them all.`,
      fix: 'End the command by printing the manifests: drop the redirection or -o, or cat the file.',
    };
  },
};
