import { valueOf } from '../../model/lookup.ts';
import { Evidence, PROVED } from '../../text/evidence.ts';
import { accessGrantCommands, accessGrantYaml } from '../access-grant.ts';
import { SECRET_FORBIDDEN } from '../error-patterns.ts';
import { secretFixture, secretReader, SETTINGS_SECRET } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';
import { secretQuestion, sidecarVaultUses } from './settings.ts';

// argocd-vault-plugin v1.18.1, pkg/kube/client.go.
export const avpSecretForbidden: Rule = {
  id: 'avp-secret-forbidden',
  severity: 'warning',
  summary: "The pod's ServiceAccount may not get the Secret named by -s.",
  symptom:
    'secrets "x" is forbidden: User "system:serviceaccount:argocd:argocd-repo-server" cannot get resource "secrets"',
  errors: {
    usual: [SECRET_FORBIDDEN],
    fix: 'Give the ServiceAccount of the repo-server a Role with get on that Secret. The resource is "secrets", in the plural.',
  },
  example: {
    failing: secretFixture('avp', [SETTINGS_SECRET]),
    passing: secretFixture('avp', [SETTINGS_SECRET, ...secretReader('avp')]),
  },
  *plugin(plugin, context) {
    for (const use of sidecarVaultUses(plugin)) {
      const question = secretQuestion(use);
      const access = question && valueOf(context.reader.can(question));
      if (!question || !use.secretName || access?.allowed !== false) continue;
      const { account, namespace, name } = question;
      // If -s probably looks in the wrong namespace, avp-secret-missing reports that instead.
      const elsewhere =
        context.targets.some((object) => object.kind === 'Secret' && object.name === name) ||
        (use.secretName.bare && account.namespace !== namespace);
      if (elsewhere && use.secret.state !== 'present') continue;
      // With no namespace in the files, the pod may well be installed beside the Secret, where it is allowed.
      const beside = { ...question, account: { ...account, namespace } };
      if (plugin.container.pod.object.derived?.guessedNamespace && valueOf(context.reader.can(beside))?.allowed)
        continue;
      yield {
        at: use.secretName.arg.ref,
        subject: name,
        cause: `${account.namespace}/${account.name} ${namespace}/${name}`,
        evidence: Evidence.assumed('no Role that is applied later grants it').and(
          plugin.container.pod.object.derived?.release ?? PROVED,
        ),
        message: `RBAC does not let ServiceAccount ${account.namespace}/${account.name} get Secret ${namespace}/${name}, so -s fails with "is forbidden".${access.hint ? ` ${access.hint}.` : ''}`,
        fix: (names) =>
          ['Apply a Role and RoleBinding for that one Secret.', names.roleShortcut() ?? []].flat().join(' '),
        snippet: accessGrantYaml(question),
        commands: accessGrantCommands(question),
      };
    }
  },
};
