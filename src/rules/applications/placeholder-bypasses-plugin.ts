import { toolsOf } from '../../model/argocd/source-type.ts';
import { childRef } from '../../model/object.ts';
import { AVP } from '../../programs/argocd-vault-plugin.ts';
import { quote } from '../../text/quote.ts';
import type { Path } from '../../yaml/node.ts';
import { UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import { variables } from '../examples/fixture.ts';
import { vaultFixture } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';
import { mayHaveParent } from './parent.ts';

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
