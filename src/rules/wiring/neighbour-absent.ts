import type { Sidecar } from '../../model/argocd/sidecar.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { valueOf } from '../../model/lookup.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Reference } from '../../model/pod/reference.ts';
import { manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';

const SETTINGS = { sidecar: { envFrom: [{ configMapRef: { name: 'settings' } }] } };

function references({ container, configFile }: Sidecar): Reference[] {
  const found: Reference[] = [];
  for (const mount of container.mounts) {
    // Check only plugin.yaml and executable scripts. Argo CD's own install or a controller often creates the rest.
    if (!mount.volume || (mount !== configFile.mount && !(mount.volume.mode & 0o111))) continue;
    for (const { reference } of mount.volume.projections) if (reference) found.push(reference);
  }
  return [...found, ...container.env.sources];
}

/** For a workload that names no namespace, the one in which the files have the object. */
function likelyNamespace(
  { kind, name }: Reference,
  workload: KubeObject,
  context: AnalysisContext,
): string | undefined {
  if (!workload.derived?.guessedNamespace) return undefined;
  const applications = valueOf(context.allSources())?.map(({ application }) => application) ?? [];
  const namespaces = new Set([...context.targets, ...applications].map(({ namespace }) => namespace));
  return [...namespaces].find((namespace) => context.reader.get(kind, namespace, name).state === 'present');
}

// For envFrom: Kubernetes at commit 001a80e975bb, pkg/kubelet/kubelet_pods.go.
export const neighbourAbsent: Rule = {
  id: 'neighbour-absent',
  severity: 'warning',
  summary: 'The ConfigMap or Secret that a sidecar takes its plugin.yaml, scripts or variables from was not found.',
  symptom: 'configmap "x" not found; CreateContainerConfigError',
  errors: {
    usual: [/(?:configmap|secret|serviceaccount) "(?<name>[^"]+)" not found/],
    fix: 'Create it in the namespace of the repo-server, or correct its name.',
  },
  example: { failing: SETTINGS, passing: { ...SETTINGS, objects: [manifest('ConfigMap', 'settings', { data: {} })] } },
  *sidecar(sidecar, context) {
    const { container } = sidecar;
    const { object } = container.pod;
    for (const reference of references(sidecar)) {
      const { kind, name, optional, ref } = reference;
      if (optional || container.pod.relatedObject(kind, name).state !== 'absent') continue;
      const namespace = likelyNamespace(reference, object, context);
      // It is normal to keep a Secret out of Git, and a shared ConfigMap in a remote base.
      const isKeptElsewhere = (kind === 'Secret' && context.input === 'files') || object.derived?.besideRemoteBase;
      yield {
        at: ref,
        subject: `${kind}/${name}`,
        cause: `${kind} ${object.namespace}/${name}`,
        evidence: namespace || isKeptElsewhere ? 'advice' : 'risk',
        message: (names) =>
          `${names.notFound(kind, name)}, so what it gives ${containerLabel(container)} was not checked. The Pod cannot start without it.`,
        fix: namespace
          ? `There is one in namespace ${namespace}. If Argo CD is installed there, check with -n ${namespace}.`
          : `Make sure that it is applied to namespace ${object.namespace}, under that name.`,
      };
    }
  },
};
