import { entryOf } from '../../model/data.ts';
import { secretFixture, secretReader, SETTINGS_SECRET } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';
import { secretQuestion, sidecarVaultUses } from './settings.ts';

// argocd-vault-plugin v1.18.1, pkg/kube/util.go (secretNamespaceName).
export const avpSecretMissing: Rule = {
  id: 'avp-secret-missing',
  severity: 'warning',
  summary:
    'The Secret named by -s is not there. A bare name is always looked up in the namespace "argocd", wherever the pod runs.',
  symptom: 'secrets "x" not found; secrets "x" is forbidden, in the namespace "argocd"',
  errors: {
    usual: [/secrets "(?<name>[^"]+)" not found/],
    possible: [/secrets "(?<name>[^"]+)" is forbidden(.{0,300}?)in the namespace "argocd"/],
    fix: 'Create the Secret, or write -s NAMESPACE:NAME. A bare name is looked for in the namespace argocd.',
  },
  example: {
    failing: secretFixture('avp-settings', [SETTINGS_SECRET, ...secretReader('avp-settings')]),
    passing: secretFixture('avp', [SETTINGS_SECRET, ...secretReader('avp')]),
  },
  *plugin(plugin, context) {
    for (const use of sidecarVaultUses(plugin)) {
      const { secretName } = use;
      if (!secretName || !secretQuestion(use) || use.secret.state === 'present') continue;
      const { name, namespace, bare, arg } = secretName;
      const own = plugin.container.pod.object.namespace;
      const written = context.targets.find((object) => object.kind === 'Secret' && object.name === name);
      // A Secret that names no namespace goes wherever it is applied.
      if (!bare && written?.derived?.guessedNamespace) continue;
      const seen = written?.namespace;
      const meant = seen ?? (bare && own !== namespace ? own : undefined);
      if (!meant && use.secret.state !== 'absent') continue;
      const other = context.targets
        .filter((object) => object.kind === 'Secret' && entryOf(object, 'AVP_TYPE'))
        .map((object) => `${object.namespace}:${object.name}`)
        .sort()[0];
      yield {
        at: arg.ref,
        subject: name,
        cause: `${namespace}/${name}`,
        // It is normal to keep a Secret out of Git.
        evidence: context.input === 'files' && !meant && !other ? 'advice' : 'risk',
        message: meant
          ? `-s looks for Secret ${name} in namespace ${namespace}${bare ? ', as it does for any bare name' : ''}, but it is probably in ${meant}.`
          : `-s names Secret ${namespace}/${name}, which was not found, so every render fails until it exists.`,
        fix: meant
          ? `Write -s ${meant}:${name}.`
          : `Create it, or correct the name.${other ? ` Secret ${other} holds such settings.` : ''}`,
      };
    }
  },
};
