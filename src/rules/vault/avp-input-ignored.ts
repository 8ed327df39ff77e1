import { AVP, generateLineOf } from '../../programs/argocd-vault-plugin.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { isMalformed } from '../commands/shell-syntax.ts';
import { NOTHING_RENDERED } from '../error-patterns.ts';
import type { Fixture } from '../examples/fixture.ts';
import { vaultFixture } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';

function piped(path: string): Fixture {
  return vaultFixture({}, { generate: `set -o pipefail; kustomize build . | ${AVP} generate ${path}` });
}

// argocd-vault-plugin v1.18.1, cmd/generate.go.
export const avpInputIgnored: Rule = {
  id: 'avp-input-ignored',
  severity: 'warning',
  summary: 'argocd-vault-plugin reads the pipe only when its path is "-", and reads only its first path.',
  symptom: 'The unrendered files are applied, or the Application has no resources.',
  errors: { possible: [NOTHING_RENDERED] },
  example: { failing: piped('.'), passing: piped('-') },
  programs: [AVP],
  *call(call) {
    const line = generateLineOf(call);
    const [, path, extra] = line?.operands ?? [];
    if (!line?.complete || !path || !isKnown(path.text) || isMalformed(call.run) || call.usageErrors.length > 0) return;
    const readsInput = path.text === '-' || path.text === '/dev/stdin';
    if (!readsInput && call.flow.stdin.kind === 'pipe') {
      yield {
        at: path.ref,
        evidence: 'risk',
        message: `${AVP} generate reads ${quote(path.text)} and discards what is piped into it.`,
        fix: 'Write "generate -" to read the pipe.',
      };
    } else if (readsInput && call.flow.stdin.kind === 'empty') {
      const message = `${AVP} generate reads stdin, but nothing is piped into it, so it renders no resources.`;
      yield {
        at: path.ref,
        evidence: 'risk',
        message,
        fix: 'Pipe the renderer into it, or write "generate ." to read the source directory.',
      };
    } else if (extra && isKnown(extra.text)) {
      yield {
        at: extra.ref,
        evidence: 'risk',
        message: `${AVP} generate reads only its first path, and ignores ${quote(extra.text)}.`,
        fix: 'Give one path. A Secret is named with -s, a file of settings with -c.',
      };
    }
  },
};
