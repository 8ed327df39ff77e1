import type { Sidecar } from '../../model/argocd/sidecar.ts';
import { dig } from '../../model/fields.ts';
import { childRef } from '../../model/object.ts';
import { assumedUnless, Evidence } from '../../text/evidence.ts';
import { PLUGIN_NOT_FOUND, UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

// OpenShift gives each namespace a UID range above this value. A container with no runAsUser gets the first UID.
const OPENSHIFT_MIN_UID = 1_000_000_000;

/** A wrapper, a hook or another container may change the umask, or the socket's mode or owner. */
function mayChangeSocketAccess({ container, workload }: Sidecar): boolean {
  if (dig(container.fields.lifecycle, 'postStart')) return true;
  // An init container runs before the socket exists, so it can affect the socket only through a default ACL.
  return workload.starts.some((run) =>
    run.calls.some(({ name }) => name === 'setfacl' || (!run.container.isInit && /^(?:umask|chmod|chown)$/.test(name))),
  );
}

// The server never changes the mode of its socket, so the umask decides. Argo CD v3.5.1, cmpserver/server.go.
export const socketUserMismatch: Rule = {
  id: 'socket-user-mismatch',
  severity: 'error',
  summary: 'The sidecar and the repo-server run as different users, so the repo-server may not use the socket.',
  symptom: 'dial unix /home/argocd/cmp-server/plugins/x.sock: connect: permission denied',
  errors: {
    usual: [/dial unix (\S+)\.sock: connect: permission denied/],
    indirect: [...PLUGIN_NOT_FOUND, UNFILLED_PLACEHOLDER],
    fix: 'Give the sidecar the runAsUser of the repo-server, which is 999 in the official image.',
  },
  example: { failing: { sidecar: { securityContext: { runAsUser: 1000 } } }, passing: {} },
  *sidecar(sidecar) {
    const { container, workload, server, start } = sidecar;
    const main = workload.repoServer?.container;
    const [own, wanted] = [container.user, main?.user];
    // Root may connect to anything, unless it drops CAP_DAC_OVERRIDE.
    if (!main || own === undefined || wanted === undefined || own === wanted || main.overridesModes) return;
    // This container cannot start as root: either the platform assigns a user, or root-image-refused reports it.
    if (own === 0 && container.security('runAsNonRoot') === true) return;
    const declared = [container.declaredUser, main.declaredUser];
    if (declared.includes(undefined) && declared.some((user) => (user ?? 0) >= OPENSHIFT_MIN_UID)) return;
    if (mayChangeSocketAccess(sidecar) || (!server && own === 0)) return;
    const direct = server !== undefined && !start.opaque && start.calls.every((call) => call.program);
    yield {
      at: childRef(container.ref, 'securityContext', 'runAsUser'),
      cause: `${workload.object.namespace}/${workload.object.name} ${own}`,
      evidence: Evidence.all(
        assumedUnless(direct, "nothing that the sidecar runs changes the socket's permissions"),
        assumedUnless(
          declared.some((user) => user !== undefined),
          'the platform assigns no user to the two containers',
        ),
        container.userEvidence,
        main.userEvidence,
      ),
      message: `${capitalised(containerLabel(container))} runs as user ${own} and the repo-server as ${wanted || 'root, without CAP_DAC_OVERRIDE'}. Only its owner may use the socket, so the repo-server gets "permission denied" and finds no plugin.`,
      fix: wanted
        ? `Set securityContext.runAsUser: ${wanted} on the sidecar.`
        : `Set securityContext.runAsUser: ${own} on the repo-server.`,
    };
  },
};
