import { hasValue, TOOLS, toolsOf } from '../../model/argocd/source-type.ts';
import { isMap } from '../../model/fields.ts';
import { childRef } from '../../model/object.ts';
import { before, since } from '../../model/version.ts';
import { assumedUnless, Evidence, PROVED } from '../../text/evidence.ts';
import { withoutTemplates } from '../../text/unknown.ts';
import type { Rule } from '../rule.ts';
import { capitalised } from '../wording.ts';

/** A value that consists only of a template expression may render as empty. */
function hasLiteralValue(value: unknown): boolean {
  return typeof value === 'string' ? /[^\0\s]/.test(withoutTemplates(value)) : Boolean(value);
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
