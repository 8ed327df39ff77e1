import { type Source, sourcesOf } from '../../model/argocd/application.ts';
import type { Sidecar } from '../../model/argocd/sidecar.ts';
import { sourceTypesOf, usesDiscovery } from '../../model/argocd/source-type.ts';
import type { Change } from '../../model/change.ts';
import { type AnalysisContext, withinLimits } from '../../model/context.ts';
import { keysOf } from '../../model/data.ts';
import { valueOf } from '../../model/lookup.ts';
import { childRef, type FieldRef, type KubeObject } from '../../model/object.ts';
import { type Plugin, refIn } from '../../model/plugin/plugin.ts';
import { AVP } from '../../programs/argocd-vault-plugin.ts';
import { LIMITS } from '../../text/limits.ts';
import { counted, listed, quote, shorten } from '../../text/quote.ts';
import type { Report, Rule } from '../rule.ts';

const NAMES_SHOWN = 3;
const FILLERS = new Set([AVP, 'argocd-vault-replacer', 'vals', 'envsubst']);
const NAMED = { source: { plugin: { name: 'render' } } };

/** How a plugin stops being served under its name. */
interface Loss {
  at: FieldRef;
  /** Completes a sentence that starts with the plugin. */
  what: string;
  successor?: Plugin;
  /** The name of the one definition that its ConfigMap has instead, which no sidecar serves yet. */
  likelyName?: string | undefined;
}

function isSameSidecar(a: Sidecar, b: Sidecar): boolean {
  return a.container.name === b.container.name && a.workload.object.name === b.workload.object.name;
}

function hasSameSource({ definition: a }: Plugin, { definition: b }: Plugin): boolean {
  return a.key === b.key && a.ref.object.name === b.ref.object.name;
}

/** Undefined unless the definition is gone. One that has moved to another key gets its new subPath with the next write. */
function lossOfDefinition({ definition, spec }: Plugin, sidecar: Sidecar, context: AnalysisContext): Loss | undefined {
  const { kind, namespace, name } = definition.ref.object;
  const lookup = kind === 'ConfigMap' ? context.reader.get(kind, namespace, name) : undefined;
  if (lookup?.state === 'absent') return { at: sidecar.container.ref, what: `loses its ConfigMap ${name}` };
  const holder = lookup && valueOf(lookup);
  if (!holder || keysOf(holder).includes(definition.key)) return undefined;
  const names = context.definitionsIn(holder).flatMap((each) => each.spec?.fullName ?? []);
  if (names.includes(spec.fullName)) return undefined;
  const [fresh, another] = names.filter(
    (each) => !sidecar.podSidecars.some(({ plugin }) => plugin?.spec.fullName === each),
  );
  return {
    at: { object: holder, path: ['data'] },
    what: `is removed from ConfigMap ${name}`,
    likelyName: another ? undefined : fresh,
  };
}

/** Undefined where a definition that cannot be read may still serve it. */
function lossOf(
  earlier: Sidecar,
  plugin: Plugin,
  { before, after }: Change,
  context: AnalysisContext,
): Loss | undefined {
  const [sidecarsBefore, sidecars] = [before, after].map((list) => list.flatMap((each) => each.sidecars)) as [
    Sidecar[],
    Sidecar[],
  ];
  const same = sidecars.find((each) => isSameSidecar(each, earlier));
  const isNew = ({ spec }: Plugin): boolean =>
    !sidecarsBefore.some((each) => each.plugin?.spec.fullName === spec.fullName);
  const successor = sidecars
    .flatMap((each) => each.plugin ?? [])
    .find(
      (each) =>
        isNew(each) && (each === same?.plugin || hasSameSource(each, plugin) || each.spec.name === plugin.spec.name),
    );
  if (successor) {
    const at =
      successor.spec.name === plugin.spec.name
        ? refIn(successor, 'spec', 'version')
        : refIn(successor, 'metadata', 'name');
    return { at, what: `becomes ${quote(successor.spec.fullName)}`, successor };
  }
  if (same && !same.plugin) return lossOfDefinition(plugin, same, context);
  const wasUnknown = (sidecar: Sidecar): boolean =>
    sidecarsBefore.some((each) => !each.plugin && isSameSidecar(each, sidecar));
  const mayHide =
    after.some(({ mayHideSidecars }) => mayHideSidecars) && !before.some(({ mayHideSidecars }) => mayHideSidecars);
  if (mayHide || sidecars.some((each) => !each.plugin && !wasUnknown(each))) return undefined;
  const { pod } = after.find(({ object }) => object.name === earlier.workload.object.name) ?? earlier.workload;
  return { at: childRef(pod.ref, 'containers'), what: 'loses its sidecar' };
}

/** The Application's status says whether a plugin took the source. Without a status, a chart is taken to be Helm's. */
function reliesOnDiscovery(source: Source): boolean {
  if (!usesDiscovery(source)) return false;
  const types = sourceTypesOf(source.application);
  return source.plugin !== undefined || (types.length === 0 ? !source.fields.chart : types.includes('Plugin'));
}

function describeUsers(users: readonly KubeObject[], { namespace, mayListApplications }: Change): string {
  const sets = users.filter(({ kind }) => kind === 'ApplicationSet').length;
  const counts = [
    users.length > sets && counted(users.length - sets, 'Application'),
    sets > 0 && counted(sets, 'ApplicationSet'),
  ];
  const own = users.filter((each) => each.namespace === namespace).map(({ name }) => name);
  // Other namespaces are asked about only while there is room for their names.
  const others =
    own.length >= NAMES_SHOWN
      ? []
      : users.filter((each) => each.namespace !== namespace && mayListApplications(each.namespace));
  const names = [...own.sort(), ...others.map((each) => `${each.namespace}/${each.name}`).sort()].slice(0, NAMES_SHOWN);
  const rest = users.length > names.length ? [`${users.length - names.length} more`] : [];
  const shown = names.length > 0 ? listed([...names.map((name) => shorten(name, 40)), ...rest]) : 'in other namespaces';
  const bound = users.length >= LIMITS.countedApplications ? 'at least ' : '';
  return `${bound}${counts.filter(Boolean).join(' and ')} (${shown})`;
}

function usersOf(
  change: Change,
  context: AnalysisContext,
  key: string,
  uses: (source: Source) => boolean,
): string | undefined {
  const users = valueOf(
    context.applicationsWith(change.namespace, key, (each) => withinLimits(() => sourcesOf(each).some(uses)) === true),
  );
  if (!users) return 'Applications that could not be counted';
  return users.length > 0 ? describeUsers(users, change) : undefined;
}

function adviceFor(next: Plugin | undefined, loss: Loss | undefined): string {
  if (next) return `They must say plugin.name: ${next.spec.fullName} from now on.`;
  return loss?.likelyName
    ? `If it has only a new name, they must say plugin.name: ${loss.likelyName} from now on.`
    : 'Give them another plugin first.';
}

function* reportsFor(sidecar: Sidecar, plugin: Plugin, change: Change, context: AnalysisContext): Generator<Report> {
  const { fullName, discovery } = plugin.spec;
  const label = `Plugin ${quote(fullName)}`;
  const kept = change.after
    .flatMap((each) => each.sidecars)
    .find((each) => each.plugin?.spec.fullName === fullName)?.plugin;
  const loss = kept ? undefined : lossOf(sidecar, plugin, change, context);
  const next = kept ?? loss?.successor;
  const losesDiscovery = discovery.length > 0 && (next ? next.spec.discovery.length === 0 : loss !== undefined);
  if (!loss && !losesDiscovery) return;
  const elsewhere = context
    .installation(change.namespace)
    .repoServers.filter(
      ({ object }) => ![...change.before, ...change.after].some((each) => each.object.name === object.name),
    );
  if (elsewhere.some(({ sidecars }) => sidecars.some((each) => each.plugin?.spec.fullName === fullName))) return;

  const advice = adviceFor(next, loss);
  const fills = plugin.renderCalls.some(({ name }) => FILLERS.has(name));
  const naming = loss && usersOf(change, context, `name ${fullName}`, (source) => source.plugin?.name === fullName);
  if (loss && naming)
    yield {
      at: loss.at,
      subject: fullName,
      evidence: 'risk',
      message: `${label} ${loss.what}, but is named by ${naming}. Their next render fails.`,
      fix: `${advice}${fills ? ' With no plugin, their placeholders would be applied unfilled.' : ''}`,
    };
  const discovering = losesDiscovery && usersOf(change, context, 'discovery', reliesOnDiscovery);
  if (discovering)
    yield {
      at: next ? refIn(next, 'spec') : (loss?.at ?? sidecar.container.ref),
      subject: `${fullName} discovery`,
      evidence: 'risk',
      message: `${label} ${next ? 'loses its discovery rule' : loss?.what}, and ${discovering} may rely on its discovery. ${fills ? 'Their placeholders would be applied unfilled.' : 'They would fail, or be rendered without it.'}`,
      fix: advice,
    };
}

// Argo CD v3.5.1, util/app/discovery/discovery.go, and GetAppSourceType in reposerver/repository/repository.go.
export const pluginInUseRemoved: Rule = {
  id: 'plugin-in-use-removed',
  severity: 'warning',
  summary: 'A change renames or removes a plugin, or drops its discovery rule, while Applications use it.',
  symptom: "couldn't find cmp-server plugin with name; placeholders are applied as they stand",
  example: {
    failing: { ...NAMED, spec: { version: 'v2' }, earlier: NAMED },
    passing: { ...NAMED, generate: ['kustomize', 'build', '--enable-helm'], earlier: NAMED },
  },
  *change(change, context) {
    for (const sidecar of change.before.filter(({ wrongHost }) => !wrongHost).flatMap(({ sidecars }) => sidecars))
      if (sidecar.plugin) yield* reportsFor(sidecar, sidecar.plugin, change, context);
  },
};
