import { placeIn } from '../../model/plugin/plugin.ts';
import { listed, quote } from '../../text/quote.ts';
import type { Rule } from '../rule.ts';

export const discoveryRuleShadowed: Rule = {
  id: 'discovery-rule-shadowed',
  severity: 'warning',
  summary:
    'A plugin has several discovery rules, and Argo CD evaluates only the first: fileName, else find.glob, else find.command.',
  symptom: 'could not find plugin supporting the given repository, for directories that match a later rule',
  example: {
    failing: { spec: { discover: { fileName: 'kustomization.yaml', find: { glob: '**/Chart.yaml' } } } },
    passing: { spec: { discover: { fileName: 'kustomization.yaml' } } },
  },
  *plugin(plugin) {
    const [used, ...shadowed] = plugin.spec.discovery;
    if (!shadowed[0]) return;
    yield {
      at: placeIn(plugin, 'spec', 'discover', ...shadowed[0].split('.')),
      message: `Only discover.${used} of plugin ${quote(plugin.spec.name)} is evaluated; ${listed(shadowed)} never ${shadowed.length > 1 ? 'are' : 'is'}.`,
      fix: 'Keep one rule. To match any of several things, use one find.command that prints a line for each.',
    };
  },
};
