import type { Source } from '../../model/argocd/application.ts';
import { isMap, mapOf } from '../../model/fields.ts';
import { childRef } from '../../model/object.ts';
import { before, since } from '../../model/version.ts';
import { assumedUnless, Evidence, PROVED } from '../../text/evidence.ts';
import { withoutTemplates } from '../../text/unknown.ts';
import type { Rule } from '../rule.ts';
import { capitalised } from '../wording.ts';

const TOOLS = ['helm', 'kustomize', 'directory'];

/** The application controller removes an empty block from `source`, so only a block with a value conflicts. */
function hasValue(value: unknown, counts: (leaf: unknown) => boolean = Boolean, depth: number = 0): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (!isMap(value)) return counts(value);
  // Any key in valuesObject counts, even if its value is false or empty.
  if (Object.keys(mapOf(value.valuesObject)).length > 0) return true;
  return depth < 3 && Object.values(value).some((child) => hasValue(child, counts, depth + 1));
}

/** A value that consists only of a template expression may render as empty. */
function hasLiteralValue(value: unknown): boolean {
  return typeof value === 'string' ? /[^\0\s]/.test(withoutTemplates(value)) : Boolean(value);
}

export function toolsOf({ fields }: Source): string[] {
  return TOOLS.filter((tool) => isMap(fields[tool]) && hasValue(fields[tool]));
}

// Argo CD v3.5.1, pkg/apis/application/v1alpha1/types.go (ExplicitType) and util/argo/argo.go (NormalizeSource).
export const sourceTypeConflict: Rule = {
  id: 'source-type-conflict',
  severity: 'error',
  summary: 'One source has a plugin block and also a helm, kustomize or directory block.',
  symptom: 'multiple application sources defined: Helm,Plugin',
  errors: {
    usual: [/multiple application sources defined/],
    fix: 'Keep only one of helm, kustomize, directory and plugin in the source.',
  },
  example: {
    failing: { source: { plugin: { name: 'render' }, helm: { valueFiles: ['live.yaml'] } } },
    passing: { source: { plugin: { name: 'render' } } },
  },
  *source({ source, installation }) {
    // Up to 3.5, NormalizeApplicationSpec removes empty blocks from a copy of each item of `sources`, so they stay.
    const keepsEmpty = source.isListed && !since(installation?.version, '3.6');
    const [tool] = [...toolsOf(source), ...(keepsEmpty ? TOOLS.filter((each) => isMap(source.fields[each])) : [])];
    if (!source.plugin || !tool) return;
    yield {
      at: childRef(source.ref, tool),
      evidence: hasValue(source.fields[tool], hasLiteralValue)
        ? PROVED
        : keepsEmpty
          ? assumedUnless(before(installation?.version, '3.6'), 'Argo CD is of release 3.5 or earlier')
          : Evidence.assumed('its templates do not render as empty'),
      message: `A source of ${source.label} has both ${tool} and plugin, which Argo CD refuses with "multiple application sources defined: ${capitalised(tool)},Plugin".`,
      fix: `Remove the ${tool} block, and pass its settings to the plugin through plugin.env or plugin.parameters.`,
    };
  },
};
