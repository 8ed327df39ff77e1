import type { AnalysisContext } from '../../model/context.ts';
import {
  BUILD_VARIABLES,
  ENV_PREFIX,
  isApplicationVariable,
  PARAMETER_PREFIX,
  parameterVariable,
  type Plugin,
} from '../../model/plugin/plugin.ts';
import { type Container, otherContainerWithVariable } from '../../model/pod/container.ts';
import { before } from '../../model/version.ts';
import { quote } from '../../text/quote.ts';
import { closest } from '../../text/suggest.ts';
import { EMPTY_VALUE } from '../error-patterns.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';
import { isUnset, neededVariables, normalisedName, type Read } from './reads.ts';

function fixtureReading(variable: string): Fixture {
  return {
    generate: `helm template . --values "$${variable}"`,
    spec: { parameters: { static: [{ name: 'values-file' }] } },
  };
}

interface Diagnosis {
  cause: string;
  meant?: string | undefined;
}

/** Why nothing will set a variable that looks like one of Argo CD's, and the name to use. */
function diagnose(name: string, plugin: Plugin): Diagnosis | undefined {
  const release = BUILD_VARIABLES.get(name);
  if (release)
    return before(plugin.version, release) ? { cause: `Argo CD passes it only from ${release} on` } : undefined;
  if (name.startsWith(PARAMETER_PREFIX) && name !== name.toUpperCase())
    return { cause: 'parameter names arrive in upper case', meant: name.toUpperCase() };
  if (name.startsWith(ENV_PREFIX) && before(plugin.version, '2.4'))
    return { cause: 'the prefix came with Argo CD 2.4', meant: name.slice(ENV_PREFIX.length) };
  if (isApplicationVariable(name)) return undefined;
  const parameter = plugin.spec.parameters.find((each) => normalisedName(each.name) === normalisedName(name));
  if (parameter)
    return {
      cause: `parameter ${quote(parameter.name)} arrives with a prefix`,
      meant: parameterVariable(parameter.name),
    };
  return name.startsWith('ARGOCD_APP_')
    ? { cause: 'Argo CD has no such variable', meant: closest(name, BUILD_VARIABLES.keys()) }
    : undefined;
}

/** Whether a command or its argument needs a variable that neither the manifests nor the image give a container. */
function isEmptyIn(container: Container, { name, certain, program, standsAlone }: Read): boolean {
  return certain && (program !== undefined || standsAlone) && container.lacksVariable(name) !== undefined;
}

/**
 * Diagnoses a variable that only the sidecar or an Application could set. If another container or a checked Application
 * sets it, other rules report it.
 */
function diagnoseUserVariable(read: Read, plugin: Plugin, context: AnalysisContext): Diagnosis | undefined {
  const { container, sidecar, version } = plugin;
  const { name } = read;
  if (!sidecar || BUILD_VARIABLES.has(name) || !isUnset(plugin, name) || before(version, '2.4')) return undefined;
  if (otherContainerWithVariable(container, name)) return undefined;
  const plain = name.replace(ENV_PREFIX, '');
  const prefixed = plain !== name && container.env.get(plain).state === 'present';
  if (!prefixed && (isApplicationVariable(name) || !isEmptyIn(container, read))) return undefined;
  if (
    context
      .targetSources()
      .some((source) => source.plugin?.inputs.some((input) => normalisedName(input.name) === normalisedName(name)))
  )
    return undefined;
  return prefixed
    ? { cause: `the sidecar sets ${plain}, and only an Application's variables get the prefix`, meant: plain }
    : { cause: `the sidecar does not set it, and an Application's would arrive as ${ENV_PREFIX}${name}` };
}

// Argo CD v3.5.1, reposerver/repository/repository.go (newEnv and getPluginEnvs).
export const variableNeverSet: Rule = {
  id: 'variable-never-set',
  severity: 'warning',
  summary: 'A script reads a variable or a parameter under a name that nothing sets.',
  symptom: 'The variable is always empty.',
  errors: { indirect: EMPTY_VALUE },
  versions:
    'All. ARGOCD_APP_REVISION_SHORT needs 2.9, ARGOCD_APP_REVISION_SHORT_8 2.14 and ARGOCD_APP_PROJECT_NAME 3.0.',
  example: { failing: fixtureReading('VALUES_FILE'), passing: fixtureReading('PARAM_VALUES_FILE') },
  *run({ container, reads }) {
    const guarded = (name: string): boolean => reads.some((read) => read.name === name && read.guarded);
    for (const read of container.isInit ? reads : []) {
      const { name, ref, program } = read;
      if (!/^(?:curl|wget)$/.test(program ?? '') || !isEmptyIn(container, read) || guarded(name)) continue;
      const message = `${capitalised(containerLabel(container))} downloads with $${name}, which is empty: nothing sets it in that container.`;
      yield { at: ref, subject: name, evidence: 'risk', message, fix: `Set ${name} in its env.` };
    }
  },
  *plugin(plugin, context) {
    for (const read of neededVariables(plugin)) {
      const { name, ref } = read;
      const fault = diagnose(name, plugin) ?? diagnoseUserVariable(read, plugin, context);
      if (!fault || plugin.container.env.get(name).state === 'present') continue;
      const fix = fault.meant
        ? `Read $${fault.meant}.`
        : 'Set it on the sidecar, or read a variable that Argo CD passes.';
      yield {
        at: ref,
        subject: name,
        evidence: 'risk',
        message: `Plugin ${quote(plugin.spec.name)} reads $${name}, which is empty: ${fault.cause}.`,
        fix,
      };
    }
  },
};
