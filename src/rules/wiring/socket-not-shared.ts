import type { Sidecar } from '../../model/argocd/sidecar.ts';
import { socketLink, type SocketLink } from '../../model/argocd/socket.ts';
import { childRef } from '../../model/object.ts';
import { mountRepair } from '../../mutation/repairs/repair.ts';
import { type Evidence, PROVED } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { PLUGIN_NOT_FOUND, REPO_SERVER_UNREACHABLE, UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel, unreadSourcesNote } from '../wording.ts';

/** Evidence that the socket is not shared, even if a variable that could not be read changes either directory. */
function notSharedEvidence(
  { container }: Sidecar,
  { own, watched, repoServer, watchedLocation }: SocketLink,
): Evidence {
  const reachable = watched.evidence.proved
    ? [watchedLocation?.mount]
    : repoServer.mounts.filter(({ volume, path }) => !volume?.readOnly && path !== '/tmp');
  const mayShareVolume = container.mounts.some(({ name }) => reachable.some((mount) => mount?.name === name));
  return mayShareVolume ? own.evidence.and(watched.evidence) : PROVED;
}

// Argo CD v3.5.1, common/common.go (GetPluginSockFilePath) and util/app/discovery/discovery.go.
export const socketNotShared: Rule = {
  id: 'socket-not-shared',
  severity: 'error',
  summary: 'The sidecar makes its socket where the repo-server does not look, or cannot make it.',
  symptom:
    'listen unix /home/argocd/cmp-server/plugins/x.sock: bind: no such file or directory; could not find plugin supporting the given repository',
  errors: {
    usual: [
      /\.sock: bind: (?:no such file or directory|read-only file system|permission denied)/,
      /failed to list all plugins in dir/,
    ],
    possible: PLUGIN_NOT_FOUND,
    indirect: [REPO_SERVER_UNREACHABLE, UNFILLED_PLACEHOLDER],
    fix: 'Mount the volume plugins at /home/argocd/cmp-server/plugins in both the sidecar and the repo-server.',
  },
  repairs: "A mount of the volume that holds the repo-server's socket directory.",
  example: { failing: { without: ['socket'] }, passing: {} },
  dispensable: (sidecar) => socketLink(sidecar)?.shared === true,
  *sidecar(sidecar) {
    const { container } = sidecar;
    const link = socketLink(sidecar);
    if (!link || link.shared === undefined) return;
    const { own, ownLocation, watched, watchedLocation, repoServer } = link;
    if (link.shared) {
      if (!ownLocation?.mount.readOnly) return;
      const message = `${capitalised(containerLabel(container))} mounts the socket directory read-only, so the plugin server exits with "bind: read-only file system".`;
      yield {
        at: childRef(ownLocation.mount.ref, 'readOnly'),
        message,
        fix: 'Remove readOnly from the mount.',
        evidence: own.evidence,
      };
      return;
    }
    const evidence = notSharedEvidence(sidecar, link);
    if (!watchedLocation) {
      const message = `The repo-server's socket directory, ${watched.path}, is on no volume, so it can see no sidecar's socket.`;
      const fix = `Mount one emptyDir there in ${containerLabel(repoServer)}, and at ${own.path} in each sidecar.`;
      yield { at: childRef(repoServer.ref, 'volumeMounts'), evidence, message, fix };
      return;
    }
    const { name } = watchedLocation.mount;
    const subPath = watchedLocation.inVolume.slice(1);
    yield {
      at: ownLocation?.mount.ref ?? childRef(container.ref, 'volumeMounts'),
      evidence,
      message: `The socket directory of ${containerLabel(container)}, ${own.path}, is not the one that the repo-server watches, so its plugin is never found.${evidence.proved ? '' : unreadSourcesNote(container, 'ARGOCD_PLUGINSOCKFILEPATH')}`,
      fix: `Mount volume ${quote(name)} at ${own.path}${subPath && `, with subPath ${quote(subPath)}`}.`,
      repair: mountRepair(container, { name, mountPath: own.path, ...(subPath && { subPath }) }),
    };
  },
};
