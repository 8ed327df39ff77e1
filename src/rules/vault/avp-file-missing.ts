import { dig, textsOf } from '../../model/fields.ts';
import { valueOf } from '../../model/lookup.ts';
import type { FieldRef } from '../../model/object.ts';
import { isWithin, TOKEN_DIRECTORY } from '../../model/paths.ts';
import type { FileLookup } from '../../model/pod/file.ts';
import { AVP } from '../../programs/argocd-vault-plugin.ts';
import type { VaultUse } from '../../programs/vault-settings.ts';
import { assumedUnless, Evidence } from '../../text/evidence.ts';
import { listed, quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { vaultFixture } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';
import { notOverridden, sidecarVaultUses, vaultUseEvidence } from './settings.ts';

const CA_FILE = { VAULT_CACERT: '/vault/tls/ca.crt' };

/** The files that a call reads before it connects, by the setting or flag that names each. */
function* namedFiles(use: VaultUse): Generator<{ name: string; file: FileLookup; at: FieldRef; secret: boolean }> {
  const flag = use.line.get('--config-path');
  if (flag && use.configFile) yield { name: '-c', file: use.configFile, at: flag.ref, secret: false };
  const settings = {
    vault: [
      'VAULT_CACERT',
      'VAULT_CLIENT_CERT',
      'VAULT_CLIENT_KEY',
      ...(use.value('VAULT_CACERT') ? [] : ['VAULT_CAPATH']),
      ...(use.login === 'k8s' ? ['AVP_K8S_TOKEN_PATH'] : []),
    ],
    keepersecretsmanager: ['AVP_KEEPER_CONFIG_PATH'],
    sops: ['SOPS_AGE_KEY_FILE'],
    gcpsecretmanager: ['GOOGLE_APPLICATION_CREDENTIALS'],
  };
  for (const name of textsOf(dig(settings, use.backend ?? ''))) {
    const [entry, path] = [valueOf(use.setting(name)), use.value(name)];
    if (entry && path && !isWithin(path, `${TOKEN_DIRECTORY}/token`))
      yield { name, file: use.file(path), at: entry.ref, secret: entry.secret };
  }
}

// argocd-vault-plugin v1.18.1, pkg/config/config.go reads the -c file, and exports the other settings to the backend's
// SDK.
export const avpFileMissing: Rule = {
  id: 'avp-file-missing',
  severity: 'error',
  summary: 'A setting of argocd-vault-plugin names a file, such as a CA certificate, that is not in the sidecar.',
  symptom: 'Error loading CA File: open /vault/tls/ca.crt: no such file or directory',
  errors: {
    usual: [/Error loading CA (?:File|Path)/],
    fix: 'Mount the file in the sidecar, at the path that the setting names.',
  },
  example: {
    failing: vaultFixture(CA_FILE),
    passing: vaultFixture(CA_FILE, {
      mounts: [{ name: 'ca', mountPath: '/vault/tls' }],
      volumes: [{ name: 'ca', secret: { secretName: 'vault-ca' } }],
    }),
  },
  *plugin(plugin, context) {
    const { container } = plugin;
    for (const use of sidecarVaultUses(plugin)) {
      for (const { name, file, at, secret } of namedFiles(use)) {
        if (
          name === 'VAULT_CACERT' &&
          ((file.state === 'present' && file.file.directory) || use.value(name)?.includes('-----BEGIN'))
        ) {
          const message = `VAULT_CACERT must be the path of one file, so ${AVP} fails with "Error loading CA File".`;
          yield {
            at,
            subject: name,
            evidence: 'risk',
            message,
            fix: 'Mount the certificate, and give the path of its file.',
          };
          continue;
        }
        const elsewhere =
          file.mount || !isKnown(file.path)
            ? undefined
            : container.podContainers.map((other) => other.locate(file.path)?.mount).find(Boolean);
        // An unknown image may contain the file. Report it then only if another container mounts that path.
        if (file.state === 'present' || (file.state === 'unknown' && (!elsewhere || container.pod.isInjected)))
          continue;
        const evidence = vaultUseEvidence(use).and(
          file.state === 'absent' ? file.evidence : Evidence.assumed('the image does not have it'),
          assumedUnless(name !== 'SOPS_AGE_KEY_FILE', 'some file is encrypted for that key'),
        );
        const siblings = file.state === 'absent' ? (file.siblings ?? []) : [];
        yield {
          at,
          subject: name,
          // Listing Applications is expensive, so do it only when it can change the severity.
          evidence: name === '-c' || !evidence.proved ? evidence : notOverridden([name, 'AVP_TYPE'], plugin, context),
          message: `${name} names ${secret ? 'a file' : file.path}, which is not in ${containerLabel(container)}, so ${AVP} fails with "no such file or directory".${elsewhere ? ` Only another container mounts volume ${quote(elsewhere.name)}.` : ''}`,
          fix:
            siblings.length > 0
              ? `Name a file that the volume has: ${listed(siblings, 'or')}.`
              : 'Mount the file in the sidecar, at that path.',
        };
      }
    }
  },
};
