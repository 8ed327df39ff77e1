import { isWithin, SERVER_HOME } from '../../model/paths.ts';
import type { Call } from '../../model/run/call.ts';
import { action, isHelm } from '../../programs/helm-command-line.ts';
import { homesWrittenBy } from '../../programs/helm-repositories.ts';
import { resolvePath } from '../../text/path.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';
import { commandName } from './output.ts';

const SPECIFIC = { CACHE: 'HELM_REPOSITORY_CACHE', CONFIG: 'HELM_REPOSITORY_CONFIG' };
const DEPENDENCIES = { image: 'alpine/k8s:1.31.4', spec: { init: { command: ['helm', 'dependency', 'build'] } } };
const HOMES = { HELM_CACHE_HOME: '/tmp/helm', HELM_CONFIG_HOME: '/tmp/helm', HELM_DATA_HOME: '/tmp/helm' };

function homeDirectory({ scope }: Call, kind: 'CACHE' | 'CONFIG'): string | undefined {
  const set = [SPECIFIC[kind], `HELM_${kind}_HOME`, `XDG_${kind}_HOME`].map((name) => scope.get(name)).find(Boolean);
  const home = scope.get('HOME');
  return set ?? (home === undefined ? undefined : `${home}/.${kind.toLowerCase()}`);
}

// Helm v3.19.0, pkg/cli/environment.go and pkg/helmpath/lazypath.go.
export const helmHomeNotWritable: Rule = {
  id: 'helm-home-not-writable',
  severity: 'warning',
  summary: 'helm downloads charts or adds a repository, but has no home directory that it can write to.',
  symptom: 'mkdir /.config: permission denied; mkdir /home/argocd/.config: read-only file system',
  errors: {
    usual: [
      /(?:open|mkdir) \/\.(?:cache|config)\/helm(\S*): (?:no such file or directory|permission denied|read-only file system)/,
      /(?:mkdir (?:\/home\/\w+)?)?\/\.(?:cache|config)(?:\/helm(\S*))?: (?:permission denied|read-only file system)/,
    ],
    indirect: [/no cached repo/],
    fix: 'Set HELM_CACHE_HOME, HELM_CONFIG_HOME and HELM_DATA_HOME in the sidecar to directories on an emptyDir.',
  },
  example: { failing: DEPENDENCIES, passing: { ...DEPENDENCIES, env: HOMES } },
  *plugin({ renderCalls, container, sidecar }) {
    const isIdle = (call: Call): boolean =>
      container.pod.object.derived?.chartsAreSelfContained === true && isHelm(call) && action(call).startsWith('dep');
    // Only the first call is reported, so those that have something to write go first.
    const calls = renderCalls.toSorted((a, b) => Number(isIdle(a)) - Number(isIdle(b)));
    for (const call of sidecar ? calls : []) {
      for (const kind of homesWrittenBy(call)) {
        const written = homeDirectory(call, kind);
        const directory = written === undefined ? undefined : resolvePath(call.scope.directory, written);
        // The home of an unknown image can be anywhere. With a read-only root, it is writable only on a volume.
        const noWritableHome =
          container.readOnlyRoot &&
          !container.mounts.some(({ path }) => /home|helm|\.c/.test(path) && !isWithin(path, SERVER_HOME));
        if (directory === undefined ? !noWritableHome : container.canWrite(directory) !== false) continue;
        // An image may have made helm's own directory below it.
        if (directory && container.image.listing && container.canWrite(`${directory}/helm`) !== false) continue;
        yield {
          at: call.command.ref,
          evidence: isIdle(call) ? 'advice' : 'risk',
          message: `"${commandName(call)}" needs a writable home, but ${containerLabel(container)} cannot write to ${directory ?? 'its home directory'}: "permission denied" or "read-only file system".`,
          fix: 'Set HELM_CACHE_HOME, HELM_CONFIG_HOME and HELM_DATA_HOME on the sidecar to directories on a volume, such as /tmp/helm.',
        };
        return;
      }
    }
  },
};
