import { posix } from 'node:path';
import { expandOperatorResource, withOperatorWording } from '../model/argocd/operator.ts';
import { USUAL_NAMESPACE } from '../model/argocd/stock.ts';
import { dig, listOf, textOf } from '../model/fields.ts';
import { type Derivation, type KubeObject, toObject } from '../model/object.ts';
import { assumedUnless, Evidence } from '../text/evidence.ts';
import { ancestorPaths, type CheckScope, checkScopesOf } from './files/check-scope.ts';
import { type Contents, isSavedPod, KUSTOMIZATION_NAMES } from './files/classify.ts';
import type { Document } from './files/document.ts';
import { FileLoader } from './files/file-loader.ts';
import type { FoundValues } from './files/find-values.ts';
import { isRepoServer } from './files/fragment.ts';
import type { InputFile, Inputs } from './files/input.ts';
import { assuming, type Resource, writtenResource } from './files/resource.ts';
import { Retired } from './files/retired.ts';
import { type SourcedObject, SourceMap } from './files/source-map.ts';
import { adviceForUnread, besideUnread, pluginMarkIn } from './files/unread-forms.ts';
import { chartsAreSelfContained } from './helm/local-charts.ts';
import { type Fallbacks, renderChart } from './helm/render.ts';
import { mergeValuesFiles, withParentChart } from './helm/values-layers.ts';
import { deployersIn } from './kustomize/deployers.ts';
import { isArgocd, Kustomize } from './kustomize/kustomize.ts';
import { addsOnlyVolumes, patchCombinations } from './kustomize/loose-patches.ts';
import { concernsRepoServer, Patcher } from './kustomize/patches.ts';

/** The Kubernetes objects that the input files produce, ready for the engine to check. */
export interface Bundle {
  scopes: CheckScope[];
  /** The order stays the same when fields are edited, so `fix` can compare objects by index. */
  objects: KubeObject[];
  sourceMap: SourceMap;
  skipped: { unrelated: number; templates: number };
  /** For each file that is about Argo CD and cannot be read, its name and the cause. */
  unreadable: string[];
}

interface SourcedResource {
  resource: Resource;
  sourcePath: string;
}

function folderOf({ path }: InputFile): string {
  return posix.dirname(path);
}

function withDerived<T extends Resource | KubeObject>(subject: T, more: Derivation): T {
  return { ...subject, derived: { ...subject.derived, ...more } };
}

/** Turns files into objects: builds kustomizations, applies patches and renders Helm values. */
class BundleBuilder {
  readonly sourceMap = new SourceMap();
  readonly sourced: SourcedObject[] = [];

  constructor(
    all: readonly Contents[],
    fileLoader: FileLoader,
    private readonly namespace: string | undefined,
  ) {
    const kustomize = new Kustomize(fileLoader, this.sourceMap, namespace);
    const kustomizations = all.flatMap(({ entries }) =>
      entries.filter(({ role }) => role === 'kustomization').map(({ document }) => kustomize.kustomizationOf(document)),
    );
    const deployers = all.flatMap(({ entries }) => entries.flatMap(({ document }) => deployersIn(document)));
    const from = (sourcePath: string, resources: Resource[]): SourcedResource[] =>
      resources.map((resource) => ({ resource, sourcePath }));
    const builds = kustomize
      .roots(kustomizations, deployers)
      .map((root) => from(`${root.folder}/<build>`, kustomize.build(root)));
    const built = [
      ...builds.flat(),
      ...deployers.flatMap((each, index) =>
        from(`${each.document.file.path}/<build ${index}>`, kustomize.buildDeployed(each)),
      ),
    ];
    const retired = new Retired(all, kustomize.consumed);
    const buildsApplications = builds.some((build) => !build.some(({ resource }) => isArgocd(resource)));
    const neededBuildFlags = buildsApplications ? kustomize.flagsNeededBy(kustomizations) : undefined;
    const needs = { neededBuildFlags, chartsAreSelfContained: chartsAreSelfContained(all) };
    const loose = all.filter(({ file }) => !kustomize.consumed.has(file));
    for (const { file, bareDefinition } of loose)
      if (bareDefinition)
        this.sourced.push({
          object: this.sourceMap.bareDefinition(file, namespace ?? USUAL_NAMESPACE),
          sourcePath: file.path,
        });
    for (const { document, folder } of kustomizations.filter((each) => each.nodes('helmCharts').length > 0))
      this.sourced.push({
        object: this.sourceMap.kustomization(document, namespace ?? USUAL_NAMESPACE),
        sourcePath: folder,
      });
    const entries = loose.flatMap((contents) => (contents.bareDefinition ? [] : contents.entries));
    for (const { entries: own, bareDefinition } of all)
      for (const omission of bareDefinition ? [] : own.flatMap(({ omissions }) => omissions))
        this.sourceMap.addOmission(omission);
    const builtFolders = new Set(
      [...kustomize.consumed, ...kustomizations.map(({ document }) => document.file)].map(folderOf),
    );
    const written = entries
      .filter(({ role, document }) => role === 'object' && !isSavedPod(document))
      .map((entry) => {
        const { file } = entry.document;
        const isUnlisted = !file.explicit && builtFolders.has(folderOf(file));
        const basis = assumedUnless(!isUnlisted, `${file.name} is applied, although no kustomization lists it`);
        const resource = assuming(writtenResource(entry), basis);
        return { resource: withDerived(resource, { retired: retired.unlisted(entry) }), sourcePath: file.path };
      });
    const fragments = entries.filter(({ role }) => role === 'fragment');
    const inUse = fragments.filter((entry) => !retired.unlisted(entry)).map(({ document }) => document);
    // A retired patch is judged alone, so that it does not change what the others build.
    const leftOver = fragments.flatMap((entry) => {
      const reason = retired.unlisted(entry);
      return (reason ? this.patched([], [entry.document]) : []).map(({ resource }) => ({
        resource: withDerived(resource, { retired: reason }),
        sourcePath: entry.document.file.path,
      }));
    });
    const resources = [...built, ...this.patched(written, inUse), ...leftOver];
    for (const each of resources) this.add(each);

    const valuesFiles = mergeValuesFiles(
      entries
        .flatMap(({ role, values }) => (role === 'other' ? values : []))
        .map((found) => withParentChart(found, fileLoader)),
      this.sourceMap,
    );
    const release = this.releaseInBindings(resources);
    for (const found of valuesFiles) this.addChart(found, { namespace, release }, found.document.file.path);
    for (const each of this.sourced) {
      const reason = each.object.derived?.retired ?? retired.inArchive(each.sourcePath);
      each.object = withDerived(each.object, { ...needs, retired: reason });
    }
  }

  private add({ resource, sourcePath }: SourcedResource): void {
    if (resource.dropped) return;
    const { body, document, derived, values, namespace } = resource;
    const inherited = { retired: derived?.retired, besideRemoteBase: derived?.besideRemoteBase === true };
    for (const found of values) {
      const basis = Evidence.all(...[found.basis ?? [], derived?.basis ?? []].flat());
      this.addChart({ ...found, basis }, { namespace: namespace ?? this.namespace }, sourcePath, inherited);
    }
    const parsed = toObject(body, this.namespace ?? USUAL_NAMESPACE);
    if (!parsed) return;
    const object = {
      ...parsed,
      name: resource.name || parsed.name,
      namespace: parsed.namespace && (namespace ?? parsed.namespace),
    };
    const guessedNamespace = !(namespace || dig(body, 'metadata', 'namespace') || this.namespace);
    if (object.kind === 'ArgoCD') {
      if (document) this.sourceMap.register(document);
      for (const each of expandOperatorResource(
        { ...object, derived: { ...inherited, basis: derived?.basis, guessedNamespace } },
        this.sourceMap.provenance,
      ))
        this.sourced.push({ object: each, sourcePath });
      return;
    }
    const more = { ...withOperatorWording(object).derived, ...derived, guessedNamespace, file: sourcePath };
    const traced = document ? this.sourceMap.written(object, document, more) : this.sourceMap.assembled(object, more);
    this.sourced.push({ object: traced, sourcePath });
  }

  private addChart(found: FoundValues, fallbacks: Fallbacks, sourcePath: string, inherited: Derivation = {}): void {
    this.sourceMap.register(found.document);
    for (const resource of renderChart(found, fallbacks, this.sourceMap))
      this.add({ resource: withDerived(resource, inherited), sourcePath });
  }

  /** A values file has no release name. Guess it from an RBAC binding to the account `<release>-repo-server`. */
  private releaseInBindings(resources: readonly SourcedResource[]): string {
    const subjects = resources.flatMap(({ resource }) => listOf(resource.body.subjects));
    const releases = subjects.flatMap((each) => /^(.*)-repo-server$/.exec(textOf(dig(each, 'name')))?.[1] ?? []);
    return releases[0] ?? '';
  }

  /** Applies the patches that no kustomization lists to the nearest repo-server, or else to the stock one. */
  private patched(written: readonly SourcedResource[], fragments: readonly Document[]): SourcedResource[] {
    const byFolder = new Map<string, Document[]>();
    for (const document of fragments) {
      const folder = posix.dirname(document.file.path);
      byFolder
        .set(folder, byFolder.get(folder) ?? [])
        .get(folder)
        ?.push(document);
    }
    const repoServersUnder = new Map<string, SourcedResource[]>();
    for (const each of byFolder.size > 0 ? written.filter(({ resource }) => isRepoServer(resource)) : []) {
      // Keep only a few for each folder: that is enough to see that the choice is ambiguous.
      for (const path of ancestorPaths(each.sourcePath))
        repoServersUnder.set(path, [...(repoServersUnder.get(path) ?? []).slice(0, 8), each]);
    }
    const patcher = new Patcher(this.sourceMap);
    const replaced = new Set<SourcedResource | undefined>();
    const results = [...byFolder].flatMap(([folder, documents]) => {
      const nearest =
        ancestorPaths(folder)
          .map((path) => repoServersUnder.get(path))
          .find(Boolean) ?? [];
      const isTargetOf = ({ resource }: SourcedResource, { root }: Document): boolean =>
        resource.name === dig(root.value, 'metadata', 'name');
      const patches = documents.filter(
        (document) => concernsRepoServer({ document }) || nearest.some((each) => isTargetOf(each, document)),
      );
      if (patches.length === 0) return [];
      patches.push(...documents.filter((document) => addsOnlyVolumes(document) && !patches.includes(document)));
      const base =
        nearest.find((each) => patches.some((patch) => isTargetOf(each, patch))) ??
        (nearest.length === 1 ? nearest[0] : undefined);
      replaced.add(base);
      return patchCombinations(patches).map((combination, index) => ({
        resource: patcher.applyAll(combination, base?.resource),
        sourcePath: `${folder}/<patches ${index}>`,
      }));
    });
    return [...written.filter((each) => !replaced.has(each)), ...results];
  }
}

/** A file may be used for one thing, such as its Application, and hold a sidecar in the values of some other chart. */
function holdsOnlyReadPlugins({ entries }: Contents): boolean {
  return entries.every(({ document, role, values, omissions }) => {
    const { root, text } = document;
    const mayHoldValues = /^(?:Application|ApplicationSet|HelmRelease|HelmChart)$/.test(
      textOf(dig(root.value, 'kind')),
    );
    const isRead =
      values.length + omissions.length > 0 || role !== 'object' || !mayHoldValues || deployersIn(document).length > 0;
    return isRead || pluginMarkIn(text.slice(root.start, root.end)) === undefined;
  });
}

/** `namespace` is the default for objects that have none; if it is undefined, it is guessed. Throws InputError. */
export function assemble({ files, passedOver, otherForms, unreadable }: Inputs, namespace: string | undefined): Bundle {
  const fileLoader = new FileLoader(files);
  const contents = files.map(fileLoader.contentsOf);
  const { sourced, sourceMap } = new BundleBuilder(contents, fileLoader, namespace);
  const unused = contents.filter(({ file, error }) => !sourceMap.used.has(file) && !error);
  const failed = contents.flatMap(({ error }) => error ?? []);
  const isListed = ({ entries }: Contents): boolean => entries.some(({ omissions }) => omissions.length > 0);
  const isRead = (each: Contents): boolean =>
    sourceMap.used.has(each.file) ? holdsOnlyReadPlugins(each) : isListed(each);
  const unread = [...contents.filter((each) => !each.error && !isRead(each)).map(({ file }) => file), ...otherForms];
  for (const file of unread) {
    const mark = pluginMarkIn(file.text);
    if (mark !== undefined) sourceMap.addOmissionAt(file, mark, adviceForUnread(file));
  }
  const usedFolders = new Set([...sourceMap.used].map(folderOf));
  for (const { file, skipped } of unused)
    if (skipped && KUSTOMIZATION_NAMES.includes(posix.basename(file.path)) && usedFolders.has(folderOf(file)))
      sourceMap.addOmissionAt(
        file,
        0,
        'this kustomization is not valid YAML, so the files beside it were checked without it',
      );
  const unrendered = [...unused.filter(({ skipped }) => skipped === 'template').map(({ file }) => file), ...otherForms];
  const templates = unused.filter(({ skipped }) => skipped === 'template').length;
  const usedPaths = new Set([...sourceMap.used].map(({ path }) => path));
  return {
    scopes: checkScopesOf(sourced).map(({ targets, reader }) => ({
      targets,
      reader: besideUnread(reader, unrendered),
    })),
    objects: sourced.map(({ object }) => object),
    sourceMap,
    unreadable: [...unreadable, ...failed],
    skipped: {
      templates,
      unrelated: passedOver.filter((path) => !usedPaths.has(path)).length + unused.length - templates,
    },
  };
}
