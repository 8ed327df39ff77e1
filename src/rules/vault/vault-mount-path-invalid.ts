import { vaultFixture } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';
import { settingHooks, settingRef } from './settings.ts';

// argocd-vault-plugin v1.18.1, pkg/auth/vault/approle.go and kubernetes.go.
export const vaultMountPathInvalid: Rule = {
  id: 'vault-mount-path-invalid',
  severity: 'warning',
  summary: "The mount path of Vault's login is used as written, with /login after it, so it must start with auth/.",
  symptom: 'URL: PUT https://vault/v1/approle/login Code: 403. permission denied; Code: 400. missing client token',
  errors: {
    usual: [/\/v1\/(?:[^a\s]|a[^u\s])(\S*)\/login Code: 40[03]/],
    possible: [/missing client token/],
    fix: 'Write the mount path with auth/ before it, as in auth/kubernetes.',
  },
  example: {
    failing: vaultFixture({ AVP_MOUNT_PATH: 'approle' }),
    passing: vaultFixture({ AVP_MOUNT_PATH: 'auth/approle' }),
  },
  ...settingHooks(function* (use) {
    const name =
      use.login === 'k8s' && use.setting('AVP_K8S_MOUNT_PATH').state !== 'absent'
        ? 'AVP_K8S_MOUNT_PATH'
        : 'AVP_MOUNT_PATH';
    const path = use.login && use.login !== 'token' ? use.value(name) : undefined;
    // A Vault namespace may come before auth/.
    if (!path || (/(?:^|\/)auth\//.test(path) && !/\/login\/?$|^\/?v1\//.test(path))) return;
    const message = `${name} is used as written, with /login after it, and is not of the form auth/MOUNT, so Vault refuses the login.`;
    yield {
      at: settingRef(use, name),
      subject: name,
      evidence: 'risk',
      message,
      fix: 'Write it as auth/MOUNT, with nothing before or after.',
    };
  }),
};
