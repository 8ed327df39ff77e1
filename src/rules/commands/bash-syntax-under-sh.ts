import type { Run } from '../../model/run/call.ts';
import type { Rule } from '../rule.ts';
import { failureOf, runner } from '../wording.ts';

const SCRIPT = 'helm template . -f <(echo "replicas: 2")';

export const bashSyntaxUnderSh: Rule = {
  id: 'bash-syntax-under-sh',
  severity: 'error',
  summary: 'A script uses bash syntax, but runs under sh, which is dash in the Argo CD image.',
  symptom: 'sh: 1: Syntax error: "(" unexpected; Bad substitution; set: Illegal option -o pipefail; [[: not found',
  versions: 'All. pipefail is an error in the images up to 2.11, and a warning in later ones.',
  example: { failing: { generate: ['sh', '-c', SCRIPT] }, passing: { generate: ['bash', '-c', SCRIPT] } },
  *run(run) {
    const { image } = run.container;
    if (!image.dash || run.bashisms.length === 0) return;
    const isFatal = ({ what, fatal }: Run['bashisms'][number]): boolean =>
      fatal && (what !== 'pipefail' || image.dash === 'without-pipefail');
    const found = run.bashisms.find(isFatal) ?? run.bashisms[0];
    // A shell that was mounted over the image's may be any shell.
    if (
      !found ||
      run.calls.some((call) => call.name === 'sh' && 'found' in call.resolution && call.resolution.found.mount)
    )
      return;
    yield {
      at: found.place,
      subject: run.phase,
      severity: failureOf(run, isFatal(found) && image.proven),
      message: `The script of ${runner(run)} uses ${found.what}, which is bash syntax, but sh is dash in this image${isFatal(found) ? ' and stops there' : ''}.`,
      fix: 'Run the script with bash in place of sh.',
    };
  },
};
