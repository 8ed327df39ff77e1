import { failsRun, worstOf } from '../evidence.ts';
import type { Rule } from '../rule.ts';
import { runLabel } from '../wording.ts';

const SCRIPT = 'helm template . -f <(echo "replicas: 2")';

export const bashSyntaxUnderSh: Rule = {
  id: 'bash-syntax-under-sh',
  severity: 'error',
  summary: 'A script uses bash syntax, but runs under sh, which is dash in the Argo CD image.',
  symptom: 'sh: 1: Syntax error: "(" unexpected; Bad substitution; set: Illegal option -o pipefail; [[: not found',
  errors: {
    usual: [
      /sh: (?:line )?\d+: Syntax error: (?:"\(" unexpected|redirection unexpected)/,
      /sh: (?:line )?(?:\d+: )?(?:\[\[|source): not found/,
      /Illegal option -o pipefail/,
      /sh: \d+: Bad substitution/,
    ],
    fix: 'Run the script with bash, or write it in POSIX shell.',
  },
  versions: 'All. pipefail is an error in the images up to 2.11, and a warning up to 3.1. Later ones have it.',
  example: { failing: { generate: ['sh', '-c', SCRIPT] }, passing: { generate: ['bash', '-c', SCRIPT] } },
  *run(run) {
    const { container, probed, reads } = run;
    const { image } = container;
    // A script that checks which shell it runs in probably handles both cases.
    const asksForBash = reads.some(({ name }) => name === 'BASH_VERSION');
    const found = worstOf(run.bashisms, ({ what }) => !asksForBash && !probed.has(what));
    if (!found) return;
    const isFatal = found.flow.failsRun.proved && (found.what !== 'pipefail' || image.sh === 'old-dash');
    yield {
      at: found.ref,
      subject: run.phase,
      evidence: failsRun(found),
      message: `The script of ${runLabel(run)} uses ${found.what}, which is bash syntax, but sh is ${image.sh === 'busybox' ? 'busybox' : 'dash'} in this image${isFatal ? ', and stops there with an error' : ', so that step may fail or behave differently'}.`,
      fix: `Run the script with bash in place of sh${image.sh === 'busybox' ? ', in an image that has it' : ''}.`,
    };
  },
};
