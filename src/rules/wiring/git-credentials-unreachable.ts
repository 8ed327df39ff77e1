import { SERVER_PROGRAM } from '../../model/paths.ts';
import { type Plugin, refIn } from '../../model/plugin/plugin.ts';
import { resolveProgram } from '../../model/run/resolve.ts';
import { before } from '../../model/version.ts';
import { quote } from '../../text/quote.ts';
import { isKnown, UNKNOWN } from '../../text/unknown.ts';
import { commandName } from '../commands/output.ts';
import { SOCKET_MOUNT, variables } from '../examples/fixture.ts';
import type { Report, Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';

const SOCKET_VARIABLE = 'ARGOCD_ASK_PASS_SOCK';
const ASKPASS = { name: 'askpass', mountPath: '/var/run/askpass' };
const PROVIDED = { spec: { provideGitCreds: true } };

/** Only advice: the manifests do not show whether the repository is private and needs credentials. */
function* adviceFor({ renderCalls }: Plugin): Generator<Report, void> {
  const call = renderCalls.find(
    ({ name, args }) => name === 'git' && /^(?:fetch|pull|submodule)$/.test(args[0]?.text ?? ''),
  );
  if (!call) return;
  yield {
    at: call.command.ref,
    evidence: 'advice',
    message: `"${commandName(call)}" gets no credentials from Argo CD, so for a private repository it fails with "could not read Username".`,
    fix: `Set spec.provideGitCreds: true, and share the socket named by ${SOCKET_VARIABLE}.`,
  };
}

// Argo CD v3.5.1, util/askpass/server.go (Environ) and reposerver/repository/repository.go.
export const gitCredentialsUnreachable: Rule = {
  id: 'git-credentials-unreachable',
  severity: 'warning',
  summary:
    "git in the sidecar gets no credentials: provideGitCreds is off, or the sidecar cannot reach the repo-server's askpass socket.",
  symptom:
    "fatal: could not read Username for 'https://…'; dial unix /tmp/reposerver-ask-pass.sock: no such file or directory",
  errors: {
    usual: [/could not read (?:Username|Password) for/, /reposerver-ask-pass\.sock/, /unable to read askpass response/],
    fix: 'Set provideGitCreds: true, and share the askpass socket between the repo-server and the sidecar.',
  },
  versions: '2.14 and later.',
  example: {
    failing: PROVIDED,
    passing: {
      ...PROVIDED,
      mounts: [ASKPASS],
      volumes: [{ name: 'askpass', emptyDir: {} }],
      main: {
        env: variables({ [SOCKET_VARIABLE]: '/var/run/askpass/git.sock' }),
        volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }, SOCKET_MOUNT, ASKPASS],
      },
    },
  },
  *plugin(plugin) {
    const { spec, sidecar, container, version } = plugin;
    const main = sidecar?.workload.repoServer;
    if (!sidecar || !main || before(version, '2.14')) return;
    if (!spec.provideGitCreds) return yield* adviceFor(plugin);
    // The sidecar gets the repo-server's value, so the path must lead to the same file in both containers.
    const path = main.call.scope.get(SOCKET_VARIABLE) ?? '/tmp/reposerver-ask-pass.sock';
    const [inMain, inSidecar] = [main.container, container].map((each) => each.locate(path));
    const at = refIn(plugin, 'spec', 'provideGitCreds');
    if (
      isKnown(path) &&
      !(inSidecar && inSidecar.mount.name === inMain?.mount.name && inSidecar.inVolume === inMain.inVolume)
    ) {
      yield {
        at,
        evidence: 'risk',
        message: `provideGitCreds is on, but ${containerLabel(container)} cannot see the repo-server's askpass socket at ${path}, so git gets no HTTPS credentials.`,
        fix: `Mount one emptyDir at the same path in both containers, and set ${SOCKET_VARIABLE} on the repo-server to a file in it.`,
      };
    } else if (resolveProgram('argocd', sidecar.scope, container, sidecar.filesystem).state === 'missing') {
      const message = `provideGitCreds makes git call "argocd", which is not on the PATH of ${containerLabel(container)}.`;
      // From Argo CD 3.3 on, argocd-cmp-server is an absolute symlink, which cannot be a subPath.
      const binary = container.locate(sidecar.filesystem.realPath(container, sidecar.server?.command.text ?? UNKNOWN));
      const fix = binary
        ? `Mount volume ${quote(binary.mount.name)} at /usr/local/bin/argocd too, with subPath ${quote(binary.inVolume.slice(1))}.`
        : `Mount the file that ${SERVER_PROGRAM} is a copy of, or a link to, as /usr/local/bin/argocd too.`;
      yield { at, evidence: 'risk', message, fix };
    }
  },
};
