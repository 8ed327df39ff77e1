import { LimitError, LIMITS } from '../text/limits.ts';
import { isKnown } from '../text/unknown.ts';
import { matchesWildcard } from '../text/wildcard.ts';
import { type Source, sourcesOf } from './argocd/application.ts';
import { Installation } from './argocd/installation.ts';
import { tenantListOf } from './argocd/started-pod.ts';
import { Workload } from './argocd/workload.ts';
import { Budget } from './budget.ts';
import { entryOf } from './data.ts';
import type { Facts } from './facts.ts';
import { dig, listOf, textsOf } from './fields.ts';
import type { Knowledge } from './knowledge.ts';
import { type Lookup, present, UNKNOWN_LOOKUP, valueOf } from './lookup.ts';
import { containersOf, isApplication, type Kind, type KubeObject, objectOf, WORKLOAD_KINDS } from './object.ts';
import { type Definition, definitionsIn } from './plugin/definition.ts';
import { type Plugin, tracePlugin } from './plugin/plugin.ts';
import { PodFilesystem } from './pod/filesystem.ts';
import { Pod } from './pod/pod.ts';
import { type ObjectReader, type Search, unknownReader } from './source.ts';

const APPLICATION_KINDS: readonly Kind[] = ['Application', 'ApplicationSet'];

/** A cheap first test, so that workloads unrelated to Argo CD cause no analysis and no lookup. */
export function mayRunArgocd(object: KubeObject): boolean {
  return containersOf(object).some(
    (container) =>
      ['command', 'args'].some((field) => textsOf(dig(container, field)).some((text) => text.includes('argocd'))) ||
      listOf(dig(container, 'volumeMounts')).some((mount) => textsOf([dig(mount, 'mountPath')])[0]?.includes('argocd')),
  );
}

function remember<K, V>(cache: Map<K, V>, key: K, compute: () => V): V {
  if (!cache.has(key)) cache.set(key, compute());
  return cache.get(key) as V;
}

/** Like `remember`, but a LimitError is cached too, and is thrown again on each later call. */
function rememberOrThrow<K, V>(cache: Map<K, V | LimitError>, key: K, compute: () => V): V {
  const result = remember(cache, key, () => {
    try {
      return compute();
    } catch (error) {
      if (error instanceof LimitError) return error;
      throw error;
    }
  });
  if (result instanceof LimitError) throw result;
  return result;
}

/** Treats a related object that is too large to analyse as unknown. It is reported when it is checked itself. */
export function withinLimits<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch (error) {
    if (error instanceof LimitError) return undefined;
    throw error;
  }
}

/** Where the objects come from. Beside files alone, a cluster may have more. */
export type Input = 'cluster' | 'files' | 'both';

/** Analyses a set of objects on demand, and caches the results for one evaluation. */
export class AnalysisContext {
  readonly facts: Facts = new Map();
  private readonly workloads = new Map<KubeObject, Workload | LimitError>();
  private readonly definitions = new Map<KubeObject, Definition[] | LimitError>();
  private readonly installations = new Map<string, Installation>();
  private readonly sources = new Map<KubeObject, Source[] | LimitError>();
  private readonly servedSources = new Map<string, Lookup<Source[]>>();
  private readonly searches = new Map<string, Lookup<boolean>>();
  private readonly tenants = new Map<string, string[]>();
  private sourcesOfTargets: Source[] | undefined;
  private everyInstallation: Installation[] | undefined;

  constructor(
    readonly reader: ObjectReader,
    readonly knowledge: Knowledge,
    /** The objects being checked. Unlike related objects, they need no lookup. */
    readonly targets: readonly KubeObject[],
    /** Limits the total work of one admission review. File checks and audits have no total limit. */
    readonly sharedBudget?: Budget,
    readonly input: Input = 'cluster',
  ) {}

  /** Other tools may still fill in the targets. */
  get readsFiles(): boolean {
    return this.input !== 'cluster';
  }

  /** Throws LimitError, as do `definitionsIn` and `sourcesOf`. */
  workload(object: KubeObject): Workload {
    return rememberOrThrow(this.workloads, object, () => new Workload(this.pod(object, this.reader), this.knowledge));
  }

  definitionsIn(configMap: KubeObject): readonly Definition[] {
    return rememberOrThrow(this.definitions, configMap, () => definitionsIn(configMap, new Budget(this.sharedBudget)));
  }

  sourcesOf(application: KubeObject): readonly Source[] {
    return rememberOrThrow(this.sources, application, () => sourcesOf(application));
  }

  targetSources(): readonly Source[] {
    this.sourcesOfTargets ??= this.targets
      .filter(isApplication)
      .flatMap((each) => withinLimits(() => this.sourcesOf(each)) ?? []);
    return this.sourcesOfTargets;
  }

  /** The workloads of a namespace that may belong to Argo CD. */
  workloadsIn(namespace: string): Lookup<Workload[]> {
    const objects = this.listAll(WORKLOAD_KINDS, [namespace])?.filter(mayRunArgocd);
    const workloads = objects?.flatMap((object) => withinLimits(() => this.workload(object)) ?? []);
    return workloads && workloads.length === objects?.length ? present(workloads) : UNKNOWN_LOOKUP;
  }

  installation(namespace: string): Installation {
    return remember(this.installations, namespace, () => {
      const workloads = valueOf(this.workloadsIn(namespace)) ?? [];
      return new Installation(namespace, workloads, this.reader, this.knowledge.argocdVersion);
    });
  }

  /**
   * Patterns for the other namespaces whose Applications the Argo CD in this namespace serves.
   * Argo CD v3.5.1, util/security/application_namespaces.go.
   */
  tenantsOf(namespace: string): readonly string[] {
    return remember(this.tenants, namespace, () => {
      const parameters = valueOf(this.reader.get('ConfigMap', namespace, 'argocd-cmd-params-cm'));
      const components = (valueOf(this.workloadsIn(namespace)) ?? []).flatMap((workload) => workload.components);
      const lists = [
        parameters && entryOf(parameters, 'application.namespaces')?.text,
        ...components.map(tenantListOf),
      ];
      return [...new Set(lists.join().split(',', LIMITS.listItems))].flatMap(
        (item) => (isKnown(item) && item.trim()) || [],
      );
    });
  }

  /** The Argo CD that serves an Application. Undefined unless exactly one is found. */
  installationServing({ namespace, derived }: KubeObject): Installation | undefined {
    // An Application that names no namespace may be meant for any Argo CD in the input.
    if (derived?.guessedNamespace && this.allInstallations().length > 1) return undefined;
    const own = this.installation(namespace);
    if (own.repoServers.length > 0) return own;
    const serving = this.allInstallations().filter((installation) => this.serves(installation.namespace, namespace));
    return serving.length === 1 ? serving[0] : undefined;
  }

  pluginFor(source: Source): Plugin | undefined {
    return this.installationServing(source.application)?.pluginFor(source);
  }

  private allInstallations(): readonly Installation[] {
    this.everyInstallation ??= [
      ...new Set(
        this.listAll(WORKLOAD_KINDS, [''])
          ?.filter(mayRunArgocd)
          .map((object) => object.namespace),
      ),
    ]
      .map((each) => this.installation(each))
      .filter((installation) => installation.repoServers.length > 0);
    return this.everyInstallation;
  }

  /** Every source that the Argo CD of a namespace renders. There may be thousands, so rules use `servesSource`. */
  sourcesServedFrom(namespace: string): Lookup<Source[]> {
    return remember(this.servedSources, namespace, () => this.sourcesIn(this.applicationsServedFrom(namespace)));
  }

  /** The sources of every namespace. */
  allSources(): Lookup<Source[]> {
    return remember(this.servedSources, '', () => this.sourcesIn(this.listAll(APPLICATION_KINDS, [''])));
  }

  private sourcesIn(applications: readonly KubeObject[] | undefined): Lookup<Source[]> {
    return applications
      ? present(applications.flatMap((each) => withinLimits(() => this.sourcesOf(each)) ?? []))
      : UNKNOWN_LOOKUP;
  }

  /** Whether the Argo CD of a namespace renders a source that passes a test. `key` is the cache key of that test. */
  servesSource(namespace: string, key: string, passes: (source: Source) => boolean): Lookup<boolean> {
    const search: Search = {
      key: JSON.stringify([namespace, this.tenantsOf(namespace), key]),
      // An Application that is too large to analyse may have such a source, so it counts as a match.
      matches: (each) =>
        this.serves(namespace, each.namespace) && withinLimits(() => sourcesOf(each).some(passes)) !== false,
      enough: 1,
    };
    return remember(this.searches, search.key, () => {
      const applications = this.applicationsServedFrom(namespace, search);
      return applications ? present(applications.some(search.matches)) : UNKNOWN_LOOKUP;
    });
  }

  /**
   * The Applications and ApplicationSets of the Argo CD of a namespace that pass a test. `key` names that test. The
   * search may stop at `LIMITS.countedApplications`.
   */
  applicationsWith(namespace: string, key: string, passes: (application: KubeObject) => boolean): Lookup<KubeObject[]> {
    const matches = (each: KubeObject): boolean => this.serves(namespace, each.namespace) && passes(each);
    const search = {
      key: JSON.stringify([namespace, this.tenantsOf(namespace), key]),
      matches,
      enough: LIMITS.countedApplications,
    };
    const applications = this.applicationsServedFrom(namespace, search);
    return applications ? present(applications.filter(matches)) : UNKNOWN_LOOKUP;
  }

  /** Traces definitions that no known sidecar serves, as if they ran in a container about which nothing is known. */
  unhostedPlugins(definitions: readonly Definition[]): Plugin[] {
    if (definitions.length === 0) return [];
    // An envFrom with no name makes every variable unknown, and a mount with no path makes every file unknown.
    const body = { spec: { containers: [{ envFrom: [{ configMapRef: {} }], volumeMounts: [{}] }] } };
    const [container] = this.pod(objectOf('Pod', body, ''), unknownReader()).containers;
    if (!container) return [];
    const { program: programs, argocdVersion: version } = this.knowledge;
    const host = { container, scope: container.scope(), filesystem: new PodFilesystem(), programs, version };
    return definitions.flatMap((definition) =>
      definition.spec ? [tracePlugin(definition, definition.spec, host)] : [],
    );
  }

  private pod(object: KubeObject, reader: ObjectReader): Pod {
    return new Pod(object, reader, this.knowledge.image, new Budget(this.sharedBudget));
  }

  private serves(argocdNamespace: string, namespace: string): boolean {
    return (
      argocdNamespace === namespace ||
      this.tenantsOf(argocdNamespace).some((pattern) => matchesWildcard(pattern, namespace))
    );
  }

  private applicationsServedFrom(argocdNamespace: string, search?: Search): KubeObject[] | undefined {
    const tenants = this.tenantsOf(argocdNamespace);
    const namespaces = tenants.some((pattern) => /[^\w-]/.test(pattern))
      ? ['']
      : [...new Set([argocdNamespace, ...tenants])];
    return this.listAll(APPLICATION_KINDS, namespaces, search)?.filter((each) =>
      this.serves(argocdNamespace, each.namespace),
    );
  }

  private listAll(kinds: readonly Kind[], namespaces: readonly string[], search?: Search): KubeObject[] | undefined {
    const lists = kinds.flatMap((kind) =>
      namespaces.map((namespace) => valueOf(this.reader.list(kind, namespace, search))),
    );
    return lists.includes(undefined) ? undefined : lists.flatMap((list) => list ?? []);
  }
}
