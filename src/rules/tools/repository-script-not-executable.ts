import { before } from '../../model/version.ts';
import { quote } from '../../text/quote.ts';
import { isMisassembled } from '../commands/shell-syntax.ts';
import type { Rule } from '../rule.ts';
import { capitalised, failureOf, runner } from '../wording.ts';

export const repositoryScriptNotExecutable: Rule = {
  id: 'repository-script-not-executable',
  severity: 'error',
  summary: 'A plugin executes a file of the repository, but files reach the sidecar without their execute bit.',
  symptom: 'fork/exec ./render.sh: permission denied',
  versions: 'All but 2.7, where every file is executable. preserveFileMode needs 2.7.',
  example: {
    failing: { generate: ['./render.sh'] },
    passing: { generate: ['./render.sh'], spec: { preserveFileMode: true } },
  },
  *plugin({ calls, spec, version }) {
    const tooOld = before(version, '2.7');
    if (!tooOld && (spec.preserveFileMode || before(version, '2.8'))) return;
    const call = calls.find(
      ({ resolution, run, command }) =>
        resolution.state === 'repository' &&
        !resolution.touched &&
        !run.probed.has(command.text) &&
        !isMisassembled(run),
    );
    if (!call) return;
    yield {
      at: call.command.place,
      subject: call.name,
      severity: failureOf(call.run, call.flow.essential && version !== undefined),
      message: `${capitalised(runner(call.run))} executes ${quote(call.command.text)} from the repository, but its files arrive without the execute bit: "permission denied".`,
      fix: tooOld
        ? 'Run it through its interpreter, as in "sh FILE"; preserveFileMode needs Argo CD 2.7.'
        : 'Set spec.preserveFileMode: true, or run it through its interpreter, as in "sh FILE".',
    };
  },
};
