import { mayRunArgocd } from '../../model/context.ts';
import { isWorkload } from '../../model/object.ts';
import type { Call } from '../../model/run/call.ts';
import { resolvePath } from '../../text/path.ts';
import { isKnown } from '../../text/unknown.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Report, Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';

const USUAL_HOME = '/home/argocd';

const IMPORTS: Fixture = {
  generate: 'set -e; gpg --list-keys >&2; kustomize build .',
  sidecar: { securityContext: { runAsUser: 999, readOnlyRootFilesystem: true } },
};

/** GnuPG 2.2, "Configuration Options" in doc/gpg.texi. Undefined when it is not known. */
function homeOf({ args, scope, run: { container } }: Call): string | undefined {
  if (args.some(({ text }) => /^--(?:homedir|keyring|no-default-keyring)/.test(text))) return undefined;
  const own = scope.get('GNUPGHOME');
  if (own) return isKnown(own) ? resolvePath(scope.directory, own) : undefined;
  // The home of a private image is not known, but under a read-only root it is writable only if a volume is there.
  const mayHaveHome = container.mounts.some(({ path }) =>
    /^\/(?:root|home(?:\/[^/]+)?)(?:\/\.gnupg)?$|\/\.gnupg$/.test(path),
  );
  const home = scope.get('HOME') ?? (container.readOnlyRoot && !mayHaveHome ? USUAL_HOME : undefined);
  return home && isKnown(home) ? resolvePath('', `${home}/.gnupg`) : undefined;
}

function* unwritableHome(call: Call, consequence: string): Generator<Report> {
  const { container } = call.run;
  const usesKeyring = call.args.some(({ text }) =>
    /^(?:--(?:import|recv-keys?|list-(?:secret-)?keys)|-[kK])$/.test(text),
  );
  const home = call.name === 'gpg' && usesKeyring && call.flow.failsRun.proved ? homeOf(call) : undefined;
  // A keyring that is mounted read-only can still be listed.
  if (!home || container.canWrite(home) !== false || call.filesystem.stat(container, home).state === 'present') return;
  yield {
    at: call.command.ref,
    container,
    evidence: 'risk',
    message: `gpg keeps its keys in ${home}, which ${containerLabel(container)} cannot create${container.readOnlyRoot ? ' on its read-only root' : ''}, so ${consequence}.`,
    fix: 'Set GNUPGHOME to a directory in a writable emptyDir, such as /tmp.',
  };
}

export const gpgHomeNotWritable: Rule = {
  id: 'gpg-home-not-writable',
  severity: 'warning',
  summary: 'A hook, an init container or a plugin runs gpg where it cannot create ~/.gnupg.',
  symptom: "gpg: Fatal: can't create directory; FailedPostStartHook",
  errors: {
    usual: [
      /gpg: (?:Fatal: can't create directory(?: (\S+): (?:Read-only file system|Permission denied))?|failed to create temporary file|keyblock resource)/,
    ],
    fix: 'Set GNUPGHOME to a directory on an emptyDir, or mount one on the keyring.',
  },
  example: { failing: IMPORTS, passing: { ...IMPORTS, env: { GNUPGHOME: '/tmp' } } },
  programs: ['gpg'],
  call: (call) => unwritableHome(call, 'it fails'),
  // A repo-server in a private image may not be recognised as one, so this looks at each workload of Argo CD.
  *object(object, context) {
    const { postStartHooks = [] } = isWorkload(object) && mayRunArgocd(object) ? context.workload(object) : {};
    for (const call of postStartHooks.flatMap(({ calls }) => calls))
      yield* unwritableHome(call, 'the postStart hook fails and the kubelet kills the container');
  },
};
