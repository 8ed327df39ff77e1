// Finds the files that their owner has put out of use. A fault in one breaks nothing, so it is only advice.

import { posix } from 'node:path';
import { dig, listOf, textOf } from '../../model/fields.ts';
import { ancestorPaths } from './check-scope.ts';
import type { Contents, Entry } from './classify.ts';
import type { InputFile } from './input.ts';

const COMMENTED_ENTRY = /^[ \t]{0,80}#[ \t#]{0,80}-[ \t]{1,80}(?:path:[ \t]{1,80})?["']?([\w./-]{1,400})/gm;

/** The paths that Applications and Flux Kustomizations deploy. */
function deployedPaths({ document }: Entry): string[] {
  const spec = dig(document.root.value, 'spec', 'template', 'spec') ?? dig(document.root.value, 'spec');
  const sources = [spec, dig(spec, 'source'), ...listOf(dig(spec, 'sources'))];
  return sources.map((source) => textOf(dig(source, 'path'))).filter(Boolean);
}

/** Entries with the same key define, or patch, the same object from the same folder. */
function keyOf({ role, document: { file, root } }: Entry): string | undefined {
  const name = textOf(dig(root.value, 'metadata', 'name'));
  return name ? JSON.stringify([posix.dirname(file.path), role, dig(root.value, 'kind'), name]) : undefined;
}

/** Each answer is the assumption under which a finding would matter after all, or undefined for what is in use. */
export class Retired {
  private readonly archives = new Set<string>();
  private readonly commentedOut = new Set<string>();
  private readonly listed: ReadonlySet<string | undefined>;

  constructor(all: readonly Contents[], consumed: ReadonlySet<InputFile>) {
    const live = all.filter(({ file }) => !file.archive).flatMap(({ entries }) => entries);
    const deployedNames = new Set(live.flatMap(deployedPaths).flatMap((path) => path.split('/')));
    for (const { file, entries } of all) {
      if (file.archive && !deployedNames.has(posix.basename(file.archive))) this.archives.add(file.archive);
      if (entries.some(({ role }) => role === 'kustomization'))
        for (const [, path = ''] of file.text.matchAll(COMMENTED_ENTRY))
          this.commentedOut.add(posix.resolve(posix.dirname(file.path), path));
    }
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
    const key = keyOf(entry);
    return key !== undefined && this.listed.has(key)
      ? `${file.name} is applied, although a kustomization lists another file for the same object`
      : undefined;
  }
}
