import type { Sidecar } from '../../model/argocd/sidecar.ts';
import { suggestsOpenShift } from '../../model/argocd/stock.ts';
import { childRef } from '../../model/object.ts';
import type { Container } from '../../model/pod/container.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { shorten } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { REPO_SERVER_UNREACHABLE } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

const ALPINE = { image: 'alpine/k8s:1.31.4' };

/** An image that is built from Argo CD's own keeps its user. Its name, or the repo-server's use of it, suggests that. */
function mayBeLikeRepoServer({ container: { imageName }, workload }: Sidecar): boolean {
  return !isKnown(imageName) || /argo/i.test(imageName) || imageName === workload.repoServer?.container.imageName;
}

/**
 * OpenShift gives a user to a container that names none. It also puts this ConfigMap into every namespace, so a cluster
 * without it is not OpenShift. Files that show no sign of OpenShift are taken to be for another cluster.
 */
function keepsUserOfImage({ image, pod, user }: Container, readsFiles: boolean): boolean {
  if (!image.listing || (user !== 0 && !image.userName)) return false;
  const { state } = pod.relatedObject('ConfigMap', 'openshift-service-ca.crt');
  return state === 'absent' || (readsFiles && state !== 'present');
}

// Kubernetes at commit 1f671eec38a8, pkg/kubelet/kuberuntime/security_context_others.go.
export const rootImageRefused: Rule = {
  id: 'root-image-refused',
  severity: 'error',
  summary: 'A container must not run as root, but its image or its runAsUser says root, or gives the user by name.',
  symptom:
    'container has runAsNonRoot and image will run as root; container has runAsNonRoot and image has non-numeric user; CreateContainerConfigError',
  errors: {
    usual: [/runAsNonRoot and image (?:will run as root|has non-numeric user)/],
    indirect: [REPO_SERVER_UNREACHABLE],
    fix: 'Set securityContext.runAsUser on the container to a number, such as 999.',
  },
  example: {
    failing: { ...ALPINE, sidecar: { securityContext: { runAsNonRoot: true } } },
    passing: { ...ALPINE, sidecar: { securityContext: { runAsNonRoot: true, runAsUser: 999 } } },
  },
  *workload({ pod, sidecars }, { readsFiles }) {
    const getsUser = pod.containers.some(({ imageName }) => suggestsOpenShift(pod.object.namespace, imageName));
    for (const container of pod.containers.filter((each) => each.security('runAsNonRoot') === true)) {
      const report = {
        at: childRef(container.ref, 'securityContext'),
        container,
        fix: 'Set securityContext.runAsUser: 999 on it.',
      };
      const label = capitalised(containerLabel(container));
      const isFromImage = container.security('runAsUser') === undefined;
      if (isFromImage && getsUser) continue;
      const keepsUser = container.declaredUser === 0 || (isFromImage && keepsUserOfImage(container, readsFiles));
      const evidence = assumedUnless(keepsUser, 'the platform assigns no user to it');
      const { userName } = container.image;
      if (container.user === 0 && !(isFromImage && userName)) {
        yield {
          ...report,
          evidence,
          message: `${label} has runAsNonRoot but would run as root, so the kubelet does not start it.`,
        };
      } else if (isFromImage && userName) {
        const message = `${label} has runAsNonRoot, but its image gives its user by the name ${shorten(userName, 64)}, which the kubelet cannot verify, so it does not start it.`;
        yield { ...report, evidence: evidence.and(container.imageEvidence), message };
      } else if (
        isFromImage &&
        container.user === undefined &&
        sidecars.some((each) => each.container === container && !mayBeLikeRepoServer(each))
      ) {
        const message = `${label} has runAsNonRoot and no runAsUser. Unless its image sets the number 999 as its user, it does not start, or the repo-server cannot use its socket.`;
        yield { ...report, evidence: 'risk', message };
      }
    }
  },
};
