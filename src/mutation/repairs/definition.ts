import type { Sidecar } from '../../model/argocd/sidecar.ts';
import { type AnalysisContext, withinLimits } from '../../model/context.ts';
import { valueOf } from '../../model/lookup.ts';
import type { Definition } from '../../model/plugin/definition.ts';
import { tracePlugin } from '../../model/plugin/plugin.ts';
import type { PodTemplate } from '../../model/pod/template.ts';
import type { Repair } from '../addition.ts';
import { configMapVolume, freshVolumeName, mountRepair } from './repair.ts';
import { toolRepair } from './tool.ts';

const MOST_CANDIDATES = 20;

/** Every plugin definition in the pod's namespace, or undefined when they cannot all be seen. */
export function definitionsAround(pod: PodTemplate, context: AnalysisContext): Definition[] | undefined {
  const lists = valueOf(context.reader.list('ConfigMap', pod.object.namespace))
    ?.filter((configMap) => configMap.name && !configMap.derived?.bareDefinition)
    .map((configMap) => withinLimits(() => context.definitionsIn(configMap)));
  return !lists || lists.includes(undefined) ? undefined : lists.flatMap((list) => list ?? []);
}

/** Whether the sidecar has, or can be given, every program that a definition needs. */
function fits(definition: Definition, sidecar: Sidecar): boolean {
  if (!definition.spec) return true;
  const { container, scope, filesystem, start, workload } = sidecar;
  const host = { container, scope, filesystem, programs: start.programs, version: workload.version };
  const { calls } = tracePlugin(definition, definition.spec, host);
  return calls.every((call) => !call.flow.failsRun.proved || call.resolution.state !== 'missing' || toolRepair(call));
}

/** Mounts the one definition that no sidecar serves and that fits this sidecar alone. */
export function definitionRepair(sidecar: Sidecar, context: AnalysisContext): Repair | undefined {
  const { container, podSidecars, configFile } = sidecar;
  const { pod } = container;
  const others = podSidecars.filter((other) => other !== sidecar);
  // A sidecar whose plugin.yaml cannot be read may already serve any of the definitions.
  if (configFile.mount || others.some((other) => other.configFile.mount && !other.definition)) return undefined;
  const served = new Set(others.map((other) => other.definition?.spec?.fullName));
  const unserved = definitionsAround(pod, context)?.filter(({ spec }) => !spec || !served.has(spec.fullName)) ?? [];
  if (unserved.length > MOST_CANDIDATES) return undefined;
  const fitting = unserved.filter((definition) => fits(definition, sidecar));
  // A definition that asks for a sidecar of its own is meant for this one only if no other is.
  const plain = fitting.filter(({ spec }) => !spec?.sidecarField);
  const [chosen, another] = plain.length > 0 ? plain : fitting;
  if (!chosen?.spec || another || others.some((other) => other.configFile.state === 'absent' && fits(chosen, other)))
    return undefined;
  const configMap = chosen.ref.object.name;
  const existing = [...pod.volumes.values()].find(({ projections: [first, second] }) => {
    return first?.reference?.kind === 'ConfigMap' && first.reference.name === configMap && !first.items && !second;
  });
  const name = existing?.name ?? freshVolumeName(pod, `plugin-${container.name}`);
  const mount = { name, mountPath: configFile.path, subPath: chosen.key };
  return mountRepair(container, mount, existing ? undefined : configMapVolume(name, configMap));
}
