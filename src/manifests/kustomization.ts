import { posix } from 'node:path';
import { dig, isMap, listOf, mapOf, textOf, textsOf } from '../model/fields.ts';
import type { KubeObject } from '../model/object.ts';
import { isWithin } from '../model/paths.ts';
import { childOf, type YamlNode } from '../yaml/node.ts';
import { Catalogue } from './catalogue.ts';
import { type Document, embeddedDocuments } from './document.ts';
import { readReferencedFile } from './input.ts';

/** What a kustomization says about the files around it. Its resources are never fetched or built. */
export interface Kustomization {
  folder: string;
  document: Document;
  namespace: string;
  /** The local folders and files that it builds on. */
  bases: string[];
  /** In order. Each is a file or an inline text, with the name of its target if one is given. */
  patches: { path: string | undefined; inline: Document[]; target: string }[];
}

export function isKustomization({ file, root }: Document): boolean {
  const kind = dig(root.value, 'kind');
  if (kind === undefined) return /\/kustomization(?:\.ya?ml)?$/i.test(file.path) && isMap(root.value);
  return (
    (kind === 'Kustomization' || kind === 'Component') && !textOf(dig(root.value, 'apiVersion')).includes('fluxcd')
  );
}

export function readKustomization(document: Document): Kustomization {
  const { root, file } = document;
  const folder = posix.dirname(file.path);
  const items = (field: string): YamlNode[] => {
    const list = childOf(root, field);
    return list?.kind === 'list' ? list.items : [];
  };
  const patches = ['patchesStrategicMerge', 'patches', 'patchesJson6902'].flatMap(items).map((entry) => {
    const bare = textOf(entry.value);
    const path = textOf(dig(entry.value, 'path')) || (bare.includes('\n') ? '' : bare);
    const { kind, name, labelSelector } = mapOf(dig(entry.value, 'target'));
    return {
      path: path ? posix.resolve(folder, path) : undefined,
      inline: path ? [] : embeddedDocuments(document, bare ? entry : childOf(entry, 'patch')),
      target:
        kind === undefined || kind === 'Deployment' || kind === 'StatefulSet'
          ? textOf(name) || textOf(labelSelector)
          : `another ${textOf(kind)}`,
    };
  });
  const bases = ['resources', 'bases', 'components']
    .flatMap(items)
    .map((entry) => posix.resolve(folder, textOf(entry.value)));
  return { folder, document, namespace: textOf(dig(root.value, 'namespace')), bases, patches };
}

/** The ConfigMaps of `configMapGenerator` that are made of files alone, and the paths of those files. */
export function generatedConfigMaps(
  { folder, document }: Kustomization,
  namespace: string,
  catalogue: Catalogue,
): { object: KubeObject; paths: string[] }[] {
  return listOf(dig(document.root.value, 'configMapGenerator')).flatMap((generator) => {
    const { name, files, literals, envs, behavior } = mapOf(generator);
    const entries = textsOf(files).flatMap((entry) => {
      const [key, path] = entry.includes('=') ? entry.split('=') : [posix.basename(entry), entry];
      const resolved = posix.resolve(folder, path ?? '');
      // As kustomize does by default, read nothing from outside the folder.
      const file = isWithin(resolved, folder) ? readReferencedFile(resolved) : undefined;
      return key && file ? [[key, file] as const] : [];
    });
    // With any key out of sight, a missing one would prove nothing.
    if (entries.length === 0 || entries.length < listOf(files).length || literals || envs || behavior === 'merge')
      return [];
    const object = catalogue.configMapOfFiles(
      textOf(name),
      textOf(dig(generator, 'namespace')) || namespace,
      new Map(entries),
    );
    return [{ object, paths: entries.map(([, file]) => file.path) }];
  });
}
