import { fact } from '../../model/facts.ts';
import { BUILD_VARIABLES, type Plugin } from '../../model/plugin/plugin.ts';
import { type Container, otherContainerWithVariable } from '../../model/pod/container.ts';
import { before } from '../../model/version.ts';
import { homesWrittenBy } from '../../programs/helm-repositories.ts';
import { SDK_SETTINGS } from '../../programs/vault-backends.ts';
import { vaultUses } from '../../programs/vault-settings.ts';
import { quote } from '../../text/quote.ts';
import { EMPTY_VALUE } from '../error-patterns.ts';
import { variables } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';
import { isUnset, neededVariables, type Read, readsOf } from './reads.ts';

const SCRIPT = { generate: 'helm template . --set domain="$DOMAIN"' };
const DOMAIN = { DOMAIN: 'example.com' };

const SOPS_KEYS = ['SOPS_AGE_KEY_FILE', 'SOPS_AGE_KEY'];
const HELM_LOGINS = ['HELM_REPOSITORY_CONFIG', 'HELM_REGISTRY_CONFIG'];

const sdkSettingsOf = fact(({ env }: Container) => env.names().filter((name) => SDK_SETTINGS.has(name)));

/** The variables that the plugin's programs read by themselves. */
function implicitReads(plugin: Plugin): Pick<Read, 'name' | 'ref'>[] {
  const reads: Pick<Read, 'name' | 'ref'>[] = [];
  // Without a variable, sops looks in sops/age of the user's configuration folder.
  // sops at commit 0211dc622574, age/keysource.go.
  const sopsKeys = plugin.container.mounts.some(({ path }) => /\/\.config\/sops(?:\/|$)/.test(path)) ? [] : SOPS_KEYS;
  for (const call of plugin.renderCalls) {
    const names = call.name === 'sops' ? sopsKeys : homesWrittenBy(call).length > 0 ? HELM_LOGINS : [];
    for (const name of names) reads.push({ name, ref: call.command.ref });
  }
  const main = plugin.sidecar?.workload.repoServer?.container;
  for (const name of main ? sdkSettingsOf(main) : []) {
    for (const use of vaultUses(plugin)) {
      if (use.backend === SDK_SETTINGS.get(name) && use.setting(name).state === 'absent')
        reads.push({ name, ref: use.call.command.ref });
    }
  }
  return reads;
}

// Commands get the sidecar's environment and the variables of the request. Argo CD v3.5.1, cmpserver/plugin/plugin.go.
export const variableOnOtherContainer: Rule = {
  id: 'variable-on-other-container',
  severity: 'warning',
  summary:
    'A plugin reads a variable that is set only on another container. A sidecar inherits nothing from the repo-server.',
  symptom: 'unbound variable; 401 Unauthorized from a chart repository; an empty value in the manifests',
  errors: {
    possible: [...EMPTY_VALUE, /401 Unauthorized/],
    fix: 'Set the variable on the sidecar, which inherits nothing from the repo-server.',
  },
  example: { failing: { ...SCRIPT, main: { env: variables(DOMAIN) } }, passing: { ...SCRIPT, env: DOMAIN } },
  *plugin(plugin) {
    const { container, sidecar } = plugin;
    // Before 2.4 commands got the repo-server's variables too (docs/operator-manual/upgrading/2.3-2.4.md).
    if (!sidecar || before(plugin.version, '2.4')) return;
    const needed = [...neededVariables(plugin), ...implicitReads(plugin)];
    // Sidecars may share a script and set different options on purpose. So a variable with a default is reported only
    // if it is set on the repo-server.
    const optional = readsOf(plugin).filter(
      ({ name }) => !/^(?:ARGOCD|XDG)_|^(?:HELM_\w+_HOME|HOME|PATH|USER|TMPDIR)$/.test(name),
    );
    for (const read of [...needed, ...optional]) {
      const { name, ref } = read;
      if (BUILD_VARIABLES.has(name) || !isUnset(plugin, name)) continue;
      const owner = otherContainerWithVariable(container, name);
      if (!owner || (owner !== sidecar.workload.repoServer?.container && !needed.includes(read))) continue;
      yield {
        at: ref,
        subject: name,
        evidence: 'risk',
        message: `Plugin ${quote(plugin.spec.name)} reads ${name}, which is set on ${containerLabel(owner)} but not on ${containerLabel(container)}, where it runs.`,
        fix: `Set ${name} on the sidecar, with env or envFrom.`,
      };
    }
  },
};
