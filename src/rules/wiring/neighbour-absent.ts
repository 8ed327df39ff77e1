import type { Sidecar } from '../../model/argocd/sidecar.ts';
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
  *sidecar(sidecar, { input }) {
    const { container } = sidecar;
    for (const { kind, name, optional, ref } of references(sidecar)) {
      if (optional || container.pod.relatedObject(kind, name).state !== 'absent') continue;
      yield {
        at: ref,
        subject: `${kind}/${name}`,
        cause: `${kind} ${container.pod.object.namespace}/${name}`,
        // It is normal to keep a Secret out of Git, and a shared ConfigMap in a remote base.
        evidence:
          (kind === 'Secret' && input === 'files') || container.pod.object.derived?.besideRemoteBase
            ? 'advice'
            : 'risk',
        message: (names) =>
          `${names.notFound(kind, name)}, so what it gives ${containerLabel(container)} was not checked. The Pod cannot start without it.`,
        fix: `Make sure that it is applied to namespace ${container.pod.object.namespace}, under that name.`,
      };
    }
  },
};
