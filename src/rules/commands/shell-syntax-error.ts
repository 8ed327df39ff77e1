import { shorten } from '../../text/quote.ts';
import { failsRun, worstOf } from '../evidence.ts';
import type { Rule } from '../rule.ts';
import { runLabel } from '../wording.ts';
import { unusedItems } from './shell-syntax.ts';

export const shellSyntaxError: Rule = {
  id: 'shell-syntax-error',
  severity: 'error',
  summary: 'A script does not parse.',
  symptom:
    'sh: 1: Syntax error: Unterminated quoted string; unexpected EOF while looking for matching; unexpected end of file; exit status 2',
  errors: {
    possible: [/syntax error(?::| near unexpected token)/],
    fix: 'Correct the script. "cmp-guard check" on its ConfigMap gives the line.',
  },
  example: {
    failing: { generate: 'helm template "$ARGOCD_APP_NAME .' },
    passing: { generate: 'helm template "$ARGOCD_APP_NAME" .' },
  },
  *run(run) {
    const error = worstOf(run.syntaxErrors);
    if (!error || (run.calls[0] && unusedItems(run.calls[0]).length > 0)) return;
    yield {
      at: error.ref,
      subject: run.phase,
      evidence: failsRun(error),
      message: `The script of ${runLabel(run)} has a syntax error: ${shorten(error.what, 80)}.`,
      fix: 'Correct the script. In YAML, only "|" keeps line breaks; ">" and other strings join lines.',
    };
  },
};
