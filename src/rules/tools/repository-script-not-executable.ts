import { isWithin } from '../../model/paths.ts';
import type { Call } from '../../model/run/call.ts';
import { before } from '../../model/version.ts';
import { buildLineOf } from '../../programs/kustomize.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { resolvePath } from '../../text/path.ts';
import { quote } from '../../text/quote.ts';
import { REPOSITORY } from '../../text/unknown.ts';
import { isMalformed } from '../commands/shell-syntax.ts';
import { isNeeded } from '../evidence.ts';
import type { Report, Rule } from '../rule.ts';
import { capitalised, runLabel, shownPath } from '../wording.ts';

/** kustomize runs an exec plugin only if its file is executable (v5.8.1, api/internal/plugins/execplugin/execplugin.go). */
function* kustomizePlugins(calls: readonly Call[], tooOld: boolean): Generator<Report> {
  for (const call of calls.filter((each) => buildLineOf(each)?.has('--enable-alpha-plugins'))) {
    const { scope, run, filesystem } = call;
    const home = resolvePath(
      scope.directory,
      scope.get('KUSTOMIZE_PLUGIN_HOME') || scope.get('XDG_CONFIG_HOME') || '/',
    );
    const mayBeChanged = filesystem.wasTouched(run.container, home) || calls.some(({ name }) => name === 'chmod');
    if (!isWithin(home, REPOSITORY) || mayBeChanged) continue;
    yield {
      at: call.command.ref,
      subject: 'kustomize plugins',
      evidence: 'risk',
      message: `kustomize looks for its plugins in ${quote(shownPath(home))} of the repository, but its files arrive without the execute bit: "unexecutable plugin".`,
      fix: tooOld
        ? 'Run chmod +x on them first; preserveFileMode needs Argo CD 2.7.'
        : 'Set spec.preserveFileMode: true.',
    };
  }
}

// Argo CD, util/io/files/tar.go: the default file mode is 0755 in v2.7.0, and not executable in v2.6.0 and v2.8.0.
export const repositoryScriptNotExecutable: Rule = {
  id: 'repository-script-not-executable',
  severity: 'error',
  summary: 'A plugin executes a file of the repository, but files reach the sidecar without their execute bit.',
  symptom: 'fork/exec ./render.sh: permission denied',
  errors: {
    usual: [/(?:fork\/exec|sh:(?: line)?(?: \d+:)?) \.\/(?<name>[^\s:]+): permission denied/],
    fix: 'Set preserveFileMode: true in the plugin, or run the script as "sh FILE".',
  },
  versions: 'All but 2.7, where every file is executable. preserveFileMode needs 2.7.',
  example: {
    failing: { generate: ['./render.sh'] },
    passing: { generate: ['./render.sh'], spec: { preserveFileMode: true } },
  },
  *plugin({ calls, spec, version }) {
    const tooOld = before(version, '2.7');
    if (!tooOld && (spec.preserveFileMode || before(version, '2.8'))) return;
    yield* kustomizePlugins(calls, tooOld);
    const executed = calls.filter(
      ({ resolution, run, command }) =>
        resolution.state === 'repository' && !resolution.touched && !run.probed.has(command.text) && !isMalformed(run),
    );
    const call = executed.find(({ flow }) => flow.failsRun.proved) ?? executed[0];
    if (!call) return;
    yield {
      at: call.command.ref,
      subject: call.name,
      evidence: call.flow.failsRun.and(
        isNeeded(call.run),
        assumedUnless(version !== undefined, 'Argo CD is not of release 2.7'),
      ),
      message: `${capitalised(runLabel(call.run))} executes ${quote(call.command.text)} from the repository, but its files arrive without the execute bit: "permission denied".`,
      fix: tooOld
        ? 'Run it through its interpreter, as in "sh FILE"; preserveFileMode needs Argo CD 2.7.'
        : 'Set spec.preserveFileMode: true, or run it through its interpreter, as in "sh FILE".',
    };
  },
};
