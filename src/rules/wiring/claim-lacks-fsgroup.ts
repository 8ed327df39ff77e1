import { dig, listOf, mapOf } from '../../model/fields.ts';
import type { Container } from '../../model/pod/container.ts';
import { sourceKeys } from '../../model/pod/volume.ts';
import { quote } from '../../text/quote.ts';
import { type Fixture, SOCKET_MOUNT } from '../examples/fixture.ts';
import type { Report, Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

const CLAIMED: Fixture = {
  main: { volumeMounts: [{ name: 'clones', mountPath: '/tmp' }, SOCKET_MOUNT] },
  volumes: [{ name: 'clones', persistentVolumeClaim: { claimName: 'clones' } }],
};

function* unwritableClaim(container: Container, path: string): Generator<Report> {
  const { pod, user, podContainers } = container;
  const mount = container.locate(path)?.mount;
  const fields = mapOf(listOf(pod.spec.volumes).find((volume) => dig(volume, 'name') === mount?.name));
  const isClaim = sourceKeys(fields).some((key) => key === 'persistentVolumeClaim' || key === 'ephemeral');
  // A platform that assigns the user sets an fsGroup too, and an init container may change the owner.
  const mayBePrepared = podContainers.some(
    (each) => each.isInit && each.mounts.some(({ name }) => name === mount?.name),
  );
  if (!mount || !isClaim || !user || mayBePrepared || dig(pod.spec.securityContext, 'fsGroup') !== undefined) return;
  yield {
    at: mount.volume?.ref ?? mount.ref,
    container,
    cause: 'fsGroup',
    evidence: 'risk',
    message: `${capitalised(containerLabel(container))} writes to ${path} as user ${user}, but that is the claimed volume ${quote(mount.name)}, and the pod has no fsGroup. On most block storage only root may write there: "permission denied".`,
    fix: `Set fsGroup: ${user} in the pod's securityContext.`,
  };
}

// Kubernetes at commit 03e060242dcb, pkg/volume/volume_linux.go: without an fsGroup, a volume keeps its owner.
export const claimLacksFsGroup: Rule = {
  id: 'claim-lacks-fsgroup',
  severity: 'warning',
  summary: 'The repo-server or a sidecar works in a persistent volume that probably belongs to root.',
  symptom: 'mkdir /tmp/_argocd-repo: permission denied',
  errors: {
    usual: [/\/_argocd-repo: permission denied/],
    fix: 'Set securityContext.fsGroup on the Pod, or mount an emptyDir on /tmp.',
  },
  example: { failing: CLAIMED, passing: { ...CLAIMED, pod: { securityContext: { fsGroup: 999 } } } },
  *workload({ repoServer, sidecars }) {
    if (repoServer) yield* unwritableClaim(repoServer.container, repoServer.call.scope.get('TMPDIR') || '/tmp');
    for (const { container, workDirectory } of sidecars) yield* unwritableClaim(container, workDirectory.path);
  },
};
