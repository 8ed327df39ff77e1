import type { PluginUse, Source } from '../../model/argocd/application.ts';
import type { Installation } from '../../model/argocd/installation.ts';
import type { Message } from '../../model/field-names.ts';
import { valueOf } from '../../model/lookup.ts';
import { childRef } from '../../model/object.ts';
import { before, since } from '../../model/version.ts';
import { definitionsWithRequests } from '../../mutation/sidecars/requests.ts';
import { assumedUnless, type Evidence } from '../../text/evidence.ts';
import { listed, quote } from '../../text/quote.ts';
import { didYouMean } from '../../text/suggest.ts';
import { isKnown, isPlaceholder } from '../../text/unknown.ts';
import { LEGACY_PLUGIN_NOT_FOUND, NAMED_PLUGIN_NOT_FOUND, NO_PLUGIN_MATCHES } from '../error-patterns.ts';
import type { Report, Rule } from '../rule.ts';

type Unserved = Report & { evidence: Evidence };

function* unnamed(use: PluginUse, source: Source, installation: Installation): Generator<Unserved> {
  if (!installation.complete || installation.discoverable.length > 0) return;
  yield {
    at: use.ref,
    cause: installation.namespace,
    evidence: installation.isWhole,
    message: `${source.label} leaves the choice of plugin to discovery, but no plugin has a discover rule: "could not find plugin supporting the given repository".`,
    fix: `Set plugin.name. The repo-server serves ${listed(installation.plugins.map(({ spec }) => spec.fullName))}.`,
  };
}

function* byName(
  { name, ref }: PluginUse,
  source: Source,
  installation: Installation,
  found: boolean,
): Generator<Unserved> {
  const { version, plugins, complete } = installation;
  const legacy = since(version, '2.8') ? [] : valueOf(installation.legacyPlugins);
  // With no sidecar at all, an Argo CD of unknown release most likely has its plugins in the argocd-cm that is not known.
  if (legacy?.includes(name) || (!legacy && version === undefined && installation.sidecars.length === 0)) return;
  const at = childRef(ref, 'name');
  const notLegacy = assumedUnless(legacy !== undefined, 'argocd-cm has no plugin of that name');
  if (before(version, '2.6')) {
    const message: Message = (names) =>
      `Before Argo CD 2.6 a name refers only to the plugins in ${names.settings('argocd-cm')}, and ${quote(name)} is not one: "config management plugin is not supported".`;
    if (found || legacy)
      yield {
        at,
        evidence: notLegacy,
        message,
        fix:
          !found && legacy?.length
            ? `Name one of its plugins: ${listed(legacy, 'or')}.${didYouMean(name, legacy)}`
            : installation.sidecars.length > 0
              ? 'Write plugin: {} and let discovery choose the sidecar, or upgrade Argo CD.'
              : (names) => `Declare it under configManagementPlugins in ${names.settings('argocd-cm')}.`,
      };
    return;
  }
  const versioned = plugins.find(({ spec }) => spec.name === name)?.spec.fullName;
  if (found || (!complete && (!versioned || isPlaceholder(versioned)))) return;
  const served = plugins.map(({ spec }) => spec.fullName);
  yield {
    at,
    cause: `${installation.namespace} ${name}`,
    evidence: notLegacy.and(
      installation.isWhole,
      assumedUnless(complete, 'no plugin whose definition could not be read has that name'),
    ),
    message: versioned
      ? `Plugin ${quote(name)} sets spec.version, so it is served as ${quote(versioned)}, and ${source.label} finds no plugin under the name without the version.`
      : `No sidecar serves a plugin named ${quote(name)}, so ${source.label} fails with "could not find cmp-server plugin with name".`,
    fix: versioned
      ? `Write name: ${versioned}.`
      : valueOf(installation.legacyPlugins)?.includes(name)
        ? (names) =>
            `Serve it from a sidecar: from 2.8 on, configManagementPlugins in ${names.settings('argocd-cm')} is ignored.`
        : `Add a sidecar for it, or name a plugin that is served: ${listed(served, 'or')}.${didYouMean(name, served)} The name is metadata.name of plugin.yaml, not that of the container.`,
  };
}

// The name selects a socket. Argo CD v3.5.1, util/app/discovery/discovery.go and cmpserver/plugin/config.go (Address).
export const pluginNameUnknown: Rule = {
  id: 'plugin-name-unknown',
  severity: 'error',
  summary: 'An Application asks for a plugin that nothing serves. With spec.version, the name is NAME-VERSION.',
  symptom:
    "couldn't find cmp-server plugin with name \"x\" supporting the given repository; config management plugin with name 'x' is not supported",
  errors: {
    usual: [
      NAMED_PLUGIN_NOT_FOUND,
      LEGACY_PLUGIN_NOT_FOUND,
      /dial unix \S*\/plugins\/(\S+)\.sock: connect: no such file/,
    ],
    indirect: [{ pattern: NO_PLUGIN_MATCHES, name: 'discovery' }],
    fix: 'Compare plugin.name with the names that "cmp-guard plugins" lists.',
  },
  versions: 'All. A sidecar can be named from 2.6 on; a plugin in argocd-cm up to 2.7.',
  example: {
    failing: { spec: { version: 'v1' }, source: { plugin: { name: 'render' } } },
    passing: { spec: { version: 'v1' }, source: { plugin: { name: 'render-v1' } } },
  },
  *source({ source, installation, plugin }, context) {
    const use = source.plugin;
    if (!use || !installation || !isKnown(use.name)) return;
    const [report] = use.name
      ? byName(use, source, installation, plugin !== undefined)
      : unnamed(use, source, installation);
    if (!report) return;
    // A sidecar is built a moment after its ConfigMap is applied. If it is not, that ConfigMap gets the finding.
    const requests = plugin ? [] : definitionsWithRequests(context, installation.namespace);
    if (requests?.some(({ spec }) => (use.name ? spec?.fullName === use.name : spec?.discovery.length))) return;
    yield {
      ...report,
      evidence: report.evidence.and(assumedUnless(requests !== undefined, 'no definition asks for such a sidecar')),
    };
  },
};
