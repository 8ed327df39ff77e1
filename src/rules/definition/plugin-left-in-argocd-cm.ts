import { LEGACY_PLUGINS_KEY } from '../../model/argocd/installation.ts';
import { entryOf } from '../../model/data.ts';
import { dig, isMap, listOf, mapOf, textOf } from '../../model/fields.ts';
import { isSettings } from '../../model/object.ts';
import { before, since } from '../../model/version.ts';
import { credentialArguments } from '../../text/credential-arguments.ts';
import { MASK } from '../../text/credential-value.ts';
import { maskCredentials } from '../../text/credentials.ts';
import { listed, quote } from '../../text/quote.ts';
import { valueIn } from '../../yaml/parse.ts';
import { namedByNoApplication } from '../applications/usage.ts';
import { LEGACY_PLUGIN_NOT_FOUND, NO_PLUGIN_MATCHES, UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import { definitionText, manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

function maskedCommand(written: unknown): unknown {
  if (!isMap(written)) return written;
  const [command = [], args = []] = [written.command, written.args].map(listOf);
  const hidden = credentialArguments([...command, ...args]);
  const shown = (items: readonly unknown[], first: number): unknown[] =>
    items.map((item, index) =>
      hidden[first + index] ? MASK : typeof item === 'string' ? maskCredentials(item) : item,
    );
  return {
    ...written,
    ...(command.length > 0 && { command: shown(command, 0) }),
    ...(args.length > 0 && { args: shown(args, command.length) }),
  };
}

function toPluginYaml(legacy: unknown): string {
  const { name, init, generate } = mapOf(legacy);
  return definitionText(textOf(name), { init: maskedCommand(init), generate: maskedCommand(generate) });
}

const LEGACY = manifest('ConfigMap', 'argocd-cm', {
  data: { [LEGACY_PLUGINS_KEY]: '- name: old\n  generate:\n    command: [kustomize, build]\n' },
});

// Argo CD v2.7.0 reads the key in util/settings/settings.go, and v2.8.0 does not.
export const pluginLeftInArgocdCm: Rule = {
  id: 'plugin-left-in-argocd-cm',
  severity: 'warning',
  summary: 'Plugins are declared under configManagementPlugins in argocd-cm, which Argo CD no longer reads.',
  symptom: "config management plugin with name 'x' is not supported; placeholders are never replaced",
  errors: {
    possible: [LEGACY_PLUGIN_NOT_FOUND, NO_PLUGIN_MATCHES],
    indirect: [/find cmp-server plugin with name "?(?<name>[^\s"]+)/, UNFILLED_PLACEHOLDER],
    fix: 'Serve the plugin from a sidecar.',
  },
  versions: 'Deprecated from 2.5, ignored from 2.8.',
  example: { failing: { objects: [LEGACY] }, passing: {} },
  *object(object, context) {
    const entry = isSettings(object) ? entryOf(object, LEGACY_PLUGINS_KEY) : undefined;
    if (!entry) return;
    const written = valueIn(entry.text);
    const plugins = (isMap(written) ? [written] : listOf(written)).slice(0, 20);
    if (plugins.length === 0) return;
    const { version, sidecars } = context.installation(object.namespace);
    if (before(version, '2.5')) return;
    const declared = plugins.map((plugin) => textOf(dig(plugin, 'name')));
    const pluginNames = listed(declared.map((name) => quote(name)));
    const isIgnored = since(version ?? object.derived?.oldestArgocd, '2.8');
    // A team that has moved to sidecars has only forgotten to delete the entry.
    const isLeftOver = sidecars.length > 0 && namedByNoApplication(declared, object, context);
    yield {
      at: entry.ref,
      evidence: isIgnored && !isLeftOver ? 'risk' : 'advice',
      message: (names) =>
        `Argo CD ignores ${LEGACY_PLUGINS_KEY} in ${names.settings('argocd-cm')} from 2.8 on, so it does not load ${pluginNames}.`,
      fix: "Serve each from a sidecar, with this plugin.yaml. Move its tools and variables there too: a sidecar sees none of the repo-server's.",
      snippet: plugins.map(toPluginYaml).join('---\n'),
    };
  },
};
