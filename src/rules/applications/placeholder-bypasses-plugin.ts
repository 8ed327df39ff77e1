import { literal, type Source } from '../../model/argocd/application.ts';
import { toolsOf, usesDiscovery } from '../../model/argocd/source-type.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { fact } from '../../model/facts.ts';
import { childRef } from '../../model/object.ts';
import { parentOf } from '../../model/paths.ts';
import { AVP } from '../../programs/argocd-vault-plugin.ts';
import { resolvePath } from '../../text/path.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import type { Path } from '../../yaml/node.ts';
import { UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import { variables } from '../examples/fixture.ts';
import { vaultFixture } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';

const VALUES = 'password: <path:kv/data/shop#password>';

function pathOfPlaceholder(value: unknown, path: Path): Path | undefined {
  if (typeof value === 'string') return value.includes('<path:') ? path : undefined;
  if (typeof value !== 'object' || value === null || path.length > 30) return undefined;
  for (const [key, child] of Object.entries(value)) {
    const found = pathOfPlaceholder(child, [...path, Array.isArray(value) ? Number(key) : key]);
    if (found) return found;
  }
  return undefined;
}

/** The checked sources that a plugin may render, by name or by discovery. Such a source may hold other Applications. */
const sourcesThroughPlugins = fact((context: AnalysisContext): Source[] =>
  context.targetSources().filter((source) => {
    const installation = context.installationServing(source.application);
    const mayDiscover = !installation?.complete || installation.discoverable.length > 0;
    return source.plugin ?? (mayDiscover && !source.fields.chart && usesDiscovery(source));
  }),
);

/** Whether the file may be rendered by a parent Application, whose plugin fills the placeholder before it is applied. */
function mayHaveParent({ application }: Source, context: AnalysisContext): boolean {
  const folder = parentOf(application.derived?.file ?? '');
  const holdsIt = ({ fields }: Source): boolean => {
    const path = resolvePath('', literal(fields.path));
    return !isKnown(path) || path === '/' || `${folder}/`.includes(`${path}/`);
  };
  return (
    context.readsFiles &&
    sourcesThroughPlugins(context).some((each) => each.application !== application && holdsIt(each))
  );
}

// A source with a tool block skips plugin discovery. Argo CD v3.5.1, reposerver/repository/repository.go
// (GetAppSourceType).
export const placeholderBypassesPlugin: Rule = {
  id: 'placeholder-bypasses-plugin',
  severity: 'warning',
  summary:
    'A vault placeholder is in a helm, kustomize or directory source, which Argo CD renders without any plugin, or goes to a plugin that does not replace it.',
  symptom: 'The text <path:…> is deployed in place of the secret.',
  errors: {
    possible: [UNFILLED_PLACEHOLDER],
    fix: 'Render the source with the plugin: name it, and remove any helm, kustomize or directory block.',
  },
  example: {
    failing: vaultFixture({}, { source: { helm: { values: VALUES } } }),
    passing: vaultFixture({}, { source: { plugin: { name: 'render', env: variables({ HELM_VALUES: VALUES }) } } }),
  },
  *source({ source, plugin }, context) {
    const input = source.plugin?.inputs.find(({ value }) => value.includes('<path:'));
    // An unknown program may replace the placeholders, so every program must be known.
    if (
      input &&
      !mayHaveParent(source, context) &&
      plugin?.runs.every((run) => !run.opaque) &&
      plugin.renderCalls.every((call) => call.program && call.output && call.name !== AVP && call.name !== 'kustomize')
    ) {
      yield {
        at: input.ref,
        evidence: 'risk',
        message: `${source.label} passes a <path:…> placeholder to plugin ${quote(plugin.spec.fullName)}, which never runs ${AVP}, so the placeholder itself is deployed.`,
        fix: `Name a plugin that pipes its manifests into ${AVP}.`,
      };
    }
    const path = source.plugin
      ? undefined
      : toolsOf(source)
          .map((tool) => pathOfPlaceholder(source.fields[tool], [tool]))
          .find(Boolean);
    if (!path || mayHaveParent(source, context)) return;
    yield {
      at: childRef(source.ref, ...path),
      evidence: 'risk',
      message: `${source.label} has a <path:…> placeholder in a ${path[0]} source, which never passes through a plugin, so the placeholder itself is deployed.`,
      fix: 'Render the source with a plugin that runs argocd-vault-plugin, unless a parent Application already passes this manifest through one.',
    };
  },
};
