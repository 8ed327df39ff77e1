// Writes what was read of an image as an entry of the config file.

import { baseName } from '../model/paths.ts';
import { credentialsIn, namesCredential } from '../text/credentials.ts';
import { abridged } from './abridge.ts';
import type { ImageContents, ImageEntry, ResolvedImage } from './contents.ts';
import type { ImageDeclaration } from './declared.ts';
import type { DeclaredFiles, DeclaredPlatform } from './declared-contents.ts';
import { parseReference } from './reference.ts';

function holdsCredential(text: string): boolean {
  return credentialsIn(text).length > 0;
}

/** A plugin's parameter has its name and its default value in separate fields. */
function hasCredentialParameter(definition: string): boolean {
  const [, parameters = ''] = /\bparameters\b(.*)/s.exec(definition) ?? [];
  return [...parameters.matchAll(/\bname["']?:\s*["']?([\w.-]+)/g)].some(([, name = '']) => namesCredential(name));
}

/** Only the texts that rules read are printed. Any other file may be a credential, with nothing that marks it as one. */
function publicText(path: string, { text, header }: ImageEntry): string | undefined {
  // The second field may be a password's hash.
  if (path === '/etc/passwd' || path === '/etc/group') return text?.replaceAll(/^([^:\n]*):[^:\n]*/gm, '$1:x');
  if (text === undefined || holdsCredential(text)) return undefined;
  if (baseName(path) === 'plugin.yaml') return hasCredentialParameter(text) ? undefined : text;
  return header?.format === 'script' || path.endsWith('.sh') ? text : undefined;
}

function publicVariable(entry: string): string {
  const [name = ''] = entry.split('=', 1);
  return namesCredential(name) || holdsCredential(entry) ? name : entry;
}

/** Leaves out what the config file takes as the default. */
function factsOf(path: string, entry: ImageEntry): Omit<DeclaredFiles, 'paths'> {
  const { type, mode, owner, group, linksTo, header, partial } = entry;
  if (type === 'symlink') return { linksTo };
  const text = publicText(path, entry);
  return {
    type: type === 'file' ? undefined : type,
    mode: mode === 0o755 ? undefined : mode.toString(8).padStart(4, '0'),
    owner: owner || undefined,
    group: group || undefined,
    elf: header?.format === 'elf' ? header.architecture : undefined,
    loader: (header?.format === 'elf' && header.loader) || undefined,
    interpreter:
      header?.format === 'script' && text === undefined && !holdsCredential(header.line) ? header.line : undefined,
    text,
    partial,
  };
}

function platformOf(contents: ImageContents): DeclaredPlatform {
  const groups = new Map<string, DeclaredFiles>();
  for (const [path, entry] of abridged(contents)) {
    const facts = factsOf(path, entry);
    const key = JSON.stringify(facts);
    const group = groups.get(key) ?? { ...facts, paths: [] };
    groups.set(key, group);
    group.paths.push(path);
  }
  const { env, entrypoint, cmd, ...config } = contents.config;
  const isPublic = !holdsCredential([...entrypoint, ...cmd].join(' '));
  return {
    architecture: contents.architecture,
    ...config,
    env: env.map(publicVariable),
    ...(isPublic ? { entrypoint, cmd } : { entrypoint: false }),
    files: [...groups.values()],
  };
}

export function declarationOf(resolved: ResolvedImage, read: readonly ImageContents[]): ImageDeclaration {
  const { reference, digest, architectures, isIndex } = resolved;
  const platforms = architectures.map((architecture) => {
    const contents = read.find((each) => each.architecture === architecture);
    return contents ? platformOf(contents) : { architecture };
  });
  // With no tag, the entry would match every tag.
  const isExact = reference.includes('@') || parseReference(reference).tag !== '';
  return { match: isExact ? reference : `${reference}:latest`, contents: { digest, index: isIndex, platforms } };
}
