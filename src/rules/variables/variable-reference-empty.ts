import { childRef } from '../../model/object.ts';
import { BUILD_VARIABLES, ENV_PREFIX } from '../../model/plugin/plugin.ts';
import { namesCredential } from '../../text/credentials.ts';
import { isTemplate, mayHaveParent } from '../applications/parent.ts';
import { type Fixture, variables } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

function withEnvValue(value: string): Fixture {
  return { source: { plugin: { name: 'render', env: variables({ VALUES_FILE: value }) } } };
}

// Argo CD v3.5.1, reposerver/repository/repository.go (getPluginParamEnvs) and pkg/apis/application/v1alpha1/types.go
// (Envsubst).
export const variableReferenceEmpty: Rule = {
  id: 'variable-reference-empty',
  severity: 'warning',
  summary:
    'A plugin value refers to another source, or to a variable that Argo CD does not expand. Only the ARGOCD_APP_ and KUBE_ variables expand there.',
  symptom: 'open /live.yaml: no such file or directory; a value that loses everything after a $',
  errors: {
    possible: [/open (?<written>(?:\/[\w-]+)+\.(?:ya?ml|json)): no such file or directory/],
    fix: 'Keep the file in the source that the plugin renders, and write $$ for a literal $ in plugin.env.',
  },
  example: { failing: withEnvValue('$values/live.yaml'), passing: withEnvValue('live.yaml') },
  *source({ source }, context) {
    for (const { name, variable, value, ref, isCollection } of source.plugin?.inputs ?? []) {
      const isEnv = variable.startsWith(ENV_PREFIX);
      for (const [written, word] of value.matchAll(/\$\$|\$\{?([A-Za-z_]\w{0,80})/g)) {
        const isRef = source.refs.some((reference) => reference.replace(/-.*/, '') === word);
        if (!word || BUILD_VARIABLES.has(word) || !(isEnv || isRef)) continue;
        const isBraced = written.startsWith('${');
        if (isBraced && isTemplate(source, context)) continue;
        // The text after a $ may be part of a password, so show it only if it is clearly a reference.
        const shown =
          isRef || (!namesCredential(name) && /^[A-Z_]+$|^values$/.test(word)) ? `$${word}` : 'a $ reference';
        yield {
          at: isCollection ? ref : childRef(ref, isEnv ? 'value' : 'string'),
          subject: name,
          cause: `${source.label} ${isRef ? 'source' : 'variable'}`,
          evidence: isBraced && mayHaveParent(source, context, ['plugin']) ? 'advice' : 'risk',
          message: isRef
            ? `${name} uses ${shown} to reach another source, but references work only in Helm valueFiles. A plugin gets the files of its own source alone.`
            : `${name} holds ${shown}, which Argo CD replaces with nothing before the plugin sees it.`,
          fix: isRef
            ? "Keep the file in the plugin's source, or have the plugin fetch it."
            : 'Write $$ for a literal $.',
        };
        break;
      }
    }
  },
};
