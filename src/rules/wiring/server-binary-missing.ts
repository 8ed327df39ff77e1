import { isWithin, parentOf } from '../../model/paths.ts';
import { serverRepair, stagedFiles } from '../../mutation/repairs/tool.ts';
import { Evidence } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { SIDECAR_DOWN } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

const VAR_FILES = '/var/run/argocd';

// copyutil provides the binary. Argo CD v3.5.1, manifests/base/repo-server/argocd-repo-server-deployment.yaml.
export const serverBinaryMissing: Rule = {
  id: 'server-binary-missing',
  severity: 'error',
  summary: 'The argocd-cmp-server binary does not reach the sidecar.',
  symptom:
    'exec: "/var/run/argocd/argocd-cmp-server": stat /var/run/argocd/argocd-cmp-server: no such file or directory; RunContainerError',
  errors: {
    usual: [/argocd-cmp-server"?: (?:no such file or directory|not found|executable file not found)/],
    indirect: SIDECAR_DOWN,
    fix: 'Mount the volume var-files at /var/run/argocd in the sidecar, and keep the init container copyutil.',
  },
  repairs: 'A mount of the volume that the pod copies the binary into.',
  example: { failing: { without: ['server'] }, passing: {} },
  dispensable: ({ server }) => server?.resolution.state === 'found',
  *sidecar({ server, container, workload }) {
    if (!server || workload.wrongHost) return;
    const { resolution, command } = server;
    const unmounted =
      resolution.state === 'unknown' &&
      isWithin(command.text, VAR_FILES) &&
      !container.locate(command.text) &&
      !container.hasUnknownMountPaths;
    if (resolution.state !== 'missing' && !unmounted) return;
    const file = resolution.state === 'missing' ? resolution.at : undefined;
    const [staged] = stagedFiles(container, server.filesystem, server.name);
    const missing = `${capitalised(containerLabel(container))} ${unmounted ? 'probably has' : 'has'} no ${command.text}`;
    const report = {
      at: command.ref,
      evidence: server.flow.failsRun.and(
        resolution.state === 'missing' ? resolution.evidence : Evidence.assumed('the image does not have it'),
      ),
    };
    if (file?.danglesTo) {
      const message = `${missing}: it is a link to ${file.danglesTo}, which is not there in this container.`;
      yield { ...report, message, fix: `Mount the volume at ${parentOf(file.danglesTo)}, as the init container does.` };
    } else if (
      !staged &&
      container.list === 'initContainers' &&
      stagedFiles(container, workload.filesystem, server.name).length > 0
    ) {
      const message = `${missing} yet: it is a native sidecar, and the init container that copies the binary waits for it to start.`;
      yield {
        ...report,
        message,
        fix: (names) => `Move it after that container in ${names.podField('initContainers')}.`,
      };
    } else if (staged) {
      const message = `${missing}, because it does not mount volume ${quote(staged.volume)} there. It cannot start: "no such file or directory".`;
      yield {
        ...report,
        message,
        fix: `Mount volume ${quote(staged.volume)} at ${parentOf(command.text)}.`,
        repair: serverRepair(server),
      };
    } else {
      yield {
        ...report,
        message: `${missing}, because no init container copies it there. It cannot start: "no such file or directory".`,
        fix: (names) =>
          `Keep the copyutil init container in ${names.podField('initContainers')}, and mount its volume at ${VAR_FILES} in both.`,
      };
    }
  },
};
