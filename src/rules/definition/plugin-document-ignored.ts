import { dig, textOf } from '../../model/fields.ts';
import { definitionLabel } from '../../model/plugin/definition.ts';
import { PLUGIN_KIND } from '../../model/plugin/load.ts';
import { quote } from '../../text/quote.ts';
import { splitDocuments, valueIn } from '../../yaml/parse.ts';
import { PLUGIN_NOT_FOUND } from '../error-patterns.ts';
import { configMount, definitionText, type Fixture, sidecarOf } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

const SPEC = { generate: { command: ['kustomize', 'build'] } };
const [FIRST, SECOND] = [definitionText('render', SPEC), definitionText('charts', SPEC)];
const APART: Fixture = {
  files: { 'render.yaml': FIRST, 'charts.yaml': SECOND },
  containers: [sidecarOf({ without: ['config'], mounts: [configMount('charts.yaml')], sidecar: { name: 'charts' } })],
};

// Argo CD v3.5.1, util/config/reader.go, reads only the first document of plugin.yaml.
export const pluginDocumentIgnored: Rule = {
  id: 'plugin-document-ignored',
  severity: 'warning',
  summary: 'One plugin.yaml holds several definitions, and the plugin server loads only the first.',
  symptom: 'couldn\'t find cmp-server plugin with name "x" supporting the given repository',
  errors: { indirect: PLUGIN_NOT_FOUND },
  example: { failing: { files: { 'render.yaml': `${FIRST}---\n${SECOND}` } }, passing: APART },
  *definition({ definition, sidecar }) {
    // A file by itself may be a collection of samples.
    if (!definition.spec || definition.secret || (!sidecar && definition.ref.object.derived?.bareDefinition)) return;
    if (!definition.text.includes('\n---')) return;
    const [, next] = splitDocuments(definition.text);
    const ignored = next && valueIn(next.text);
    if (!next || dig(ignored, 'kind') !== PLUGIN_KIND) return;
    yield {
      at: { ...definition.ref, inner: undefined, offset: next.start },
      evidence: 'risk',
      message: (names) =>
        `The plugin server reads only the first YAML document of ${definitionLabel(definition, names)}, so plugin ${quote(textOf(dig(ignored, 'metadata', 'name')))} is never served.`,
      fix: 'Give each definition a key and a sidecar of its own.',
    };
  },
};
