import { randomUUID } from 'node:crypto';
import { chmodSync, chownSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { Engine } from '../engine/engine.ts';
import { repairSnippet } from '../engine/finding.ts';
import { repaired } from '../engine/mend.ts';
import type { Bundle } from '../manifests/bundle.ts';
import { FileEditor, type ListAddition } from '../manifests/edit.ts';
import { encodeText } from '../manifests/encoding.ts';
import type { InputFile } from '../manifests/input.ts';
import { MaskedText } from '../manifests/masking.ts';
import { isWorkload, type KubeObject, podSpecPath } from '../model/object.ts';
import { mayRunArgocd } from '../model/world.ts';
import type { Addition } from '../repairs/addition.ts';
import { itemOf, slotOf } from '../repairs/editor.ts';
import { counted, messageOf, printable } from '../text/quote.ts';
import { buildEngine } from './configuration.ts';
import { loadBundle } from './files.ts';
import type { FileFlags } from './options.ts';
import { note } from './publish.ts';

export interface FixFlags extends FileFlags {
  diff?: boolean;
  write?: boolean;
}

export interface Fixed {
  /** The new text of each file that changes. */
  texts: ReadonlyMap<InputFile, string>;
  additions: number;
  /** What to add by hand, where a file cannot be edited safely. */
  snippets: string[];
}

function listAddition(object: KubeObject, addition: Addition): ListAddition {
  const list = slotOf(object, addition)?.list ?? [];
  return { owner: { object, path: list.slice(0, -1) }, field: String(list.at(-1)), item: itemOf(addition) };
}

export function fixBundle(engine: Engine, { scenes, catalogue }: Bundle): Fixed {
  const editor = new FileEditor(catalogue);
  const fixed: Fixed = { texts: editor.texts, additions: 0, snippets: [] };
  for (const { targets, neighbours } of scenes) {
    for (const object of targets.filter((each) => isWorkload(each) && mayRunArgocd(each))) {
      const additions = repaired(engine, object, neighbours).made.map(({ addition }) => addition);
      if (additions.length === 0) continue;
      if (editor.add(additions.map((addition) => listAddition(object, addition)))) {
        fixed.additions += additions.length;
        continue;
      }
      const position = catalogue.position({ object, path: podSpecPath(object) });
      const snippet = object.derived?.reword?.(repairSnippet(additions)) ?? repairSnippet(additions);
      const heading = `${position?.file.name}:${position?.line}: cannot edit this safely (YAML in a string, or an anchor). Add by hand:`;
      fixed.snippets.push([heading, ...snippet.trimEnd().split('\n')].map(printable).join('\n'));
    }
  }
  return fixed;
}

/** The file is either the old one or the new one at every moment, and keeps its mode and its links. */
function replaceFile(file: InputFile, text: string): void {
  const path = realpathSync(file.name);
  const temporary = `${path}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    const { mode, uid, gid } = statSync(path);
    writeFileSync(temporary, encodeText(text, file.encoding), { mode: 0o600, flag: 'wx', flush: true });
    chmodSync(temporary, mode);
    if (process.getuid?.() === 0) chownSync(temporary, uid, gid);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw new Error(`${file.name} was left as it was: ${messageOf(error)}`, { cause: error });
  }
}

function diffOf(file: InputFile, text: string): string {
  const [before = '', after = ''] = [file.text, text].map((each) => new MaskedText(each).toString());
  const patch = createTwoFilesPatch(`a/${file.name}`, `b/${file.name}`, before, after, undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
  });
  return patch.replace(/[^\t\n]+/g, printable);
}

function print(files: readonly InputFile[], texts: Fixed['texts']): void {
  const [only, another] = files;
  if (only && !another) return void process.stdout.write(encodeText(texts.get(only) ?? only.text, only.encoding));
  const parts = files.map((file) => texts.get(file) ?? file.text);
  process.stdout.write(parts.map((text) => (text.endsWith('\n') ? text : `${text}\n`)).join('---\n'));
}

export async function fix(paths: readonly string[], flags: FixFlags): Promise<void> {
  if (flags.write && paths.includes('-'))
    throw new Error('--write cannot change standard input; leave it out to print the result.');
  const engine = buildEngine(flags);
  const { inputs, bundle } = await loadBundle(paths, flags);
  const { texts, additions, snippets } = fixBundle(engine, bundle);
  if (flags.write) for (const [file, text] of texts) replaceFile(file, text);
  else if (flags.diff) for (const [file, text] of texts) process.stdout.write(diffOf(file, text));
  else
    print(
      inputs.files.filter((file) => file.explicit || bundle.used.has(file)),
      texts,
    );
  for (const snippet of snippets) process.stderr.write(`${snippet}\n`);
  if (flags.write)
    note(
      additions > 0 ? `made ${counted(additions, 'addition')} in ${counted(texts.size, 'file')}.` : 'changed nothing.',
    );
  process.exitCode = snippets.length > 0 ? 1 : 0;
}
