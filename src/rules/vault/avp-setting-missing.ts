import type { Source } from '../../model/argocd/application.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { childRef } from '../../model/object.ts';
import { CONFIG_DIRECTORY, isWithin } from '../../model/paths.ts';
import { ENV_PREFIX, type Plugin } from '../../model/plugin/plugin.ts';
import { otherContainerWithVariable } from '../../model/pod/container.ts';
import { AVP } from '../../programs/argocd-vault-plugin.ts';
import { BACKENDS, VAULT_LOGINS } from '../../programs/vault-backends.ts';
import { type VaultUse, vaultUses } from '../../programs/vault-settings.ts';
import { listed } from '../../text/quote.ts';
import { closest } from '../../text/suggest.ts';
import { isUnnamed, isUnreached } from '../applications/usage.ts';
import { vaultFixture } from '../examples/vault.ts';
import { LOCAL_VAULT_REFUSES, UNSUPPORTED_SETTING } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';
import { settingHooks } from './settings.ts';
import { hasLocalVault } from './vault-address-unusable.ts';

function required(use: VaultUse): readonly string[] {
  const { backend, login } = use;
  // The SDK defaults to localhost, which works only if the pod runs a Vault agent.
  const address = backend === 'vault' && !hasLocalVault(use) ? ['VAULT_ADDR|VAULT_AGENT_ADDR'] : [];
  // The Vault client wants both halves of a client certificate (hashicorp/vault api v1.12, configureTLS in client.go).
  const pair = ['VAULT_CLIENT_CERT', 'VAULT_CLIENT_KEY'];
  const certificate = backend === 'vault' && pair.some((name) => use.setting(name).state === 'present') ? pair : [];
  return [
    'AVP_TYPE',
    ...(BACKENDS.get(backend ?? '')?.requires ?? []),
    ...(VAULT_LOGINS.get(login ?? '')?.requires ?? []),
    ...address,
    ...certificate,
  ];
}

function hint(use: VaultUse, name: string): string {
  const { container } = use.call.run;
  const owner = otherContainerWithVariable(container, name);
  if (owner && !owner.mounts.some(({ path }) => isWithin(path, CONFIG_DIRECTORY)))
    return ` It is set on ${containerLabel(owner)}, and a sidecar inherits nothing from that.`;
  const names = use.names();
  const similar =
    names.find(
      (other) =>
        other !== name && [`AVP_${name}`, ENV_PREFIX + name, name.replace('AVP_', '')].includes(other.toUpperCase()),
    ) ??
    names.find((other) => other !== name && other.startsWith(name)) ??
    closest(
      name,
      names.filter((other) => !KNOWN_SETTINGS.has(other)),
    );
  return similar ? ` It does not read ${similar}.` : '';
}

const KNOWN_SETTINGS = new Set([...BACKENDS.values(), ...VAULT_LOGINS.values()].flatMap(({ requires }) => requires));

function usersOf(plugin: Plugin, context: AnalysisContext): Source[] {
  return context.targetSources().filter((source) => context.pluginFor(source) === plugin);
}

/** Whether every checked Application that uses the plugin supplies the setting itself. */
function suppliedByApplications(name: string, plugin: Plugin, context: AnalysisContext): boolean {
  const users = usersOf(plugin, context);
  return (
    users.length > 0 &&
    users.every((source) => source.plugin?.inputs.some(({ variable }) => variable === ENV_PREFIX + name))
  );
}

/** Whether no checked Application uses this plugin, while those of other plugins supply the setting themselves. */
function isLeftToApplications(name: string, plugin: Plugin, context: AnalysisContext): boolean {
  const supplies = ({ plugin: use }: Source): boolean =>
    use?.inputs.some(({ variable }) => variable === ENV_PREFIX + name) === true;
  return usersOf(plugin, context).length === 0 && context.targetSources().some(supplies);
}

/**
 * Whether it looks like a leftover of the vault plugin's sample, which has three sidecars and no settings: no Application
 * in the files names it, and either discovery cannot choose it, or the team has set up another sidecar instead.
 */
function isLeftOver(name: string, plugin: Plugin, context: AnalysisContext): boolean {
  if (isUnreached(plugin, context)) return true;
  // A sidecar that has a backend was set up, and lacks a setting by mistake.
  if (name !== 'AVP_TYPE' || !isUnnamed(plugin, context)) return false;
  return context
    .workload(plugin.container.pod.object)
    .sidecars.flatMap((sidecar) => (sidecar.plugin && sidecar.plugin !== plugin ? vaultUses(sidecar.plugin) : []))
    .some((use) => use.setting(name).state !== 'absent');
}

// argocd-vault-plugin v1.18.1, pkg/config/config.go.
export const avpSettingMissing: Rule = {
  id: 'avp-setting-missing',
  severity: 'warning',
  summary:
    'The sidecar lacks a setting that its argocd-vault-plugin backend needs. Only an Application could still supply it.',
  symptom:
    'Must provide a supported Vault Type; AVP_ROLE_ID and AVP_SECRET_ID for approle authentication cannot be empty; dial tcp 127.0.0.1:8200: connection refused',
  errors: {
    usual: [
      { pattern: /supported Vault Type(?:, received)? ?(?:Usage:|"|$)/, name: 'AVP_TYPE' },
      { pattern: /supported Authentication Type(?:, received)? ?(?:Usage:|"|$)/, name: 'AVP_AUTH_TYPE' },
      /(?<name>\w+) (?:for \w+ authentication cannot be empty|cannot be empty when using)/,
      /(?<name>\w+) and \w+ for \w+ authentication cannot be empty/,
    ],
    possible: [...UNSUPPORTED_SETTING, { pattern: LOCAL_VAULT_REFUSES, name: 'VAULT_ADDR' }],
    fix: 'Set it on the sidecar, or in the Secret that -s names. The variables of the repo-server do not reach a sidecar.',
  },
  example: { failing: vaultFixture({ AVP_SECRET_ID: undefined }), passing: vaultFixture({}) },
  ...settingHooks(function* (use, plugin, context) {
    const alternatives = required(use).map((setting) => setting.split('|'));
    const missing = alternatives
      .filter((names) => names.every((name) => use.setting(name).state === 'absent'))
      .map(([name = '']) => name)
      .filter((name) => !suppliedByApplications(name, plugin, context));
    const [first] = missing;
    if (!first) return;
    yield {
      at: childRef(plugin.container.ref, 'env'),
      subject: first,
      cause: use.inputs.length === 0 ? `${plugin.container.pod.object.name} ${missing.join()}` : undefined,
      // An injector may add it to the Pod, and a team that sets it in Applications does so for each plugin that it uses.
      evidence:
        plugin.container.pod.isInjected ||
        isLeftOver(first, plugin, context) ||
        (use.inputs.length === 0 && isLeftToApplications(first, plugin, context))
          ? 'advice'
          : 'risk',
      message: `${AVP} in ${containerLabel(plugin.container)} has no ${listed(missing)}, so it fails unless each Application sets that.${hint(use, first)}`,
      fix: `Set ${listed(missing)} on the sidecar with env or envFrom${use.secretName ? `, or in Secret ${use.secretName.name}` : ''}.`,
    };
  }),
};
