import { literal } from '../../model/argocd/application.ts';
import { childRef } from '../../model/object.ts';
import { baseName, parentOf } from '../../model/paths.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import type { Rule } from '../rule.ts';

// Argo CD v3.5.1, util/app/path/path.go.
export const sourcePathNamesFile: Rule = {
  id: 'source-path-names-file',
  severity: 'warning',
  summary: 'The path of a plugin source names a file, but must be a directory.',
  symptom: 'app path is not a directory',
  errors: { usual: [/app path is not a directory/], fix: 'Set path to the directory that holds the file.' },
  example: {
    failing: { source: { path: 'shop/kustomization.yaml', plugin: { name: 'render' } } },
    passing: { source: { plugin: { name: 'render' } } },
  },
  *source({ source }) {
    const path = literal(source.fields.path);
    if (!source.plugin || !/\.(?:ya?ml|json|jsonnet|gotmpl|cue)$/.test(path)) return;
    yield {
      at: childRef(source.ref, 'path'),
      evidence: 'risk',
      message: `source.path of ${source.label} names the file ${quote(baseName(path))}, so it fails with "app path is not a directory" before the plugin runs.`,
      fix: `Give the directory that holds it${isKnown(path) ? `: ${quote(path.includes('/') ? parentOf(path) : '.')}` : ''}.`,
    };
  },
};
