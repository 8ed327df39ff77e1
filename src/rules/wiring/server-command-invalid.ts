import { SERVER_FLAGS } from '../../model/argocd/plugin-server.ts';
import { CONFIG_DIRECTORY, SERVER_PROGRAM, SOCKET_DIRECTORY } from '../../model/paths.ts';
import { since } from '../../model/version.ts';
import { flagErrors } from '../../programs/cobra.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { SIDECAR_DOWN } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel, reportUsageErrors } from '../wording.ts';

const VALUES = new Map([
  ['--loglevel', /^(?:trace|debug|info|warn|warning|error|fatal|panic|)$/i],
  ['--logformat', /^(?:json|text|)$/i],
]);

// Argo CD v3.5.1, cmd/argocd-cmp-server/commands/argocd_cmp_server.go.
export const serverCommandInvalid: Rule = {
  id: 'server-command-invalid',
  severity: 'error',
  summary: "The sidecar's command does not start the plugin server, or gives it a flag that it refuses.",
  symptom:
    'Error: unknown flag; not a valid logrus Level; Unknown log format; Usage: tini [OPTIONS] PROGRAM; CrashLoopBackOff',
  errors: { indirect: SIDECAR_DOWN },
  example: {
    failing: { sidecar: { args: ['--log-level=debug'] } },
    passing: { sidecar: { args: ['--loglevel=debug'] } },
  },
  *workload({ starts, sidecars, components, repoServer }) {
    for (const { container, calls } of repoServer ? starts : []) {
      if (container.isInit || [...sidecars, ...components].some((each) => each.container === container)) continue;
      if (![`${CONFIG_DIRECTORY}/plugin.yaml`, SOCKET_DIRECTORY].every((path) => container.locate(path))) continue;
      const message = `${capitalised(containerLabel(container))} has the mounts of a plugin sidecar, but its command never starts the plugin server, so its plugin is never found.`;
      const fix = `Set command: [/var/run/argocd/${SERVER_PROGRAM}]. The plugin's own commands belong in plugin.yaml.`;
      yield { at: calls[0]?.command.ref ?? container.ref, container, evidence: 'risk', message, fix };
    }
  },
  *sidecar({ server, container, flags, serverVersion }) {
    if (!server) {
      const { isOfficial, entrypoint, cmd = [] } = container.image;
      const startsNothing = entrypoint?.length === 0 && /^(?:(?:\S*\/)?(?:ba)?sh)?$/.test(cmd.join(' '));
      if (!(isOfficial || startsNothing) || container.writtenArgv().length > 0 || !container.pod.isWhole.proved) return;
      const message = `${capitalised(containerLabel(container))} has no command, and its image does not start the plugin server by itself.`;
      const fix = `Add command: [/var/run/argocd/${SERVER_PROGRAM}].`;
      yield {
        at: container.ref,
        evidence: isOfficial ? container.imageEvidence : container.usualContents,
        message,
        fix,
      };
      return;
    }
    // A later release may have flags that are not known here.
    const isKnownRelease = serverVersion !== undefined && !since(serverVersion, '3.6');
    const known = assumedUnless(isKnownRelease, `this release of ${SERVER_PROGRAM} has no newer flags`);
    const usageErrors = [...flagErrors(SERVER_PROGRAM, flags, SERVER_FLAGS, known)];
    yield* reportUsageErrors(
      usageErrors.map((each) => ({ ...each, evidence: each.evidence.and(server.flow.failsRun) })),
      server.run,
    );
    for (const [flag, valid] of VALUES) {
      const value = flags.get(flag);
      if (!value || !isKnown(value.text) || valid.test(value.text)) continue;
      const message = `${SERVER_PROGRAM} exits at start, because it does not know ${flag} ${quote(value.text)}.`;
      const fix = flag === '--loglevel' ? 'Use debug, info, warn or error.' : 'Use json or text.';
      yield { at: value.ref, subject: flag, message, fix, evidence: server.flow.failsRun };
    }
  },
};
