import { ENV_PREFIX, isApplicationVariable, parameterVariable } from '../../model/plugin/plugin.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { EMPTY_VALUE } from '../error-patterns.ts';
import { variables } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { neededVariables, normalisedName, provides } from './reads.ts';

const OPTIONAL = /(?:^|_)(?:ARG|OPT|FLAG|EXTRA|ADDITIONAL|SET|VALUES|PARAM|DEBUG)|(?:ARG|OPT|FLAG)S$/;
const PINNED = { generate: 'helm template chart --version "$ARGOCD_ENV_VERSION"' };

// Only the Application's own values are passed. Argo CD v3.5.1, reposerver/repository/repository.go
// (getPluginParamEnvs).
export const variableNotProvided: Rule = {
  id: 'variable-not-provided',
  severity: 'warning',
  summary:
    'The plugin needs a variable or parameter that this Application does not set. Static defaults are never passed, and required is never enforced.',
  symptom:
    'A flag gets an empty value, or takes the next argument as its own; the newest chart is rendered in place of a pinned one.',
  errors: {
    usual: [/(?<name>(?:ARGOCD_ENV|PARAM)_\w+): (?:unbound variable|parameter (?:null or )?not set)/],
    possible: EMPTY_VALUE,
    fix: 'Set the variable in plugin.env of the Application, or give it a default in the script.',
  },
  example: {
    failing: { ...PINNED, source: { plugin: { name: 'render' } } },
    passing: { ...PINNED, source: { plugin: { name: 'render', env: variables({ VERSION: '1.4.0' }) } } },
  },
  *source({ source, plugin }) {
    const use = source.plugin;
    if (!plugin || !use || source.overridable || use.inputs.some(({ name }) => !isKnown(name))) return;
    for (const { name } of plugin.spec.parameters.filter(({ required, hasDefault }) => required && !hasDefault)) {
      if (!name || use.inputs.some((input) => normalisedName(input.name) === normalisedName(name))) continue;
      yield {
        at: use.ref,
        subject: parameterVariable(name),
        evidence: 'risk',
        message: `Plugin ${quote(plugin.spec.fullName)} requires parameter ${quote(name)}, but ${source.label} does not set it. Argo CD does not enforce that, so ${parameterVariable(name)} is empty.`,
        fix: `Add ${name} to plugin.parameters.`,
      };
    }
    for (const { name, certain, quoted, standsAlone, program } of neededVariables(plugin)) {
      // An unquoted word such as $ARGOCD_ENV_EXTRA_ARGS is the usual way to pass optional arguments.
      if (
        !isApplicationVariable(name) ||
        !certain ||
        (standsAlone && !quoted && OPTIONAL.test(normalisedName(name))) ||
        plugin.container.env.get(name).state === 'present'
      )
        continue;
      if (use.inputs.some((input) => provides(input, name) || normalisedName(input.name) === normalisedName(name)))
        continue;
      const parameter = plugin.spec.parameters.find((each) => parameterVariable(each.name) === name);
      const field = name.startsWith(ENV_PREFIX) ? 'env' : 'parameters';
      yield {
        at: use.ref,
        subject: name,
        // Printing an empty text, such as extra Helm values, is usually fine.
        evidence: program === 'echo' || program === 'printf' ? 'advice' : 'risk',
        message: `Plugin ${quote(plugin.spec.fullName)} reads $${name}, but ${source.label} does not set it, so it is empty${parameter?.hasDefault ? ': a static default is only shown in the UI' : ''}.`,
        fix: `Add ${parameter?.name ?? name.replace(/^ARGOCD_ENV_|^PARAM_/, '')} to plugin.${field}, or give it a default in the script: \${${name}:-…}.`,
      };
    }
  },
};
