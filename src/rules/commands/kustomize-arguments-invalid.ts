import { isBundled } from '../../programs/build.ts';
import { buildMistakes, kustomizeMistakes } from '../../programs/kustomize.ts';
import type { Rule } from '../rule.ts';
import { provenOrLikely, reportMistakes } from '../wording.ts';
import { buildOptionsOf, OPTIONS_KEY, resolveInRepoServer } from './build-options.ts';
import { isMisassembled } from './shell-syntax.ts';

export const kustomizeArgumentsInvalid: Rule = {
  id: 'kustomize-arguments-invalid',
  severity: 'error',
  summary: `kustomize build refuses its arguments, in a plugin or in ${OPTIONS_KEY} of argocd-cm.`,
  symptom:
    'unknown flag: --enable_alpha_plugins; specify one path to kustomization.yaml; illegal flag value --load-restrictor',
  example: {
    failing: { generate: ['kustomize', 'build', '--enable_alpha_plugins', '.'] },
    passing: { generate: ['kustomize', 'build', '--enable-alpha-plugins', '.'] },
  },
  programs: ['kustomize'],
  call: (call) =>
    isMisassembled(call.run) ? [] : reportMistakes(kustomizeMistakes(call), call.run, call.flow.essential),
  *object(object, world) {
    const line = buildOptionsOf(object);
    if (!line) return;
    const binary = { resolution: resolveInRepoServer('kustomize', object, world) };
    for (const { arg, subject, message, fix, proven } of buildMistakes(line, binary)) {
      const severity = provenOrLikely(proven && isBundled(binary));
      yield {
        at: arg.place,
        subject,
        severity,
        message: `With this ${OPTIONS_KEY}, every Kustomize Application fails: ${message}`,
        fix,
      };
    }
  },
};
