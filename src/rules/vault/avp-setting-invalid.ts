import { keysOf } from '../../model/data.ts';
import { valueOf } from '../../model/lookup.ts';
import { isApplication } from '../../model/object.ts';
import { before } from '../../model/version.ts';
import { AVP } from '../../programs/argocd-vault-plugin.ts';
import { downloadedVersion } from '../../programs/build.ts';
import { regexpFault } from '../../programs/go-regexp.ts';
import { BACKENDS, VAULT_LOGINS } from '../../programs/vault-backends.ts';
import type { VaultUse } from '../../programs/vault-settings.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { listed, quote } from '../../text/quote.ts';
import { vaultFixture } from '../examples/vault.ts';
import { UNSUPPORTED_SETTING } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';
import { notOverridden, settingHooks, settingRef, shownValue, vaultUseEvidence } from './settings.ts';

interface Invalid {
  name: string;
  cause: string;
  fix: string;
  /** The settings that an Application could override to avoid the fault. */
  avoidedBy: string[];
  /** The release is unknown, and may be too old to read the setting. */
  unsure?: boolean;
}

function invalidChoice(use: VaultUse, name: string, choices: typeof BACKENDS, error: string): Invalid | undefined {
  const value = use.value(name);
  if (value === undefined) return undefined;
  const version = downloadedVersion(use.call);
  const chosen = choices.get(value.trim());
  const invalid = { name, avoidedBy: [name, 'AVP_TYPE'] };
  if (!chosen)
    return {
      ...invalid,
      cause: `is not a supported value ("${error}")`,
      fix: `Use ${listed([...choices.keys()], 'or')}, in lower case.`,
    };
  if (before(version, chosen.since))
    return {
      ...invalid,
      cause: `needs a later release than the one downloaded ("${error}")`,
      fix: 'Download a later release.',
    };
  if (value === value.trim() || !before(version, '1.17')) return undefined;
  return {
    ...invalid,
    cause: `has white space around it, which releases before 1.17 keep ("${error}")`,
    fix: 'Remove the line break; with base64, use echo -n.',
  };
}

function pathValidation(use: VaultUse): Invalid | undefined {
  const name = 'AVP_PATH_VALIDATION';
  const fault = regexpFault(use.value(name) ?? '');
  const version = fault ? downloadedVersion(use.call) : undefined;
  if (!fault || before(version, '1.14')) return undefined;
  return {
    name,
    avoidedBy: [name],
    unsure: version === undefined,
    cause: `"is not a valid regular expression": ${fault}`,
    fix: 'Write an RE2 pattern that the allowed paths match, such as ^kv/data/shop/.*',
  };
}

function invalidSetting(use: VaultUse): Invalid | undefined {
  const backend = invalidChoice(use, 'AVP_TYPE', BACKENDS, 'Must provide a supported Vault Type');
  if (backend || use.backend !== 'vault') return backend;
  return invalidChoice(use, 'AVP_AUTH_TYPE', VAULT_LOGINS, 'Must provide a supported Authentication Type');
}

// argocd-vault-plugin v1.18.1, pkg/config/config.go, cmd/generate.go and pkg/backends/vault.go.
export const avpSettingInvalid: Rule = {
  id: 'avp-setting-invalid',
  severity: 'error',
  summary: 'A setting of argocd-vault-plugin has a value that it refuses, and no Application overrides it.',
  symptom:
    'Must provide a supported Vault Type; Must provide a supported Authentication Type; Unsupported kvVersion specified; is not a valid regular expression',
  errors: {
    usual: [
      { pattern: /supported Vault Type, received [\w-]+(?: |"|$)/, name: 'AVP_TYPE' },
      { pattern: /supported Authentication Type, received [\w-]+(?: |"|$)/, name: 'AVP_AUTH_TYPE' },
    ],
    possible: UNSUPPORTED_SETTING,
    fix: 'Set AVP_TYPE and AVP_AUTH_TYPE to supported values. They are case-sensitive.',
  },
  example: { failing: vaultFixture({ AVP_AUTH_TYPE: 'kubernetes' }), passing: vaultFixture({}) },
  ...settingHooks(function* (use, plugin, context) {
    const invalid = invalidSetting(use) ?? pathValidation(use);
    const entry = invalid && valueOf(use.setting(invalid.name));
    const secret = use.configFile || use.line.uncertain ? undefined : valueOf(use.secret);
    const dotted =
      secret &&
      keysOf(secret).find((key) => /^(?:vault|aws|azure|google|sops|op_connect|k8s_secret)[\w-]*\./i.test(key));
    if (invalid && entry) {
      const evidence = vaultUseEvidence(use).and(
        assumedUnless(!invalid.unsure, `this release of ${AVP} reads ${invalid.name}`),
      );
      yield {
        at: entry.ref,
        subject: invalid.name,
        evidence:
          !evidence.proved || isApplication(entry.ref.object)
            ? evidence
            : notOverridden(invalid.avoidedBy, plugin, context),
        message: `${AVP} in ${containerLabel(plugin.container)} stops at ${invalid.name}: ${shownValue(entry)} ${invalid.cause}.`,
        fix: invalid.fix,
      };
    } else if (dotted) {
      const message = `Key ${quote(dotted)} of the Secret named by -s is read as a nested setting, and makes ${AVP} panic: "interface conversion".`;
      yield {
        at: use.call.command.ref,
        subject: dotted,
        evidence: 'risk',
        message,
        fix: 'Give the Secret one key for each setting, or mount it and name the file with -c.',
      };
    } else if (use.backend === 'vault' && !/^[12]$/.test(use.value('AVP_KV_VERSION') ?? '2')) {
      // Only a risk, because an annotation on a manifest can override the version.
      const message =
        'AVP_KV_VERSION is neither 1 nor 2, so reading a secret fails with "Unsupported kvVersion specified".';
      yield {
        at: settingRef(use, 'AVP_KV_VERSION'),
        subject: 'AVP_KV_VERSION',
        evidence: 'risk',
        message,
        fix: 'Set it to "1" or "2".',
      };
    }
  }),
};
