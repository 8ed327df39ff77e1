import { refIn, runOf } from '../../model/plugin/plugin.ts';
import { listed, quote } from '../../text/quote.ts';
import { isNamed } from '../applications/usage.ts';
import { PLUGIN_NOT_FOUND, UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';

// Argo CD v3.5.1, cmpserver/plugin/plugin.go (matchRepository) and util/app/discovery/discovery.go.
export const discoveryRuleShadowed: Rule = {
  id: 'discovery-rule-shadowed',
  severity: 'warning',
  summary:
    'A plugin has several discovery rules, and Argo CD evaluates only the first: fileName, else find.glob, else find.command. Or two plugins have the same rule, and the first by name always wins.',
  symptom: 'could not find plugin supporting the given repository',
  errors: {
    possible: PLUGIN_NOT_FOUND,
    indirect: [UNFILLED_PLACEHOLDER],
    fix: 'Keep one of fileName, find.glob and find.command.',
  },
  example: {
    failing: { spec: { discover: { fileName: 'kustomization.yaml', find: { glob: '**/Chart.yaml' } } } },
    passing: { spec: { discover: { fileName: 'kustomization.yaml' } } },
  },
  *workload({ sidecars }, context) {
    const winners = new Map<string, string>();
    const plugins = sidecars.flatMap(({ plugin }) => (plugin?.spec.discovery.length ? [plugin] : []));
    // The repo-server tries the sockets in the order of their file names.
    for (const plugin of plugins.sort((a, b) => (`${a.spec.fullName}.sock` < `${b.spec.fullName}.sock` ? -1 : 1))) {
      const { fullName, fileName, glob, commands } = plugin.spec;
      // A command that runs more than `find` may give a different result in each sidecar, so it is not compared.
      const command = runOf(plugin, 'discover')?.calls.every(({ name }) => name === 'find')
        ? commands.discover
        : fullName;
      const rule = JSON.stringify([fileName.replace(/^\.\//, '') || [glob || command]]);
      const winner = winners.get(rule) ?? fullName;
      winners.set(rule, winner);
      if (winner === fullName) continue;
      yield {
        at: refIn(plugin, 'spec', 'discover'),
        container: plugin.container,
        subject: 'plugin',
        // Applications that name it do not need discovery to choose it.
        evidence: isNamed(plugin, context) ? 'advice' : 'risk',
        message: `Plugin ${quote(winner)} has the same discover rule and is asked first, so discovery never chooses ${quote(fullName)}.`,
        fix: 'Give each its own rule, or remove discover here and name the plugin in its Applications.',
      };
    }
  },
  *plugin(plugin) {
    const [used, ...shadowed] = plugin.spec.discovery;
    if (!shadowed[0]) return;
    yield {
      at: refIn(plugin, 'spec', 'discover', ...shadowed[0].split('.')),
      evidence: 'risk',
      message: `Only discover.${used} of plugin ${quote(plugin.spec.name)} is evaluated; ${listed(shadowed)} ${shadowed.length > 1 ? 'are' : 'is'} ignored.`,
      fix: 'Keep one rule. To match any of several things, use one find.command that prints a line for each.',
    };
  },
};
