import { baseName } from '../../model/paths.ts';
import { DOWNLOADERS, downloadOf, savesUnchecked } from '../../programs/download.ts';
import { quote } from '../../text/quote.ts';
import { EXEC_FORMAT } from '../error-patterns.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { runLabel } from '../wording.ts';

function curl(flags: string): Fixture {
  return {
    install: `curl ${flags} -o /tools/ytt https://github.com/carvel-dev/ytt/releases/download/v0.50.0/ytt-linux-amd64`,
  };
}

export const downloadUnchecked: Rule = {
  id: 'download-unchecked',
  severity: 'warning',
  summary: 'curl saves a redirect or an error page in place of the tool, and still succeeds.',
  symptom: 'line 1: Not: not found; exec format error; an empty file; a plugin that renders nothing',
  errors: {
    usual: [
      /(?<written>[^\s:]+): (?:line )?1: (?:Not|404:?|<\S*|\{\S*): (?:command )?not found/,
      /syntax error near unexpected token .(?:newline|<|\]|\})'/,
      /: (?:line )?\d+: syntax error: (?:newline unexpected|unexpected newline|redirection unexpected)/,
      /gzip: (?:stdin: not in gzip format|invalid magic)|tar: invalid magic/,
    ],
    possible: [EXEC_FORMAT],
    fix: 'Look at the first bytes of the file: it may be an error page. Download with curl -fsSL, and check a sha256.',
  },
  example: { failing: curl('-sS'), passing: curl('-fsSL') },
  programs: DOWNLOADERS,
  *call(call) {
    const download = downloadOf(call);
    if (!download && savesUnchecked(call)) {
      const message = `curl in ${runLabel(call.run)} has no --fail, so it would save an HTTP error page, and succeed.`;
      yield { at: call.command.ref, evidence: 'advice', message, fix: 'Add --fail (-f).' };
    }
    const file = download?.file ?? (call.flow.stdout.kind === 'file' ? download?.url.text.split('?')[0] : undefined);
    if (!download || file === undefined || file.startsWith('/dev/')) return;
    const [at, subject] = [call.command.ref, baseName(file)];
    if (
      !download.followsRedirects &&
      /^https:\/\/github\.com\/[^?]*\/(?:download|archive|raw)\//.test(download.url.text)
    ) {
      const message = `curl in ${runLabel(call.run)} does not follow redirects, and GitHub answers this URL with one, so ${quote(subject)} is saved empty.`;
      yield { at, subject, evidence: 'risk', message, fix: 'Use curl -fsSL.' };
    } else if (!download.failsOnHttpError) {
      const message = `curl in ${runLabel(call.run)} has no --fail, so an HTTP error page would be saved as ${quote(subject)}, and the command would succeed.`;
      yield { at, subject, evidence: 'advice', message, fix: 'Add --fail (-f).' };
    }
  },
};
