import { AVP, generateLineOf } from '../../programs/argocd-vault-plugin.ts';
import { isKnown } from '../../text/unknown.ts';
import { vaultFixture } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';

// argocd-vault-plugin v1.18.1, cmd/generate.go, pkg/config/config.go and pkg/backends/vault.go.
export const avpLogsSecrets: Rule = {
  id: 'avp-logs-secrets',
  severity: 'warning',
  summary: 'A debugging flag makes argocd-vault-plugin write its credentials and the secrets that it reads to the log.',
  symptom: "Secret values in the sidecar's log, and in an Application's error message.",
  example: {
    failing: vaultFixture({}, { generate: [AVP, 'generate', '.', '--verbose-sensitive-output'] }),
    passing: vaultFixture({}),
  },
  programs: [AVP],
  *call(call) {
    const flag = generateLineOf(call)?.get('--verbose-sensitive-output');
    if (!flag || flag.text === 'false' || !isKnown(flag.text) || !call.flow.role.certain) return;
    yield {
      at: flag.ref,
      cause: `${flag.ref.object.namespace}/${flag.ref.object.name}`,
      evidence: 'risk',
      message: `--verbose-sensitive-output makes ${AVP} log its credentials and every secret that it reads.`,
      fix: 'Remove the flag once you have finished debugging.',
    };
  },
};
