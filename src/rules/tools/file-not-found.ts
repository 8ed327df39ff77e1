import { TOKEN_DIRECTORY } from '../../model/paths.ts';
import type { Run } from '../../model/run/call.ts';
import { listed, quote } from '../../text/quote.ts';
import { isMalformed } from '../commands/shell-syntax.ts';
import { failsRun, worstOf } from '../evidence.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel, runLabel, shownPath } from '../wording.ts';

const SCRIPT = { generate: ['sh', '/scripts/render.sh'], files: { 'render.sh': 'kustomize build .\n' } };

/** token-missing reports the token, and path-not-writable reports a file that could not be written. */
function isExplainedElsewhere(path: string, { fileFaults, phase }: Run): boolean {
  const isToken = phase !== 'start' && path === `${TOKEN_DIRECTORY}/token`;
  return (
    isToken || fileFaults.some((other) => other.cause === 'unwritable' && other.path === path && failsRun(other).proved)
  );
}

export const fileNotFound: Rule = {
  id: 'file-not-found',
  severity: 'error',
  summary: 'A command reads a script, or copies a file, that is not in its container.',
  symptom: "sh: 0: cannot open /scripts/render.sh: No such file; cp: cannot stat 'x': No such file or directory",
  errors: {
    usual: [/(?:cannot|can't) (?:stat|open|access) ['"]?(?<name>[^\s'":]+)['":]/],
    fix: 'Check that the image or a mount has the file at that path, and that no variable in the path is empty.',
  },
  example: { failing: SCRIPT, passing: { ...SCRIPT, mounts: [{ name: 'definitions', mountPath: '/scripts' }] } },
  *run(run) {
    const fault = worstOf(
      run.fileFaults.filter((each) => each.cause === 'missing').filter(({ path }) => !isExplainedElsewhere(path, run)),
      ({ path, flow }) => flow.role.onFailure === 'unhandled' && !flow.role.guards && !run.probed.has(path),
    );
    if (!fault || isMalformed(run)) return;
    const { file, ref, searched } = fault;
    const evidence = failsRun(fault);
    // A missing program is often the reason for a missing file, and program-not-found reports it.
    if (
      run.calls.some(
        ({ resolution, flow }) => resolution.state === 'missing' && (flow.failsRun.proved || !evidence.proved),
      )
    )
      return;
    const siblings = file.siblings ?? [];
    const where = run.phase === 'start' ? 'that container' : containerLabel(run.container);
    yield {
      at: ref,
      subject: file.path,
      evidence,
      message: searched
        ? `${capitalised(runLabel(run))} sources ${quote(file.path)}, but sh looks for a name with no slash only on PATH: "not found".`
        : `${capitalised(runLabel(run))} needs ${shownPath(file.path)}, which is not in ${where}: "No such file or directory".`,
      fix: searched
        ? `Write ./${file.path} for a file of the current directory.`
        : siblings.length > 0
          ? `Its volume has ${listed(siblings)}; use one of those.`
          : 'Mount it at that path, or correct the path.',
    };
  },
};
