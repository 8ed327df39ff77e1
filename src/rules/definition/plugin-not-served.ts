import { CONFIG_DIRECTORY } from '../../model/paths.ts';
import { definitionLabel } from '../../model/plugin/definition.ts';
import { quote } from '../../text/quote.ts';
import { NAMED_PLUGIN_NOT_FOUND, NO_PLUGIN_MATCHES, UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';

// A plugin server loads exactly one plugin.yaml. Argo CD v3.5.1, cmpserver/plugin/config.go.
export const pluginNotServed: Rule = {
  id: 'plugin-not-served',
  severity: 'info',
  summary: 'No sidecar reads this plugin definition, so the plugin is never registered.',
  symptom: 'could not find plugin supporting the given repository',
  errors: {
    usual: [NAMED_PLUGIN_NOT_FOUND],
    possible: [NO_PLUGIN_MATCHES],
    indirect: [UNFILLED_PLACEHOLDER],
    fix: 'List what is served with "cmp-guard plugins", and add a sidecar for the definition, or spec.x-sidecar to it.',
  },
  example: { failing: { without: ['sidecar'] }, passing: {} },
  *plugin({ sidecar, definition, spec }, context) {
    const { object } = definition.ref;
    // The rules about spec.x-sidecar say why such a definition has no sidecar.
    if (sidecar || spec.sidecarField || object.derived?.bareDefinition) return;
    const { complete, plugins } = context.installation(object.namespace);
    if (!complete || plugins.some((served) => served.spec.fullName === spec.fullName)) return;
    yield {
      at: { ...definition.ref, inner: undefined },
      evidence: 'advice',
      message: (names) =>
        `No sidecar serves plugin ${quote(spec.name)} from ${definitionLabel(definition, names)}, so no Application can use it.`,
      fix: `Mount that key in a repo-server sidecar of its own at ${CONFIG_DIRECTORY}/plugin.yaml, or remove it.`,
    };
  },
};
