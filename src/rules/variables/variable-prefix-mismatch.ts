import type { Input } from '../../model/argocd/application.ts';
import { childRef } from '../../model/object.ts';
import { definitionLabel } from '../../model/plugin/definition.ts';
import { ENV_PREFIX, isApplicationVariable, type Plugin } from '../../model/plugin/plugin.ts';
import { before } from '../../model/version.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { EMPTY_VALUE } from '../error-patterns.ts';
import { type Fixture, variables } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { isUnset, namesRead, normalisedName, provides } from './reads.ts';

function fixtureReading(variable: string): Fixture {
  return {
    generate: `helm template "$${variable}" .`,
    source: { plugin: { name: 'render', env: variables({ RELEASE: 'shop' }) } },
  };
}

/** The only discoverable plugin that reads one of these inputs, with any prefix. Undefined if there are several. */
function likelyPlugin(inputs: readonly Input[], plugins: readonly Plugin[]): Plugin | undefined {
  const inputNames = new Set(inputs.map(({ name }) => normalisedName(name)));
  const readers = plugins.filter((plugin) =>
    [...namesRead(plugin)].some((name) => inputNames.has(normalisedName(name))),
  );
  return readers.length === 1 ? readers[0] : undefined;
}

// Argo CD v3.5.1, reposerver/repository/repository.go (getPluginParamEnvs).
export const variablePrefixMismatch: Rule = {
  id: 'variable-prefix-mismatch',
  severity: 'warning',
  summary:
    'An Application passes a value under one name and the plugin reads another. Argo CD prefixes env with ARGOCD_ENV_, and parameters with PARAM_.',
  symptom: 'The variable is empty in the plugin, and resources are rendered with a wrong name or a default.',
  errors: { possible: EMPTY_VALUE, fix: 'Read a variable of plugin.env as $ARGOCD_ENV_NAME.' },
  versions: '2.4 and later for env, 2.6 and later for parameters.',
  example: { failing: fixtureReading('RELEASE'), passing: fixtureReading('ARGOCD_ENV_RELEASE') },
  *source({ source, plugin: selected, installation }) {
    if (before(installation?.version, '2.4')) return;
    const inputs = source.plugin?.inputs ?? [];
    const plugin =
      selected ?? (source.plugin?.name === '' ? likelyPlugin(inputs, installation?.discoverable ?? []) : undefined);
    const read = plugin ? [...namesRead(plugin)] : [];
    for (const input of inputs) {
      const { name, variable, ref } = input;
      if (!isKnown(name) || read.some((each) => provides(input, each))) continue;
      const wanted = read.find(
        (each) =>
          normalisedName(each) === normalisedName(name) &&
          plugin &&
          (isApplicationVariable(each) || isUnset(plugin, each)) &&
          !inputs.some((other) => provides(other, each)),
      );
      const arrives = `${source.label} sets ${name}, which reaches the plugin as ${variable}${input.isCollection ? '_…' : ''}`;
      if (variable.startsWith(ENV_PREFIX + ENV_PREFIX)) {
        yield {
          at: childRef(ref, 'name'),
          subject: name,
          cause: `the prefix in ${source.label}`,
          evidence: 'risk',
          message: `${arrives}: Argo CD adds the prefix itself, from 2.4 on.`,
          fix: `Call it ${name.slice(ENV_PREFIX.length)}.`,
        };
      } else if (plugin && wanted) {
        const message = `${arrives}, but plugin ${quote(plugin.spec.fullName)} reads $${wanted}, which is empty.`;
        yield {
          at: childRef(ref, 'name'),
          subject: name,
          cause: `${plugin.spec.fullName} reads ${wanted}`,
          evidence: 'risk',
          message,
          fix: (names) =>
            `Read $${variable} in ${definitionLabel(plugin.definition, names)}, or pass it the way that the plugin expects.`,
        };
      }
    }
  },
};
