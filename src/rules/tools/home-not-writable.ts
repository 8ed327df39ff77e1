import { sidecarWithProgram } from '../examples/images.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel, runLabel } from '../wording.ts';

/**
 * Programs that stop when they cannot create their directory under HOME, with the variables that move it.
 * helm and gpg have rules of their own.
 */
const NEEDS_HOME = new Map([
  // Reported in kcl-lang/cli#151, Azure/azure-cli#24397 and GoogleCloudPlatform/gsutil#1415.
  ['kcl', { directory: '/.local/share', moves: /^(?:XDG_|KCL_)/ }],
  ['az', { directory: '/.azure', moves: /^AZURE_CONFIG_DIR$/ }],
  ['gcloud', { directory: '/.config/gcloud', moves: /^CLOUDSDK_CONFIG$/ }],
]);

const KCL = sidecarWithProgram('kcl', { elf: 'amd64' });

export const homeNotWritable: Rule = {
  id: 'home-not-writable',
  severity: 'warning',
  summary: "A program writes under HOME, but the sidecar's user has no home in its image, so HOME is /.",
  symptom: "panic: mkdir /.local: permission denied; Permission denied: '/.azure'",
  errors: {
    usual: [
      /mkdir (?:\/home\/\w+|\/root)?\/\.\w+(\S*): (?:permission denied|read-only file system)/,
      /(?:Permission denied|Read-only file system): '(?:\/home\/\w+|\/root)?\/\.\w+/,
    ],
    fix: 'Set HOME in the sidecar to a writable directory, such as one on an emptyDir.',
  },
  example: { failing: KCL, passing: { ...KCL, env: { HOME: '/tmp' } } },
  *call({ name, run, scope, command, resolution }) {
    const { directory = '', moves } = NEEDS_HOME.get(name) ?? {};
    const { container } = run;
    const { listing, env } = container.image;
    if (!moves || !listing || resolution.state !== 'found' || scope.get('HOME') !== '/') return;
    const isMoved = [...container.env.names(), ...(env?.keys() ?? []), ...scope.boundNames].some((each) =>
      moves.test(each),
    );
    const hasRoom =
      container.canWrite(directory) !== false || container.mounts.some(({ path }) => path.startsWith('/.'));
    if (isMoved || hasRoom || container.env.sources.length > 0) return;
    yield {
      at: command.ref,
      subject: name,
      evidence: 'risk',
      message: `${capitalised(runLabel(run))} runs ${name}, which writes under HOME. User ${container.user} has no home in the /etc/passwd of ${containerLabel(container)}, so HOME is /: "permission denied".`,
      fix: 'Set HOME on that container to a writable directory, such as /tmp.',
    };
  },
};
