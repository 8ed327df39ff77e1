import { below } from '../../model/object.ts';
import { Container } from '../../model/pod/container.ts';
import type { Rule } from '../rule.ts';
import { capitalised, named, provenOrLikely } from '../wording.ts';

// OpenShift gives each namespace a range from here up, and gives its first uid to a container that names none.
const ASSIGNED_USERS = 1_000_000_000;

function isSure(container: Container): boolean {
  return container.declaredUser !== undefined || container.image.proven;
}

export const socketUserMismatch: Rule = {
  id: 'socket-user-mismatch',
  severity: 'error',
  summary: 'The sidecar and the repo-server run as different users, so the repo-server may not use the socket.',
  symptom: 'dial unix /home/argocd/cmp-server/plugins/x.sock: connect: permission denied',
  example: { failing: { sidecar: { securityContext: { runAsUser: 1000 } } }, passing: {} },
  *sidecar({ container, workload, server, start }) {
    const main = workload.repoServer?.container;
    const [own, wanted] = [container.user, main?.user];
    // Root may connect to anything.
    if (!main || own === undefined || !wanted || own === wanted) return;
    // It does not start as root, so either the platform assigns a user or root-image-refused applies.
    if (own === 0 && container.security('runAsNonRoot') === true) return;
    const declared = [container.declaredUser, main.declaredUser];
    if (declared.includes(undefined) && declared.some((user) => (user ?? 0) >= ASSIGNED_USERS)) return;
    // A wrapper may change the umask, the socket's mode or the user.
    if (start.calls.some(({ name }) => /^(?:umask|chmod|chown)$/.test(name)) || (!server && own === 0)) return;
    const direct = server !== undefined && !start.opaque && start.calls.every((call) => call.program);
    yield {
      at: below(container.place, 'securityContext', 'runAsUser'),
      severity: provenOrLikely(
        direct && isSure(container) && isSure(main) && declared.some((user) => user !== undefined),
      ),
      message: `${capitalised(named(container))} runs as user ${own} and the repo-server as ${wanted}. Only its owner may use the socket, so the repo-server gets "permission denied" and finds no plugin.`,
      fix: `Set securityContext.runAsUser: ${wanted} on the sidecar.`,
    };
  },
};
