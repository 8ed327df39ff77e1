import { posix } from 'node:path';
import { dig, textOf } from '../model/fields.ts';
import type { Contents } from './classify.ts';
import type { Document } from './document.ts';
import type { InputFile } from './input.ts';
import type { Kustomization } from './kustomization.ts';
import { isFragment, type Patch } from './patches.ts';

/** Patches that are applied together. */
export interface Overlay {
  folder: string;
  patches: Patch[];
}

function patchOf(document: Document, target: string): Patch {
  return { document, target: target || textOf(dig(document.root.value, 'metadata', 'name')) };
}

/** Kustomizations and the patch files around them. */
export class Overlays {
  private readonly byFolder: Map<string, Kustomization>;
  /** For each file or folder that a kustomization builds on, that kustomization. */
  private readonly parents = new Map<string, Kustomization>();
  private readonly patchPaths: Set<string>;

  constructor(
    readonly kustomizations: readonly Kustomization[],
    private readonly defaultNamespace: string,
  ) {
    this.byFolder = new Map(kustomizations.map((each) => [each.folder, each]));
    for (const each of kustomizations) for (const base of each.bases) this.parents.set(base, each);
    this.patchPaths = new Set(kustomizations.flatMap(({ patches }) => patches.flatMap(({ path }) => path ?? [])));
  }

  isPatch(file: InputFile): boolean {
    return this.patchPaths.has(file.path);
  }

  /** The namespace that kustomize would give what is in a file or folder. */
  namespaceAt(path: string): string {
    let namespace = '';
    let owner = this.byFolder.get(path) ?? this.parents.get(path) ?? this.byFolder.get(posix.dirname(path));
    for (let depth = 0; owner && depth < 10; depth++, owner = this.parents.get(owner.folder))
      namespace = owner.namespace || namespace;
    return namespace || this.defaultNamespace;
  }

  /** One for each kustomization that no other builds on, and one for each folder of patches that none lists. */
  group(files: readonly Contents[]): Overlay[] {
    const byPath = new Map(files.map((contents) => [contents.file.path, contents]));
    const collect = (kustomization: Kustomization, visited: Set<Kustomization>): Patch[] => {
      if (visited.has(kustomization)) return [];
      visited.add(kustomization);
      const inherited = kustomization.bases
        .flatMap((base) => [this.byFolder.get(base) ?? []].flat())
        .flatMap((base) => collect(base, visited));
      const own = kustomization.patches.flatMap(({ path, inline, target }) => {
        const contents = byPath.get(path ?? '');
        const wholeLooking = contents?.objects.filter(({ root }) => dig(root.value, 'spec', 'template')) ?? [];
        const documents = [
          ...(contents?.fragments ?? []),
          ...wholeLooking,
          ...inline.filter(({ root }) => isFragment(root.value)),
        ];
        return documents.map((document) => patchOf(document, target));
      });
      return [...inherited, ...own];
    };
    const overlays = this.kustomizations
      .filter(({ folder }) => !this.parents.has(folder))
      .map((each) => ({ folder: each.folder, patches: collect(each, new Set()) }));
    const loose = new Map<string, Patch[]>();
    for (const { file, fragments } of files) {
      if (fragments.length === 0 || this.isPatch(file)) continue;
      const patches = loose.get(posix.dirname(file.path)) ?? [];
      loose.set(posix.dirname(file.path), patches);
      for (const document of fragments) patches.push(patchOf(document, ''));
    }
    // With nothing to give the order, operations come after the fragments whose items they may count on.
    const operationsLast = (a: Patch, b: Patch): number =>
      Number(a.document.root.kind === 'list') - Number(b.document.root.kind === 'list');
    return [...overlays, ...[...loose].map(([folder, patches]) => ({ folder, patches: patches.sort(operationsLast) }))];
  }
}
