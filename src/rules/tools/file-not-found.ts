import { listed } from '../../text/quote.ts';
import { isMisassembled } from '../commands/shell-syntax.ts';
import type { Rule } from '../rule.ts';
import { capitalised, failureOf, named, runner } from '../wording.ts';

const SCRIPT = { generate: ['sh', '/scripts/render.sh'], files: { 'render.sh': 'kustomize build .\n' } };

export const fileNotFound: Rule = {
  id: 'file-not-found',
  severity: 'error',
  summary: 'A command reads a script, or copies a file, that is not in its container.',
  symptom: 'sh: 0: cannot open /scripts/render.sh: No such file; cp: cannot stat: No such file or directory',
  example: { failing: SCRIPT, passing: { ...SCRIPT, mounts: [{ name: 'definitions', mountPath: '/scripts' }] } },
  *run(run) {
    const [missing] = run.missingFiles.filter(
      ({ file, flow }) => flow.onFailure === 'unhandled' && !run.probed.has(file.path),
    );
    if (!missing || isMisassembled(run) || run.calls.some(({ resolution }) => resolution.state === 'missing')) return;
    const { file, place, flow } = missing;
    const siblings = file.siblings ?? [];
    yield {
      at: place,
      subject: file.path,
      severity: failureOf(run, file.proven && flow.essential),
      message: `${capitalised(runner(run))} needs ${file.path}, which is not in ${run.phase === 'start' ? 'that container' : named(run.container)}: "No such file or directory".`,
      fix:
        siblings.length > 0
          ? `Its volume has ${listed(siblings)}; use one of those.`
          : 'Mount it at that path, or correct the path.',
    };
  },
};
