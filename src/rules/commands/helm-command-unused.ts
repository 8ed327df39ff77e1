import { entryOf } from '../../model/data.ts';
import { isSettings } from '../../model/object.ts';
import { buildLineOf } from '../../programs/kustomize.ts';
import type { Rule } from '../rule.ts';

const MESSAGE =
  'kustomize build has --helm-command but not --enable-helm, so a kustomization with helmCharts fails with "must specify --enable-helm".';
const FIX = 'Add --enable-helm.';

export const helmCommandUnused: Rule = {
  id: 'helm-command-unused',
  severity: 'warning',
  summary: 'kustomize is told which helm to use, but not that it may.',
  symptom: 'trouble configuring builtin HelmChartInflationGenerator: must specify --enable-helm',
  example: {
    failing: { generate: ['kustomize', 'build', '--helm-command', 'helm'] },
    passing: { generate: ['kustomize', 'build', '--enable-helm', '--helm-command', 'helm'] },
  },
  *call(call) {
    const line = buildLineOf(call);
    const command = line?.get('--helm-command');
    if (line && command && !line.uncertain && !line.has('--enable-helm'))
      yield { at: command.place, message: MESSAGE, fix: FIX };
  },
  *object(object) {
    const entry = isSettings(object) ? entryOf(object, 'kustomize.buildOptions') : undefined;
    if (entry?.text.includes('--helm-command') && !entry.text.includes('--enable-helm'))
      yield { at: entry.place, message: MESSAGE, fix: FIX };
  },
};
