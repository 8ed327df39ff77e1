import { shell, shellLine } from '../../programs/shell.ts';
import { assumedUnless, Evidence, PROVED } from '../../text/evidence.ts';
import { failsRun } from '../evidence.ts';
import type { Rule } from '../rule.ts';
import { capitalised, runLabel } from '../wording.ts';
import { mayPrintManifests } from './output.ts';
import { literalSyntax, unusedItems } from './shell-syntax.ts';

// command and args are joined into one argument list. Argo CD v3.5.1, cmpserver/plugin/plugin.go (runCommand).
export const shellScriptSplit: Rule = {
  id: 'shell-script-split',
  severity: 'error',
  summary: 'With sh -c only the next item is the script. The items after it are never run.',
  symptom: 'failed to unmarshal manifest: error converting YAML to JSON; a step that seems to be skipped',
  example: {
    failing: { generate: ['sh', '-c', 'helm', 'template', '.'] },
    passing: { generate: ['sh', '-c', 'helm template .'] },
  },
  *run(run) {
    const [call] = run.calls;
    if (call?.program !== shell || call.startedBy !== 'list' || literalSyntax(call)) return;
    const { inline, script } = shellLine(call);
    if (inline && !script) {
      const message = `${capitalised(runLabel(run))} runs ${call.name} -c with no script, which fails with "-c requires an argument".`;
      yield {
        at: call.command.ref,
        subject: run.phase,
        evidence: PROVED,
        message,
        fix: 'Give the script as the first item of args.',
      };
    }
    const [unused] = unusedItems(call);
    if (!unused) return;
    const rendersNothing = run.phase === 'generate' && !mayPrintManifests(run);
    // Argo CD discards what init prints, so it does no harm that a message is cut short.
    const isMessage =
      run.phase === 'init' &&
      script?.text === 'echo' &&
      unusedItems(call).every(({ text }) => !/[;&|<>$`\n]/.test(text));
    yield {
      at: unused.ref,
      subject: run.phase,
      evidence: isMessage
        ? 'advice'
        : rendersNothing
          ? Evidence.all(...run.calls.map(({ identity }) => identity))
          : assumedUnless(
              run.syntaxErrors.some((error) => failsRun(error).proved),
              'the later items are needed',
            ),
      message: `${call.name} -c runs only the one item after it, so the later items of ${runLabel(run)} are never run${rendersNothing ? ' and it prints no manifests' : ''}.`,
      fix: 'Join the items into one string.',
    };
  },
};
