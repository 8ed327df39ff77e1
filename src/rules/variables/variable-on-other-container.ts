import { BUILD_VARIABLES } from '../../model/plugin/plugin.ts';
import { containerSetting } from '../../model/pod/container.ts';
import { quote } from '../../text/quote.ts';
import type { Rule } from '../rule.ts';
import { variables } from '../setup.ts';
import { named } from '../wording.ts';
import { isUnset, neededVariables, readsOf } from './reads.ts';

const SCRIPT = { generate: 'helm template . --set domain="$DOMAIN"' };
const DOMAIN = { DOMAIN: 'example.com' };

// Programs read these by themselves.
const IMPLICIT = new Map([['sops', ['SOPS_AGE_KEY_FILE', 'SOPS_AGE_KEY']]]);

export const variableOnOtherContainer: Rule = {
  id: 'variable-on-other-container',
  severity: 'warning',
  summary:
    'A plugin reads a variable that is set only on another container. A sidecar inherits nothing from the repo-server.',
  symptom: 'unbound variable; 401 Unauthorized from a chart repository; an empty value in the manifests',
  example: { failing: { ...SCRIPT, main: { env: variables(DOMAIN) } }, passing: { ...SCRIPT, env: DOMAIN } },
  *plugin(plugin) {
    const { container, sidecar } = plugin;
    const implicit = plugin.renderCalls.flatMap(({ name, command }) =>
      (IMPLICIT.get(name) ?? []).map((each) => ({ name: each, place: command.place })),
    );
    if (!sidecar) return;
    const needed = [...neededVariables(plugin), ...implicit];
    // Sidecars may share a script and differ in its switches, so a read with a default counts only against the repo-server.
    const optional = readsOf(plugin).filter(
      ({ name }) => !/^(?:ARGOCD|HELM|XDG)_|^(?:HOME|PATH|USER|TMPDIR)$/.test(name),
    );
    for (const read of [...needed, ...optional]) {
      const { name, place } = read;
      if (BUILD_VARIABLES.has(name) || !isUnset(plugin, name)) continue;
      const owner = containerSetting(container, name);
      if (!owner || (owner !== sidecar.workload.repoServer?.container && !needed.includes(read))) continue;
      yield {
        at: place,
        subject: name,
        message: `Plugin ${quote(plugin.spec.name)} reads ${name}, which is set on ${named(owner)} but not on ${named(container)}, where it runs.`,
        fix: `Set ${name} on the sidecar, with env or envFrom.`,
      };
    }
  },
};
