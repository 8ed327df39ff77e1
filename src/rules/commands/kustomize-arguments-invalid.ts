import { deployedTogether } from '../../model/object.ts';
import { hasKnownFlags } from '../../programs/build.ts';
import { buildErrors } from '../../programs/kustomize.ts';
import type { Rule } from '../rule.ts';
import { reportUsageErrors } from '../wording.ts';
import { buildOptionsOf, OPTIONS_KEY, resolveInRepoServer } from './build-options.ts';
import { isMalformed } from './shell-syntax.ts';

// kustomize v5.7.1, kustomize/commands/build/build.go and flagloadrestrictor.go.
export const kustomizeArgumentsInvalid: Rule = {
  id: 'kustomize-arguments-invalid',
  severity: 'error',
  summary: `kustomize build refuses its arguments, in a plugin or in ${OPTIONS_KEY} of argocd-cm.`,
  symptom:
    'unknown flag: --enable_alpha_plugins; specify one path to kustomization.yaml; illegal flag value --load-restrictor',
  errors: {
    usual: [/unknown flag: (?<name>--(?:enable|load)[_-][\w-]+)/],
    fix: 'Write the flags with hyphens, as in --enable-alpha-plugins and --load-restrictor LoadRestrictionsNone. Only Kustomize 3 has them with underscores.',
  },
  example: {
    failing: { generate: ['kustomize', 'build', '--enable_alpha_plugins', '.'] },
    passing: { generate: ['kustomize', 'build', '--enable-alpha-plugins', '.'] },
  },
  programs: ['kustomize'],
  call: (call) => (isMalformed(call.run) ? [] : reportUsageErrors(call.usageErrors, call.run)),
  *object(object, context) {
    const line = buildOptionsOf(object);
    if (!line) return;
    const binary = { resolution: resolveInRepoServer('kustomize', object, context) };
    const { repoServers } = context.installation(object.namespace);
    for (const { arg, subject, message, fix, evidence } of buildErrors(line, binary)) {
      yield {
        at: arg.ref,
        subject,
        evidence: evidence.and(
          hasKnownFlags(binary, 'kustomize'),
          ...repoServers.map((each) => deployedTogether(object, each.object)),
        ),
        message: `With this ${OPTIONS_KEY}, every Kustomize Application fails: ${message}`,
        fix,
      };
    }
  },
};
