import { buildLineOf } from '../../programs/kustomize.ts';
import { listed, quote } from '../../text/quote.ts';
import { manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { buildOptionsOf, mayBeNeeded, OPTIONS_KEY } from './build-options.ts';

// A kustomization that needs one of these flags fails without it.
const ENABLING = ['--enable-helm', '--enable-alpha-plugins', '--enable-exec', '--load-restrictor'];
const SETTINGS = { objects: [manifest('ConfigMap', 'argocd-cm', { data: { [OPTIONS_KEY]: '--enable-helm' } })] };

// Only the built-in Kustomize gets the options. Argo CD v3.5.1, reposerver/repository/repository.go.
export const buildOptionsNotInherited: Rule = {
  id: 'build-options-not-inherited',
  severity: 'warning',
  summary: `A plugin runs kustomize build without the flags in ${OPTIONS_KEY}, which apply only to Argo CD's own Kustomize. It is advice, and a warning when discovery chooses the plugin and a kustomization may need the flags.`,
  symptom: "must specify --enable-helm; external plugins disabled; file 'x' is not in or below",
  errors: {
    usual: [/must specify --enable-helm|external plugins disabled|is not in or below/],
    fix: 'Give the flag to kustomize in the command of the plugin. kustomize.buildOptions does not reach a sidecar.',
  },
  example: { failing: SETTINGS, passing: { ...SETTINGS, generate: ['kustomize', 'build', '--enable-helm', '.'] } },
  *object(object, context) {
    const options = buildOptionsOf(object);
    const wanted = ENABLING.filter((flag) => options?.has(flag));
    for (const { renderCalls, spec } of wanted.length > 0 ? context.installation(object.namespace).plugins : []) {
      const lines = renderCalls.flatMap((call) => buildLineOf(call) ?? []);
      const lacking = wanted.filter((flag) => lines.every((line) => !line.uncertain && !line.has(flag)));
      const at = options?.get(lacking[0] ?? '')?.ref;
      // If the plugin also runs helm, kustomize probably only patches the rendered chart.
      if (!at || lines.length === 0 || renderCalls.some((call) => call.name === 'helm')) continue;
      yield {
        at,
        subject: spec.fullName,
        evidence: spec.discovery.length > 0 && mayBeNeeded(lacking, object) ? 'risk' : 'advice',
        message: `${OPTIONS_KEY} does not reach plugin ${quote(spec.fullName)}, which runs kustomize build without ${listed(lacking)}. A kustomization that needs that fails there.`,
        fix: "Add the flags to the plugin's own kustomize build.",
      };
    }
  },
};
