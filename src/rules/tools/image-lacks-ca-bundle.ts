import { childRef } from '../../model/object.ts';
import type { Plugin } from '../../model/plugin/plugin.ts';
import type { Call } from '../../model/run/call.ts';
import { homesWrittenBy } from '../../programs/helm-repositories.ts';
import { buildLineOf } from '../../programs/kustomize.ts';
import { BACKENDS } from '../../programs/vault-backends.ts';
import { vaultUses } from '../../programs/vault-settings.ts';
import { shorten } from '../../text/quote.ts';
import { UNKNOWN_AUTHORITY } from '../error-patterns.ts';
import { vaultFixture } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';

/** The first call that verifies a certificate against the system's CA bundle. */
function callNeedingCaBundle(plugin: Plugin): Call | undefined {
  const vault = vaultUses(plugin).find((use) => {
    if (['VAULT_CACERT', 'VAULT_CAPATH', 'VAULT_SKIP_VERIFY'].some((name) => use.setting(name).state === 'present'))
      return false;
    return use.backend === 'vault'
      ? use.value('VAULT_ADDR')?.startsWith('https://')
      : BACKENDS.get(use.backend ?? '')?.cloud;
  });
  return (
    vault?.call ??
    plugin.renderCalls.find((call) => homesWrittenBy(call).length > 0 || buildLineOf(call)?.has('--enable-helm'))
  );
}

export const imageLacksCaBundle: Rule = {
  id: 'image-lacks-ca-bundle',
  severity: 'warning',
  summary: 'A plugin makes HTTPS calls from an image that has no root certificates.',
  symptom: 'x509: certificate signed by unknown authority',
  errors: {
    usual: [UNKNOWN_AUTHORITY],
    fix: 'Use an image with CA certificates. For a private authority, mount its certificate in the sidecar and name it in SSL_CERT_FILE or VAULT_CACERT.',
  },
  example: { failing: vaultFixture({}, { image: 'busybox:1.37' }), passing: vaultFixture({}) },
  *plugin(plugin) {
    const { container } = plugin;
    if (container.image.hasCaBundle !== false || container.mounts.some(({ path }) => /^\/etc\/(?:ssl|pki)/.test(path)))
      return;
    const call = callNeedingCaBundle(plugin);
    if (!call || ['SSL_CERT_FILE', 'SSL_CERT_DIR'].some((name) => container.env.get(name).state === 'present')) return;
    yield {
      at: childRef(container.ref, 'image'),
      evidence: 'risk',
      message: `Image ${shorten(container.imageName, 80)} has no CA certificates, so HTTPS calls of ${call.name} fail with "certificate signed by unknown authority".`,
      fix: 'Use an image that has them, such as the Argo CD image or alpine, or mount a bundle under /etc/ssl/certs.',
    };
  },
};
