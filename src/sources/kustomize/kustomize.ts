import { posix } from 'node:path';
import { dig, isMap, mapOf, textOf } from '../../model/fields.ts';
import { memoized } from '../../model/lookup.ts';
import { Evidence } from '../../text/evidence.ts';
import { LimitError } from '../../text/limits.ts';
import { quote } from '../../text/quote.ts';
import { UNKNOWN } from '../../text/unknown.ts';
import type { Path, YamlNode } from '../../yaml/node.ts';
import { ancestorPaths } from '../files/check-scope.ts';
import { type Document, embeddedDocuments } from '../files/document.ts';
import type { FileLoader } from '../files/file-loader.ts';
import { isRepoServer, REPO_SERVER_NAME } from '../files/fragment.ts';
import { InputError, type InputFile } from '../files/input.ts';
import { assuming, type Change, type Resource, writtenResource } from '../files/resource.ts';
import type { SourceMap } from '../files/source-map.ts';
import { type Accumulator, Build, emptyAccumulator, REMOTE } from './build.ts';
import type { Deployer } from './deployers.ts';
import { addGenerated } from './generators.ts';
import { inflate } from './helm-charts.ts';
import { isInline, Kustomization, settingNode } from './kustomization.ts';
import { neededFlags } from './needed-flags.ts';
import { concernsRepoServer, Patcher } from './patches.ts';
import { stockOf } from './stock-base.ts';
import { Transformer } from './transformer.ts';

const MAX_KUSTOMIZATIONS = 10_000;

/** Makes each `$(NAME)` of `vars` unknown, in every string of a value. */
function variableChanges(value: unknown, names: ReadonlySet<string>, path: Path = []): Change[] {
  if (typeof value !== 'string') {
    const children = Array.isArray(value) ? [...value.entries()] : Object.entries(mapOf(value));
    return children.flatMap(([key, child]) => variableChanges(child, names, [...path, key]));
  }
  const filled = value.replace(/\$\(([\w.-]{1,256})\)/g, (text, name: string) => (names.has(name) ? UNKNOWN : text));
  return filled === value ? [] : [[path, filled]];
}

/** kustomize leaves such an object out of its output (v5.8.1, DropLocalNodes in api/resource/factory.go). */
function isLocalConfig({ body }: Resource): boolean {
  return (dig(body, 'metadata', 'annotations', 'config.kubernetes.io/local-config') ?? 'false') !== 'false';
}

export function isArgocd(resource: Resource): boolean {
  return isRepoServer(resource) || resource.kind === 'ArgoCD' || resource.values.length > 0;
}

/** Models `kustomize build` on local files, for the parts that matter to plugins. It fetches and runs nothing. */
export class Kustomize {
  /** The files that a build has used. They are not checked again on their own. */
  readonly consumed = new Set<InputFile>();
  /** Gives the same object for a document each time, so that kustomizations can be compared. */
  readonly kustomizationOf = memoized((document: Document) => new Kustomization(document));

  constructor(
    private readonly fileLoader: FileLoader,
    private readonly sourceMap: SourceMap,
    private readonly defaultNamespace: string | undefined,
  ) {}

  /** The kustomizations that are not a base or component of another one, or of a deployer. */
  roots(all: readonly Kustomization[], deployers: readonly Deployer[]): Kustomization[] {
    const overlays = deployers.map((deployer) => this.overlayOf(deployer));
    const visited = new Set([...all, ...overlays]);
    const bases = new Set(overlays.map(({ folder }) => this.kustomizationIn(folder)));
    for (const each of visited) {
      for (const reference of [...each.resources, ...each.components]) {
        const base = this.kustomizationIn(each.resolve(reference));
        if (base) for (const set of [visited, bases]) set.add(base);
      }
    }
    return all.filter((each) => !bases.has(each));
  }

  build(root: Kustomization): Resource[] {
    const build = new Build(this.fileLoader, this.sourceMap, this.consumed);
    return this.finish(root, this.accumulate(root, emptyAccumulator(), build, '', []), build);
  }

  flagsNeededBy(kustomizations: readonly Kustomization[]): Set<string> {
    const isBase = (path: string): boolean => this.kustomizationIn(path) !== undefined;
    return new Set(kustomizations.flatMap((each) => neededFlags(each, isBase)));
  }

  /** A deployer acts as an overlay on its folder. That the folder is the one in the input is a guess. */
  buildDeployed(deployer: Deployer): Resource[] {
    const overlay = this.overlayOf(deployer);
    const build = new Build(this.fileLoader, this.sourceMap, this.consumed);
    const gathered = emptyAccumulator();
    const isLocal = this.fileLoader.pathsUnder(overlay.folder).length > 0;
    const references = this.kustomizationIn(overlay.folder) ? ['.'] : this.fileLoader.pathsUnder(overlay.folder);
    for (const reference of references) this.addResource(overlay, reference, gathered, build, '', []);
    if (!isLocal) this.addRemote(`${deployer.repository}/${deployer.path}`, gathered);
    const basis = Evidence.assumed(`${quote(deployer.path)} is the folder of that name in the input`, {
      allowsRepair: true,
    });
    const resources = this.finish(overlay, this.accumulate(overlay, gathered, build, '', []), build);
    return isLocal ? resources.map((resource) => assuming(resource, basis)) : resources;
  }

  /** The root of the repository is not known, so the folder is the nearest one that has the deployer's path. */
  private overlayOf({ document, settings, path }: Deployer): Kustomization {
    const folders = ancestorPaths(posix.dirname(document.file.path)).map((root) =>
      posix.resolve('/', root, `./${path}`),
    );
    const isSpecific = posix.normalize(`./${path}/`) !== './';
    const folder = folders.find((each) => isSpecific && this.fileLoader.pathsUnder(each).length > 0);
    return new Kustomization(document, settings, folder ?? `${document.file.path}/<remote>`);
  }

  private finish(root: Kustomization, gathered: Accumulator, build: Build): Resource[] {
    const transformer = new Transformer(root, gathered, build);
    transformer.followRenames();
    if (build.variables.size > 0) transformer.change(({ body }) => variableChanges(body, build.variables));
    for (const { kustomization, node } of build.usesFieldSpecs ? build.fieldSpecs : [])
      new Transformer(kustomization, gathered, build).skip(node, `the configuration ${quote(textOf(node.value))}`);
    const resources = gathered.resources.filter((each) => !each.isUnpatchedStock && !isLocalConfig(each));
    // Report what was left out only if this build is about Argo CD.
    if (resources.some(isArgocd) || REPO_SERVER_NAME.test(root.document.text.slice(root.root.start, root.root.end)))
      for (const omission of build.omissions) this.sourceMap.addOmission(omission);
    const patcher = new Patcher(this.sourceMap);
    const besideRemoteBase = gathered.remotes.some((url) => REMOTE.test(url) && stockOf(url).length === 0);
    return resources
      .map((resource) => patcher.finished(resource, gathered.incomplete))
      .map((each) => (besideRemoteBase ? { ...each, derived: { ...each.derived, besideRemoteBase } } : each));
  }

  /** Resources, generators, components, then transformers (kustomize v5.8.1, api/internal/target/kusttarget.go). */
  private accumulate(
    kustomization: Kustomization,
    gathered: Accumulator,
    build: Build,
    outerNamespace: string,
    parents: readonly Kustomization[],
  ): Accumulator {
    if (parents.includes(kustomization)) return gathered;
    if (++build.kustomizations > MAX_KUSTOMIZATIONS) {
      const { message } = new LimitError('the number of bases and components', MAX_KUSTOMIZATIONS);
      throw new InputError(`${parents[0]?.document.file.name}: ${message}`);
    }
    const namespace = outerNamespace || textOf(kustomization.get('namespace'));
    const chain = [...parents, kustomization];
    const transformer = new Transformer(kustomization, gathered, build);
    this.sourceMap.register(kustomization.document);
    for (const reference of kustomization.resources)
      this.addResource(kustomization, reference, gathered, build, namespace, chain);
    this.generate(kustomization, gathered, build, namespace);
    for (const reference of kustomization.components) {
      const component = this.kustomizationIn(kustomization.resolve(reference));
      if (component) this.accumulate(component, gathered, build, namespace, chain);
      else build.noteUnreadable(kustomization, reference);
      gathered.incomplete ||= !component;
    }
    transformer.runBuiltIn();
    for (const node of kustomization.nodes('transformers')) {
      const documents = this.pluginConfigs(kustomization, node, build);
      if (!documents) transformer.skip(node, `the transformer ${quote(textOf(node.value))}`);
      for (const document of documents ?? []) transformer.runConfigured(document, node);
    }
    const schema = settingNode(kustomization.root, 'openapi');
    if (isMap(schema?.value) && schema.value.path) transformer.skip(schema, 'the schema under "openapi"');
    for (const { name } of kustomization.entries('vars')) build.variables.add(textOf(name));
    for (const node of [...kustomization.nodes('configurations'), ...kustomization.nodes('crds')])
      build.fieldSpecs.push({ kustomization, node });
    return gathered;
  }

  private generate(kustomization: Kustomization, gathered: Accumulator, build: Build, namespace: string): void {
    const addChart = (node: YamlNode): void => {
      const rendered = inflate(node, kustomization, build, { stated: namespace, fallback: this.defaultNamespace });
      if (rendered) gathered.resources.push(...rendered);
      else gathered.remotes.push(textOf(dig(node.value, 'name')));
    };
    for (const entry of kustomization.entries('configMapGenerator'))
      addGenerated('ConfigMap', entry, kustomization, gathered, build);
    for (const entry of kustomization.entries('secretGenerator'))
      addGenerated('Secret', entry, kustomization, gathered, build);
    for (const node of [...kustomization.nodes('helmCharts'), ...kustomization.nodes('helmChartInflationGenerator')])
      addChart(node);
    for (const node of kustomization.nodes('generators')) {
      for (const document of this.pluginConfigs(kustomization, node, build) ?? [undefined]) {
        const config = mapOf(document?.root.value);
        const kind = textOf(config.kind ?? node.value);
        const [, generated] = /^(ConfigMap|Secret)Generator$/.exec(config.apiVersion === 'builtin' ? kind : '') ?? [];
        if (generated) addGenerated(generated, config, kustomization, gathered, build);
        else if (document && kind === 'HelmChartInflationGenerator') addChart(document.root);
        else {
          // A generator may replace an object. Those that decrypt files are used for Secrets.
          const basis = build.skipStep(kustomization, node, `the generator ${quote(kind)}`);
          const mayReplace = (each: Resource): boolean => each.kind === 'Secret' || !/sops/i.test(kind);
          gathered.resources = gathered.resources.map((each) => (mayReplace(each) ? assuming(each, basis) : each));
        }
      }
    }
  }

  /** The documents of an entry of `generators` or `transformers`. Undefined for a folder, which is a build itself. */
  private pluginConfigs(kustomization: Kustomization, node: YamlNode, build: Build): Document[] | undefined {
    const text = textOf(node.value);
    const contents = isInline(text) ? undefined : this.fileLoader.manifests(kustomization.resolve(text));
    if (contents) build.consumed.add(contents.file);
    const documents = isInline(text)
      ? embeddedDocuments(kustomization.document, node)
      : contents?.entries.map(({ document }) => document);
    for (const document of documents ?? []) this.sourceMap.register(document);
    return documents;
  }

  private addResource(
    kustomization: Kustomization,
    reference: string,
    gathered: Accumulator,
    build: Build,
    namespace: string,
    chain: Kustomization[],
  ): void {
    const base = this.kustomizationIn(kustomization.resolve(reference));
    if (base) {
      const { resources, remotes, incomplete } = this.accumulate(base, emptyAccumulator(), build, namespace, chain);
      gathered.resources = gathered.resources.concat(resources);
      gathered.remotes = gathered.remotes.concat(remotes);
      gathered.incomplete ||= incomplete;
    } else if (REMOTE.test(reference) && !this.fileLoader.manifests(kustomization.resolve(reference))) {
      this.addRemote(reference, gathered);
    } else {
      const entries = build.load(kustomization, reference);
      gathered.incomplete ||= !entries;
      for (const entry of (entries ?? []).filter(({ document }) => dig(document.root.value, 'kind'))) {
        // A stub of the repo-server is listed so that `kubectl apply -k` merges it into the one that is installed.
        const { document, role } = entry;
        const isStub =
          role === 'fragment' && concernsRepoServer({ document }) && !isRepoServer({ body: document.root.value });
        gathered.resources.push(isStub ? new Patcher(this.sourceMap).overStock(document) : writtenResource(entry));
      }
    }
  }

  private addRemote(url: string, gathered: Accumulator): void {
    gathered.remotes.push(url);
    gathered.resources.push(...stockOf(url));
  }

  private kustomizationIn(folder: string): Kustomization | undefined {
    const document = this.fileLoader.kustomizationIn(folder);
    return document && this.kustomizationOf(document);
  }
}
