import { type Diagnostic, type Finding, SEVERITIES } from '../engine/finding.ts';
import type { Source } from '../model/argocd/application.ts';
import { type AnalysisContext, withinLimits } from '../model/context.ts';
import { dig } from '../model/fields.ts';
import { containersOf, isApplication, isWorkload } from '../model/object.ts';
import type { PluginSpec } from '../model/plugin/load.ts';
import type { Plugin } from '../model/plugin/plugin.ts';

export type Owner = 'platform' | 'application';

/** A plugin, as far as an error text can name it. */
export interface PluginTraits {
  name: string;
  commands: string[];
  /** The programs that its commands are known to start. */
  programs: string[];
}

/** A finding, with what it is about. */
export interface Suspect {
  diagnostic: Diagnostic;
  owner: Owner;
  /** The name of the Application that it is about. */
  application: string | undefined;
  /** The plugin that it is about, or that the Application asks for. */
  plugin: PluginTraits | undefined;
  container: { name: string; role: 'sidecar' | 'init' | 'other' } | undefined;
  /** Every plugin that a sidecar beside it serves. */
  served: readonly PluginTraits[];
  /** The field and the container that it points to. It is only searched, and never shown. */
  written: string;
}

/** What the manifests or the cluster show. */
export interface Findings {
  /** The most urgent first. */
  suspects: readonly Suspect[];
  /** The names of the served plugins that have a discovery rule. */
  discoverable: readonly string[];
}

export const NO_FINDINGS: Findings = { suspects: [], discoverable: [] };

export function discoverableIn(context: AnalysisContext): string[] {
  return [...new Set(context.targets.filter(isWorkload).map(({ namespace }) => namespace))]
    .flatMap((namespace) => context.installation(namespace).discoverable)
    .map(({ spec }) => spec.fullName);
}

function traitsOf(spec: PluginSpec, plugin?: Plugin): PluginTraits {
  return {
    name: spec.fullName,
    commands: Object.values(spec.commands).map(({ command, args }) => [...command, ...args].join(' ')),
    programs: plugin?.calls.map(({ name }) => name) ?? [],
  };
}

const traitsOfPlugin = (plugin: Plugin): PluginTraits => traitsOf(plugin.spec, plugin);

function sourceOf({ target, at }: Finding, context: AnalysisContext): Source | undefined {
  return context.sourcesOf(target).find(({ ref }) => ref.path.every((step, index) => at.path[index] === step));
}

function subjectOf(finding: Finding, context: AnalysisContext): Partial<Suspect> {
  const { target, at, container: name } = finding;
  if (isApplication(target)) {
    const source = sourceOf(finding, context);
    const plugin = source && context.pluginFor(source);
    const asked = source?.plugin?.name;
    return {
      application: target.kind === 'Application' ? target.name : undefined,
      plugin: plugin ? traitsOfPlugin(plugin) : asked ? { name: asked, commands: [], programs: [] } : undefined,
      served: context.installationServing(target)?.plugins.map(traitsOfPlugin) ?? [],
    };
  }
  const served = context.installation(target.namespace).plugins.map(traitsOfPlugin);
  if (!isWorkload(target)) {
    const definitions = target.kind === 'ConfigMap' ? context.definitionsIn(target) : [];
    const spec = definitions.find(({ key }) => key === at.path[1])?.spec;
    return { served, plugin: spec && traitsOf(spec) };
  }
  const { sidecars, pod } = context.workload(target);
  const sidecar = sidecars.find(({ container }) => container.name === name);
  const isInit = pod.containers.some((container) => container.name === name && container.isInit);
  return {
    served,
    plugin: sidecar?.plugin && traitsOfPlugin(sidecar.plugin),
    container: name ? { name, role: sidecar ? 'sidecar' : isInit ? 'init' : 'other' } : undefined,
  };
}

export function suspectOf(finding: Finding, diagnostic: Diagnostic, context: AnalysisContext): Suspect {
  const { target, at, container, subject } = finding;
  const fields = containersOf(target).find((each) => dig(each, 'name') === container);
  const { plugin, ...rest } = withinLimits(() => subjectOf(finding, context)) ?? {};
  return {
    diagnostic,
    owner: isApplication(at.object) ? 'application' : 'platform',
    application: undefined,
    container: undefined,
    served: [],
    ...rest,
    plugin,
    // The field may be the whole text of a definition, so its plugin's commands stand for it.
    written: JSON.stringify([subject, at.inner ? '' : dig(at.object.body, ...at.path), fields, plugin?.commands]),
  };
}

/** Errors first, and failures before risks, each in the order in which they would strike. */
export function byUrgency(a: Finding, b: Finding): number {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    Number(a.isRisk) - Number(b.isRisk) ||
    a.stage - b.stage
  );
}
