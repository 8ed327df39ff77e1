import { isWithin, SERVER_HOME } from '../../model/paths.ts';
import type { Container } from '../../model/pod/container.ts';
import type { VaultUse } from '../../programs/vault-settings.ts';
import { vaultFixture } from '../examples/vault.ts';
import { LOCAL_VAULT_REFUSES } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';
import { settingHooks, settingRef } from './settings.ts';

/** Whether Vault may be reachable on localhost: through an agent, a proxy or the host network. */
export function hasLocalVault({ call }: VaultUse): boolean {
  const { pod, podContainers } = call.run.container;
  const others = podContainers.filter((container) => !container.isInit && container !== call.run.container);
  const isArgocd = (container: Container): boolean => container.mounts.some(({ path }) => isWithin(path, SERVER_HOME));
  return pod.isInjected || pod.spec.hostNetwork === true || !others.every(isArgocd);
}

function fault(address: string, use: VaultUse): string | undefined {
  if (/^unix:/.test(address)) return undefined;
  if (!/^https?:\/\/\S+$/i.test(address)) return 'is not a URL: it needs http:// or https://, and no white space';
  if (/\/(?:ui|v1)(?:\/|$)/.test(address)) return 'has /ui or /v1 in its path, but the client adds the API path itself';
  const loopback = /^\w+:\/\/(?:localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])(?:[:/]|$)/i.test(address);
  return loopback && !hasLocalVault(use)
    ? 'is a loopback address, and nothing in the pod serves Vault ("connection refused")'
    : undefined;
}

// The Vault client reads VAULT_ADDR itself. argocd-vault-plugin v1.18.1, pkg/config/config.go does not validate it.
export const vaultAddressUnusable: Rule = {
  id: 'vault-address-unusable',
  severity: 'warning',
  summary: 'Vault cannot be reached at VAULT_ADDR from inside the pod.',
  symptom: 'dial tcp 127.0.0.1:8200: connect: connection refused; unsupported protocol scheme',
  errors: { usual: [LOCAL_VAULT_REFUSES], fix: 'Set VAULT_ADDR on the sidecar to the URL of Vault, with its scheme.' },
  example: { failing: vaultFixture({ VAULT_ADDR: 'http://127.0.0.1:8200' }), passing: vaultFixture({}) },
  ...settingHooks(function* (use, plugin) {
    const address = (use.backend ?? 'vault') === 'vault' ? use.value('VAULT_ADDR') : undefined;
    const cause = address && fault(address, use);
    if (!cause) return;
    const fix = "Set VAULT_ADDR to Vault's Service or ingress, such as https://vault.vault.svc:8200.";
    yield {
      at: settingRef(use, 'VAULT_ADDR'),
      evidence: 'risk',
      message: `VAULT_ADDR for ${containerLabel(plugin.container)} ${cause}.`,
      fix,
    };
  }),
};
