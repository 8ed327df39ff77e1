// Finds the files that their owner has put out of use. A likely fault in one is only advice.

import { posix } from 'node:path';
import { dig, listOf, textOf } from '../../model/fields.ts';
import { ancestorPaths } from './check-scope.ts';
import type { Contents, Entry } from './classify.ts';
import type { InputFile } from './input.ts';

const COMMENTED_ENTRY = /^[ \t]{0,80}#[ \t#]{0,80}-[ \t]{1,80}(?:path:[ \t]{1,80})?["']?([\w./-]{1,400})/gm;

function folderOf({ document }: Entry): string {
  return posix.dirname(document.file.path);
}

/** The paths that Applications and Flux Kustomizations deploy. */
function deployedPaths({ document }: Entry): string[] {
  const spec = dig(document.root.value, 'spec', 'template', 'spec') ?? dig(document.root.value, 'spec');
  const sources = [spec, dig(spec, 'source'), ...listOf(dig(spec, 'sources'))];
  return sources.map((source) => textOf(dig(source, 'path'))).filter(Boolean);
}

/** Entries with the same key define, or patch, the same object from the same folder. */
function keyOf(entry: Entry): string | undefined {
  const { root } = entry.document;
  const name = textOf(dig(root.value, 'metadata', 'name'));
  return name ? JSON.stringify([folderOf(entry), entry.role, dig(root.value, 'kind'), name]) : undefined;
}

/** The version of an object that `kubectl get` saved. It is NaN for one that was written by hand. */
function savedVersion({ document }: Entry): number {
  return Number.parseInt(textOf(dig(document.root.value, 'metadata', 'resourceVersion')), 10);
}

/** The kustomizations' folders that something in another folder deploys. The root of the repository is not known. */
function deployedFolders(entries: readonly Entry[], built: ReadonlySet<string>): Set<string> {
  return new Set(
    entries.flatMap((entry) =>
      deployedPaths(entry).flatMap((path) => {
        const folders = ancestorPaths(folderOf(entry)).map((root) => posix.resolve('/', root, `./${path}`));
        const folder = folders.find((each) => built.has(each));
        return folder === undefined || ancestorPaths(folderOf(entry)).includes(folder) ? [] : [folder];
      }),
    ),
  );
}

/** Each answer is the assumption under which a finding would matter after all, or undefined for what is in use. */
export class Retired {
  private readonly archives = new Set<string>();
  private readonly commentedOut = new Set<string>();
  private readonly newestSaved = new Map<string | undefined, number>();
  private readonly written: ReadonlySet<string | undefined>;
  private readonly deployed: ReadonlySet<string>;
  private readonly listed: ReadonlySet<string | undefined>;

  constructor(all: readonly Contents[], consumed: ReadonlySet<InputFile>) {
    const live = all.filter(({ file }) => !file.archive).flatMap(({ entries }) => entries);
    const deployedNames = new Set(live.flatMap(deployedPaths).flatMap((path) => path.split('/')));
    const built = new Set(live.filter(({ role }) => role === 'kustomization').map(folderOf));
    for (const { file, entries } of all) {
      if (file.archive && !deployedNames.has(posix.basename(file.archive))) this.archives.add(file.archive);
      if (!entries.some(({ role }) => role === 'kustomization')) continue;
      const folder = posix.dirname(file.path);
      for (const [, written = ''] of file.text.matchAll(COMMENTED_ENTRY)) {
        const path = posix.resolve(folder, written);
        this.commentedOut.add(path);
        const isSubfolder = built.has(path) && path.startsWith(`${folder}/`);
        if (isSubfolder && !deployedNames.has(posix.basename(path))) this.archives.add(path);
      }
    }
    for (const entry of live.filter((each) => savedVersion(each) > 0))
      this.newestSaved.set(keyOf(entry), Math.max(savedVersion(entry), this.newestSaved.get(keyOf(entry)) ?? 0));
    this.written = new Set(live.filter((each) => !(savedVersion(each) > 0)).map(keyOf));
    this.deployed = deployedFolders(live, built);
    this.listed = new Set(all.flatMap(({ file, entries }) => (consumed.has(file) ? entries.map(keyOf) : [])));
  }

  /** For whatever is written or built at a path. */
  inArchive(sourcePath: string): string | undefined {
    const folder = ancestorPaths(sourcePath).find((path) => this.archives.has(path));
    return folder && `the folder ${posix.basename(folder)} is still applied`;
  }

  /** For a document that no kustomization lists. */
  unlisted(entry: Entry): string | undefined {
    const { file } = entry.document;
    if (file.explicit) return undefined;
    if (this.commentedOut.has(file.path))
      return `${file.name} is applied, although a kustomization has it commented out`;
    if (this.deployed.has(folderOf(entry)))
      return `${file.name} is applied, although its folder is deployed by a kustomization that does not list it`;
    const key = keyOf(entry);
    if (savedVersion(entry) < (this.newestSaved.get(key) ?? 0))
      return `${file.name} is applied, although its folder holds a later copy from the cluster`;
    if (savedVersion(entry) > 0 && this.written.has(key))
      return `${file.name} is applied, although it is a copy from the cluster of an object that its folder defines`;
    return key !== undefined && this.listed.has(key)
      ? `${file.name} is applied, although a kustomization lists another file for the same object`
      : undefined;
  }
}
