import type { Source } from '../../model/argocd/application.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { fact } from '../../model/facts.ts';
import { definitionLabel } from '../../model/plugin/definition.ts';
import { type Plugin, runOf } from '../../model/plugin/plugin.ts';
import type { Call } from '../../model/run/call.ts';
import { quote } from '../../text/quote.ts';
import { NOTHING_RENDERED } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { commandName } from './output.ts';

const PIPELINE = 'helm template . | sed s/latest/stable/';
const FIX = 'Run the script with bash, and start it with "set -o pipefail".';

/** The first renderer whose failure a pipe would turn into an empty success. */
function maskedRenderer(plugin: Plugin): Call | undefined {
  return runOf(plugin, 'generate')?.calls.find(({ flow, output, program, name }) => {
    const mayRender = !flow.role.captured && (program?.operands !== undefined || (!program && !output));
    const renders = output?.kind === 'manifests' || mayRender;
    return flow.role.masked && renders && name !== 'cat';
  });
}

/** For each plugin, one checked Application that uses it and would prune after an empty render. */
const pruningSources = fact((context: AnalysisContext): Map<Plugin, Source> => {
  const found = new Map<Plugin, Source>();
  for (const source of context.targetSources()) {
    const plugin = source.prunesWhenEmpty ? context.pluginFor(source) : undefined;
    if (plugin && source.label < (found.get(plugin)?.label ?? '~')) found.set(plugin, source);
  }
  return found;
});

// Exit status 0 with no output counts as success. Argo CD v3.5.1, cmpserver/plugin/plugin.go (runCommand).
export const pipeHidesFailure: Rule = {
  id: 'pipe-hides-failure',
  severity: 'warning',
  summary:
    'A pipe without pipefail turns a failed render into an empty success. It is advice, and a warning when an Application would then prune: that needs allowEmpty, or a second source.',
  symptom: 'The Application has no resources, or with allowEmpty they are all pruned, and no error is shown.',
  errors: {
    usual: [NOTHING_RENDERED],
    fix: 'Run the pipeline under bash with set -o pipefail, which shows the error of its first command.',
  },
  example: { failing: { generate: PIPELINE }, passing: { generate: `set -o pipefail; ${PIPELINE}` } },
  *plugin(plugin, context) {
    const call = maskedRenderer(plugin);
    if (!call || pruningSources(context).has(plugin)) return;
    const message = `generate pipes "${commandName(call)}" to another command without pipefail. If it fails, the render can still succeed, with no manifests.`;
    yield { at: call.command.ref, evidence: 'advice', message, fix: FIX };
  },
  *source({ source, plugin }, context) {
    const call = plugin && source.prunesWhenEmpty ? maskedRenderer(plugin) : undefined;
    if (!plugin || !call || pruningSources(context).get(plugin) !== source) return;
    yield {
      at: source.plugin?.ref ?? source.ref,
      evidence: 'risk',
      message: `${source.label} prunes, and its plugin ${quote(plugin.spec.fullName)} pipes "${commandName(call)}" to another command without pipefail. A failed render can succeed with no manifests, and delete its resources.`,
      fix: (names) => `In ${definitionLabel(plugin.definition, names)}: ${FIX}`,
    };
  },
};
