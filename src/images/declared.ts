import { baseName, CONFIG_DIRECTORY, isWithin } from '../model/paths.ts';
import { type Image, type Presence, UNKNOWN_IMAGE } from '../model/pod/image.ts';
import { matchesWildcard } from '../text/wildcard.ts';
import { ANY_BASE_PROGRAMS } from './base-programs.ts';
import type { DeclaredContents } from './declared-contents.ts';
import { isOnUsualPath, PATH_ONLY } from './layout.ts';
import { parseReference } from './reference.ts';

/** An entry of `images` in the configuration file; schemas/config.schema.json describes the fields. */
export interface ImageDeclaration {
  match: string;
  from?: string;
  programs?: string[];
  plugin?: string | false;
  user?: number;
  env?: Record<string, string>;
  entrypoint?: string[];
  contents?: DeclaredContents;
}

const BASE_PROGRAMS = new Set(ANY_BASE_PROGRAMS);

export function declarationFor(
  reference: string,
  declarations: readonly ImageDeclaration[],
): ImageDeclaration | undefined {
  const { repository, tag: writtenTag } = parseReference(reference);
  const tag = writtenTag || (reference.includes('@') ? '' : 'latest');
  const [untagged = ''] = reference.split(/@|:(?=[^/]*$)/);
  const spellings = [reference, untagged, `${untagged}:${tag}`, repository, `${repository}:${tag}`];
  // The contents that were read under a tag say nothing of another digest under that tag.
  const digest = reference.split('@')[1];
  const isOther = ({ contents }: ImageDeclaration): boolean => !!digest && (contents?.digest ?? digest) !== digest;
  return declarations.find(
    (declared) => !isOther(declared) && spellings.some((spelling) => matchesWildcard(declared.match, spelling)),
  );
}

/** Declared facts count as proved. Facts that the declaration leaves out come from the base image. */
export function declaredImage(declared: ImageDeclaration, base: Image = UNKNOWN_IMAGE): Image {
  const programs = declared.programs && new Set(declared.programs);
  const holds = (path: string): Presence => {
    if (programs?.has(path) || (isOnUsualPath(path) && programs?.has(baseName(path)))) return 'present';
    if (path === `${CONFIG_DIRECTORY}/plugin.yaml`) return declared.plugin === false ? 'absent' : 'unknown';
    const inBase = base.holds(path);
    if (inBase === 'present' || !programs) return inBase === 'present' ? inBase : 'unknown';
    if (!isOnUsualPath(path)) return isWithin(path, '/var/run/argocd') ? 'absent' : 'unknown';
    // The base image may have the program, if its list of programs is not complete.
    const inherited = base === UNKNOWN_IMAGE ? BASE_PROGRAMS.has(baseName(path)) : inBase === 'unknown';
    return inherited ? 'unknown' : 'absent';
  };
  const inherited = base.env ?? PATH_ONLY;
  return {
    ...base,
    proven: declared.user !== undefined || base.proven,
    isOfficial: base.isOfficial === true && !['helm', 'kustomize'].some((name) => programs?.has(name)),
    user: declared.user ?? base.user,
    userName: undefined,
    env: declared.env || programs ? new Map([...inherited, ...Object.entries(declared.env ?? {})]) : undefined,
    entrypoint: declared.entrypoint,
    workingDirectory: undefined,
    hasCaBundle: base.hasCaBundle || undefined,
    bakedPlugin: declared.plugin || undefined,
    holds,
    writable: (path, user) => (isOnUsualPath(path) && programs ? false : base.writable(path, user) || undefined),
  };
}
