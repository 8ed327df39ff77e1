import { baseName } from '../../model/paths.ts';
import type { Call, Run } from '../../model/run/call.ts';
import type { Rule } from '../rule.ts';
import { failureOf, runner } from '../wording.ts';

const SCRIPT = 'helm template . -f <(echo "replicas: 2")';

const BUSYBOX_HAS = /^(?:process substitution|pipefail|\[\[|\$\{name[/:]|the (?:"function"|&>|==)|"source"|"let")/;

/** The constructs that the image's sh lacks, and that the script does not first ask about. */
function unsupported({ bashisms, container, probed, reads }: Run): Run['bashisms'] {
  const { sh } = container.image;
  if (!sh || bashisms.length === 0 || reads.some(({ name }) => name === 'BASH_VERSION')) return [];
  return bashisms.filter(({ what }) => !probed.has(what) && !(sh === 'busybox' && BUSYBOX_HAS.test(what)));
}

/** A shell that was mounted over the image's may be any shell. */
function isOtherShell({ name, resolution, run }: Call): boolean {
  if (name !== 'sh') return false;
  if ('found' in resolution && resolution.found.mount) return true;
  return run.container.mounts.some(({ path }) => baseName(path) === 'sh');
}

export const bashSyntaxUnderSh: Rule = {
  id: 'bash-syntax-under-sh',
  severity: 'error',
  summary: 'A script uses bash syntax, but runs under sh, which is dash in the Argo CD image.',
  symptom: 'sh: 1: Syntax error: "(" unexpected; Bad substitution; set: Illegal option -o pipefail; [[: not found',
  versions: 'All. pipefail is an error in the images up to 2.11, and a warning in later ones.',
  example: { failing: { generate: ['sh', '-c', SCRIPT] }, passing: { generate: ['bash', '-c', SCRIPT] } },
  *run(run) {
    const { image } = run.container;
    const bashisms = unsupported(run);
    const isFatal = ({ what, fatal }: Run['bashisms'][number]): boolean =>
      fatal && (what !== 'pipefail' || image.sh === 'old-dash');
    const found = bashisms.find(isFatal) ?? bashisms[0];

    if (!found || run.calls.some(isOtherShell)) return;
    yield {
      at: found.place,
      subject: run.phase,
      severity: failureOf(run, isFatal(found) && image.proven),
      message: `The script of ${runner(run)} uses ${found.what}, which is bash syntax, but sh is ${image.sh === 'busybox' ? 'busybox' : 'dash'} in this image${isFatal(found) ? ', and stops there with an error' : ', so that step may fail or go the wrong way'}.`,
      fix: `Run the script with bash in place of sh${image.sh === 'busybox' ? ', in an image that has it' : ''}.`,
    };
  },
};
