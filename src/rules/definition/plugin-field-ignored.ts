import { PHASE_PATHS } from '../../model/plugin/load.ts';
import { refIn } from '../../model/plugin/plugin.ts';
import { type IgnoredField, SPEC_FIELDS } from '../../model/plugin/shape.ts';
import { before } from '../../model/version.ts';
import { quote } from '../../text/quote.ts';
import { closest } from '../../text/suggest.ts';
import { formatPath } from '../../yaml/node.ts';
import type { Rule } from '../rule.ts';

const OBSOLETE = new Set(['allowConcurrency', 'lockRepo']);

/** The field that an ignored one was probably meant to be. */
function intendedField({ path, siblings }: IgnoredField): string | undefined {
  const key = String(path.at(-1));
  const parent = formatPath(path.slice(0, -1));
  const sibling = closest(key, siblings);
  if (sibling) return parent ? `${parent}.${sibling}` : sibling;
  if (path.includes('static')) return key === 'default' || key === 'value' ? `${parent}.string` : undefined;
  const sameName = SPEC_FIELDS.filter((field) => field.toLowerCase().endsWith(`.${key.toLowerCase()}`));
  return sameName.find((field) => field.startsWith(`${parent}.`)) ?? (sameName.length === 1 ? sameName[0] : undefined);
}

/**
 * Only the UI reads the static parameters (Argo CD v3.5.1, cmpserver/plugin/plugin.go). And every switch is off by
 * default, so to move one that is false changes nothing.
 */
function changesRenders({ value }: IgnoredField, meant: string): boolean {
  return !meant.startsWith('spec.parameters.static[') && value !== false;
}

// The JSON decoder drops unknown fields. Argo CD v3.5.1, util/config/reader.go and cmpserver/plugin/config.go.
export const pluginFieldIgnored: Rule = {
  id: 'plugin-field-ignored',
  severity: 'warning',
  summary: 'Argo CD silently ignores a field of plugin.yaml: it is misspelt, misplaced, obsolete or too new.',
  symptom: 'The setting has no effect, and nothing is logged.',
  versions: 'All. parameters needs 2.6, preserveFileMode 2.7 and provideGitCreds 2.14.',
  example: {
    failing: { spec: { discover: { glob: '**/kustomization.yaml' } } },
    passing: { spec: { discover: { find: { glob: '**/kustomization.yaml' } } } },
  },
  *plugin(plugin) {
    const { spec, version, definition } = plugin;
    for (const field of definition.ignored.slice(0, 20)) {
      const name = formatPath(field.path);
      const obsolete = OBSOLETE.has(String(field.path.at(-1)));
      const meant = intendedField(field);
      // A top-level field that resembles no known field probably holds YAML anchors.
      if ((obsolete && before(version, '2.5')) || (!meant && field.path.length === 1)) continue;
      yield {
        at: refIn(plugin, ...field.path),
        subject: name,
        cause: `${spec.name} ${name.replace(/\[\d+\]/g, '')}`,
        evidence: meant && changesRenders(field, meant) ? 'risk' : 'advice',
        message: `Argo CD ignores ${name} in plugin ${quote(spec.name)}${meant ? `; did you mean ${meant}?` : obsolete ? ', as it has since 2.5.' : '.'}`,
        fix: meant ? `Write it as ${meant}.` : 'Remove it.',
      };
    }
    for (const phase of ['init', 'discover', 'parameters'] as const) {
      const { command, args } = spec.commands[phase];
      const name = formatPath(PHASE_PATHS[phase]);
      if (command.length > 0 || args.length === 0) continue;
      const message = `${name} has args but no command, so Argo CD skips it.`;
      yield {
        at: refIn(plugin, ...PHASE_PATHS[phase], 'args'),
        subject: name,
        evidence: 'risk',
        message,
        fix: `Put the program in ${name}.command.`,
      };
    }
    const recent = [
      ['parameters', '2.6', spec.parameters.length > 0],
      ['preserveFileMode', '2.7', spec.preserveFileMode],
      ['provideGitCreds', '2.14', spec.provideGitCreds],
    ] as const;
    for (const [field, release, isSet] of recent) {
      if (!isSet || !before(version, release)) continue;
      const message = `spec.${field} came with Argo CD ${release}, and this one ignores it.`;
      yield {
        at: refIn(plugin, 'spec', field),
        subject: field,
        evidence: 'risk',
        message,
        fix: `Upgrade to ${release} or later, or do without it.`,
      };
    }
  },
};
