import type { AnalysisContext } from '../../model/context.ts';
import type { CommandLine } from '../../model/run/flags.ts';
import { buildLineOf } from '../../programs/kustomize.ts';
import type { Report, Rule } from '../rule.ts';
import { buildOptionsOf, mayBeNeeded } from './build-options.ts';

/** Discovery hands kustomizations to such a plugin before Argo CD's own Kustomize sees them. */
function pluginBuildsCharts(namespace: string, context: AnalysisContext): boolean {
  return context
    .installation(namespace)
    .discoverable.some(({ renderCalls }) => renderCalls.some((call) => buildLineOf(call)?.has('--enable-helm')));
}

function* check(line: CommandLine | undefined, isBypassed = (): boolean => false): Generator<Report> {
  const command = line?.get('--helm-command');
  if (!line || !command || line.has('--enable-helm') || line.unknownFlags.length > 0) return;
  // A single quoted variable must be the path. Any other variable may contain --enable-helm.
  if (line.uncertain && (line.operands.length > 2 || !line.complete)) return;
  yield {
    at: command.ref,
    evidence: mayBeNeeded(['--enable-helm'], command.ref.object) && !isBypassed() ? 'risk' : 'advice',
    message:
      'kustomize build has --helm-command but not --enable-helm, so a kustomization with helmCharts fails with "must specify --enable-helm".',
    fix: 'Add --enable-helm.',
  };
}

// kustomize v5.7.1, api/internal/builtins/HelmChartInflationGenerator.go.
export const helmCommandUnused: Rule = {
  id: 'helm-command-unused',
  severity: 'warning',
  summary: 'kustomize build has --helm-command, but Helm is not enabled with --enable-helm.',
  symptom: 'trouble configuring builtin HelmChartInflationGenerator with config: …: must specify --enable-helm',
  example: {
    failing: { generate: ['kustomize', 'build', '--helm-command', 'helm'] },
    passing: { generate: ['kustomize', 'build', '--enable-helm', '--helm-command', 'helm'] },
  },
  call: (call) => check(buildLineOf(call)),
  object: (object, context) => check(buildOptionsOf(object), () => pluginBuildsCharts(object.namespace, context)),
};
