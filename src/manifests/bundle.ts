import { posix } from 'node:path';
import { expandOperatorResource, withOperatorWording } from '../model/argocd/operator.ts';
import { mapOf } from '../model/fields.ts';
import { isSettings, isWorkload, type KubeObject, toObject } from '../model/object.ts';
import { loadDefinition, PLUGIN_KIND } from '../model/plugin/load.ts';
import { Catalogue, type Sited } from './catalogue.ts';
import { renderChart } from './chart.ts';
import { classify, type Contents } from './classify.ts';
import type { Document } from './document.ts';
import type { InputFile, Inputs } from './input.ts';
import { generatedConfigMaps, readKustomization } from './kustomization.ts';
import { Merger } from './merge.ts';
import { Overlays } from './overlays.ts';
import { isRepoServer, patchRepoServer } from './patches.ts';
import { lineage, type Scene, scenesOf } from './scenes.ts';

/** Everything that was read, as objects that the engine can judge. */
export interface Bundle {
  scenes: Scene[];
  catalogue: Catalogue;
  /** The files that gave an object. */
  used: Set<InputFile>;
  skipped: { unrelated: number; templates: number };
}

class Assembly {
  readonly catalogue = new Catalogue();
  readonly used = new Set<InputFile>();
  sited: Sited[] = [];
  private readonly overlays: Overlays;

  constructor(
    private readonly files: readonly Contents[],
    namespace: string,
  ) {
    this.overlays = new Overlays(
      files.flatMap(({ kustomizations }) => kustomizations.map(readKustomization)),
      namespace,
    );
    const generated = this.addGeneratedConfigMaps();
    for (const contents of files) {
      if (contents.bareDefinition && generated.has(contents.file.path)) this.used.add(contents.file);
      else if (contents.bareDefinition) this.addBareDefinition(contents.file);
      for (const document of contents.objects) this.addObject(document);
    }
    this.addCharts();
    this.applyPatches();
  }

  private add(objects: readonly KubeObject[], file: InputFile, site: string = file.path): void {
    for (const object of objects) this.sited.push({ object, site });
    this.used.add(file);
  }

  private addGeneratedConfigMaps(): Set<string> {
    const paths = new Set<string>();
    for (const kustomization of this.overlays.kustomizations) {
      for (const generated of generatedConfigMaps(
        kustomization,
        this.overlays.namespaceAt(kustomization.folder),
        this.catalogue,
      )) {
        this.add([generated.object], kustomization.document.file);
        for (const path of generated.paths) paths.add(path);
      }
    }
    return paths;
  }

  private addBareDefinition(file: InputFile): void {
    const shownAs = { kind: PLUGIN_KIND, name: loadDefinition(file.text).spec?.name ?? posix.basename(file.path) };
    // The path makes a name that no real ConfigMap can have.
    const files = new Map([['plugin.yaml', file]]);
    this.add(
      [
        this.catalogue.configMapOfFiles(file.path, this.overlays.namespaceAt(file.path), files, {
          bareDefinition: true,
          shownAs,
        }),
      ],
      file,
    );
  }

  private addObject(document: Document): void {
    const { file } = document;
    const object = toObject(document.root.value, this.overlays.namespaceAt(file.path));
    const partial = this.overlays.isPatch(file);
    // A patch of any other ConfigMap or account shows only some of its keys, which would prove nothing.
    if (!object || (partial && !isSettings(object) && object.name !== 'argocd-cmd-params-cm')) return;
    if (object.kind !== 'ArgoCD')
      return this.add(
        [this.catalogue.written(object, document, { ...withOperatorWording(object).derived, assumed: partial })],
        file,
      );
    this.catalogue.register(document);
    this.add(expandOperatorResource(object, this.catalogue.provenance), file);
  }

  private addCharts(): void {
    const defaults = new Map(
      this.files.flatMap(({ file, values }) =>
        /\/values\.ya?ml$/.test(file.path) ? [[posix.dirname(file.path), values] as const] : [],
      ),
    );
    for (const { file, values } of this.files) {
      for (const found of values) {
        // values-prod.yaml is laid over the values.yaml beside it.
        const siblings = /\/(?:values[-_.][^/]+|[^/]+[-_.]values)\.ya?ml$/.test(file.path)
          ? defaults.get(posix.dirname(file.path))
          : undefined;
        const base = siblings?.find(({ prefix }) => prefix.join() === found.prefix.join());
        for (const each of base ? [base, found] : [found]) this.catalogue.register(each.document);
        const merged = base
          ? { ...found, values: mapOf(new Merger(this.catalogue.provenance).values(base.values, found.values)) }
          : found;
        this.add(renderChart(merged, this.overlays.namespaceAt(file.path), this.catalogue), file);
      }
    }
  }

  private applyPatches(): void {
    const groups = this.overlays.group(this.files).filter(({ patches }) => patches.length > 0);
    const beneath = new Map<string, KubeObject[]>();
    for (const { object, site } of groups.length > 0 ? this.sited : []) {
      if (!isWorkload(object) || object.derived?.reword || !isRepoServer(object)) continue;
      // A few are enough to tell that the choice is not clear.
      for (const path of lineage(site)) beneath.set(path, [...(beneath.get(path) ?? []).slice(0, 8), object]);
    }
    const replaced = new Set<KubeObject | undefined>();
    for (const { folder, patches } of groups) {
      const candidates =
        lineage(folder)
          .map((path) => beneath.get(path))
          .find(Boolean) ?? [];
      const patched = patchRepoServer(patches, candidates, this.overlays.namespaceAt(folder), this.catalogue);
      if (!patched) continue;
      replaced.add(patched.base);
      this.sited.push({ object: patched.object, site: `${folder}/<patches>` });
      for (const { document } of patched.used) this.used.add(document.file);
    }
    this.sited = this.sited.filter(({ object }) => !replaced.has(object));
  }
}

/** Throws InputError. `namespace` is for objects that name none. */
export function assemble({ files, passedOver }: Inputs, namespace: string): Bundle {
  const classified = files.map(classify);
  const { sited, catalogue, used } = new Assembly(classified, namespace);
  const templates = classified.filter(({ skipped }) => skipped === 'template').length;
  return {
    scenes: scenesOf(sited),
    catalogue,
    used,
    skipped: { templates, unrelated: passedOver + files.length - used.size - templates },
  };
}
