import type { Call } from '../../model/run/call.ts';
import { shell } from '../../programs/shell.ts';
import { assumedUnless, PROVED } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import type { Report, Rule } from '../rule.ts';
import { runLabel } from '../wording.ts';
import { type LiteralSyntax, literalSyntax } from './shell-syntax.ts';

const FIX = 'Run it through a shell, with the whole line as one item: command: [sh, -c], args: ["…"].';

const SPLIT =
  'Give each word as an item of its own, or give the whole line to a shell: command: [sh, -c], args: ["…"].';

function describe({ arg, what }: LiteralSyntax, call: Call): Pick<Report, 'message' | 'fix'> {
  const who = runLabel(call.run);
  // Only the first word is quoted, because the rest may hold a credential.
  const [word = ''] = arg.text.trim().split(/\s/, 1);
  const shown = quote(word === arg.text ? word : `${word} …`);
  if (what !== 'line')
    return { message: `No shell runs ${who}, so ${call.name} receives the ${what} ${shown} as plain text.`, fix: FIX };
  if (arg !== call.command)
    return {
      message: `${call.name} receives ${shown} as one argument, spaces and all, so ${who} fails.`,
      fix: call.program === shell ? 'Give -c as one item, and the script as the next.' : SPLIT,
    };
  if (word === arg.text && /["']/.test(word)) {
    const message = `The program name of ${who}, ${word}, holds a stray quote, so it fails with "executable file not found".`;
    return { message, fix: 'Remove the quote, or quote the whole item.' };
  }
  return {
    message: `No shell runs ${who}, so ${shown} is taken as the name of one program: "executable file not found".`,
    fix: SPLIT,
  };
}

// Argo CD v3.5.1, cmpserver/plugin/plugin.go (runCommand).
export const commandNeedsShell: Rule = {
  id: 'command-needs-shell',
  severity: 'error',
  summary:
    'A command is executed directly, but is written for a shell: a whole line in one item, a pipe, a variable or a stray quote.',
  symptom:
    'exec: "helm template .": executable file not found in $PATH; release name "$ARGOCD_APP_NAME": invalid release name; a literal $ARGOCD_APP_NAME in a manifest',
  errors: {
    usual: [
      /exec: "(?<written>[^\s"]+) [^"]*": (?:executable file not found|stat )/,
      /exec: "(?<name>[^\s"]+)"": executable file not found/,
      /release name "\$/,
    ],
    fix: 'Give each argument an item of its own, or run the line with sh -c.',
  },
  example: {
    failing: { generate: ['helm', 'template', '$ARGOCD_APP_NAME', '.'] },
    passing: { generate: 'helm template "$ARGOCD_APP_NAME" .' },
  },
  *run(run) {
    const [call] = run.calls;
    const found = call && literalSyntax(call);
    if (call && found)
      yield {
        at: found.arg.ref,
        subject: run.phase,
        evidence: assumedUnless(found.fatal, 'the text is not meant literally').and(
          found.arg === call.command ? PROVED : call.identity,
        ),
        ...describe(found, call),
      };
  },
};
