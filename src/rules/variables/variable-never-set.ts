import {
  BUILD_VARIABLES,
  ENV_PREFIX,
  isApplicationVariable,
  PARAMETER_PREFIX,
  parameterVariable,
  type Plugin,
} from '../../model/plugin/plugin.ts';
import { before } from '../../model/version.ts';
import { quote } from '../../text/quote.ts';
import { closest } from '../../text/suggest.ts';
import type { Rule } from '../rule.ts';
import type { Setup } from '../setup.ts';
import { neededVariables, stem } from './reads.ts';

function reading(variable: string): Setup {
  return {
    generate: `helm template . --values "$${variable}"`,
    spec: { parameters: { static: [{ name: 'values-file' }] } },
  };
}

/** Why nothing will set a variable that looks like one of Argo CD's, and the name to use. */
function diagnose(name: string, plugin: Plugin): { cause: string; meant?: string } | undefined {
  const release = BUILD_VARIABLES.get(name);
  if (release)
    return before(plugin.version, release) ? { cause: `Argo CD passes it only from ${release} on` } : undefined;
  if (name.startsWith(PARAMETER_PREFIX) && name !== name.toUpperCase())
    return { cause: 'parameter names arrive in upper case', meant: name.toUpperCase() };
  if (name.startsWith(ENV_PREFIX) && before(plugin.version, '2.4'))
    return { cause: 'the prefix came with Argo CD 2.4', meant: name.slice(ENV_PREFIX.length) };
  if (isApplicationVariable(name)) return undefined;
  const parameter = plugin.spec.parameters.find((each) => stem(each.name) === stem(name));
  if (parameter)
    return {
      cause: `parameter ${quote(parameter.name)} arrives with a prefix`,
      meant: parameterVariable(parameter.name),
    };
  return name.startsWith('ARGOCD_APP_')
    ? { cause: 'Argo CD has no such variable', meant: closest(name, BUILD_VARIABLES.keys()) }
    : undefined;
}

export const variableNeverSet: Rule = {
  id: 'variable-never-set',
  severity: 'warning',
  summary: "A script reads one of Argo CD's variables or its own parameters under a name that nothing sets.",
  symptom: 'The variable is always empty.',
  versions:
    'All. ARGOCD_APP_REVISION_SHORT needs 2.9, ARGOCD_APP_REVISION_SHORT_8 2.14 and ARGOCD_APP_PROJECT_NAME 3.0.',
  example: { failing: reading('VALUES_FILE'), passing: reading('PARAM_VALUES_FILE') },
  *plugin(plugin) {
    for (const { name, place } of neededVariables(plugin)) {
      const fault = diagnose(name, plugin);
      if (!fault || plugin.container.env.get(name).state === 'present') continue;
      const fix = fault.meant
        ? `Read $${fault.meant}.`
        : 'Use a variable that Argo CD passes, or set this one on the sidecar.';
      yield {
        at: place,
        subject: name,
        message: `Plugin ${quote(plugin.spec.name)} reads $${name}, which is empty: ${fault.cause}.`,
        fix,
      };
    }
  },
};
