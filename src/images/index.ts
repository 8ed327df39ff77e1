import { dig, listOf, textOf, textsOf } from '../model/fields.ts';
import { memoized } from '../model/lookup.ts';
import { containersOf } from '../model/object.ts';
import { isWithin, SERVER_HOME, SERVER_PROGRAM } from '../model/paths.ts';
import { type Image, UNKNOWN_IMAGE } from '../model/pod/image.ts';
import { allowedArchitectures } from '../model/pod/scheduling.ts';
import type { ImageLookup, PodTemplate } from '../model/pod/template.ts';
import type { Version } from '../model/version.ts';
import { cachedByText } from '../text/cache.ts';
import { isKnown } from '../text/unknown.ts';
import { declarationFor, declaredImage, type ImageDeclaration } from './declared.ts';
import { declaredContents } from './declared-contents.ts';
import { officialImage } from './official.ts';
import { publicImage } from './public.ts';
import { parseReference } from './reference.ts';

const LONGEST_REFERENCE = 512;

/** The facts that cmp-guard ships with, for Argo CD's own image and for common public ones. */
export function builtInImage(reference: string, argocdVersion?: Version): Image | undefined {
  const parsed = parseReference(reference);
  return officialImage(parsed, argocdVersion) ?? publicImage(parsed);
}

/** Only a pod that is wired for plugins is worth a download. Argo CD's other pods hold such images as Dex. */
const isWiredForPlugins = memoized(({ object }: PodTemplate): boolean =>
  containersOf(object).some(
    (container) =>
      listOf(dig(container, 'volumeMounts')).some((mount) => isWithin(textOf(dig(mount, 'mountPath')), SERVER_HOME)) ||
      textsOf([dig(container, 'command'), dig(container, 'args')].flat()).some((word) => word.includes(SERVER_PROGRAM)),
  ),
);

function fromRegistry(reference: string, pod: PodTemplate, builtIn: Image): Image {
  if (!pod.reader.image || builtIn.proven || !reference || !isKnown(reference) || !isWiredForPlugins(pod))
    return builtIn;
  const read = pod.reader.image({ reference, nodes: allowedArchitectures(pod), isOptional: builtIn.env !== undefined });
  if (read.state !== 'present') return { ...builtIn, isUnread: true };
  return { ...read.value, argocdVersion: builtIn.argocdVersion };
}

/** A declaration in the config file wins. Next come a known release of the official image, the registry, and a guess. */
export function imageLookup(declarations: readonly ImageDeclaration[], argocdVersion?: Version): ImageLookup {
  const listings = new Map(declarations.map((each) => [each, each.contents && declaredContents(each.contents)]));
  const lookUp = cachedByText(64 * 1024, (reference: string): { image: Image; declared?: ImageDeclaration } => {
    const declared = declarationFor(reference, declarations);
    const builtIn = builtInImage(reference, argocdVersion);
    if (!declared || declared.contents) return { image: builtIn ?? UNKNOWN_IMAGE, declared };
    const base = declared.from ? builtInImage(declared.from, argocdVersion) : builtIn?.env && builtIn;
    const image = declaredImage(declared, base);
    return { image: { ...image, argocdVersion: builtIn?.argocdVersion ?? image.argocdVersion }, declared };
  });
  return (reference, pod) => {
    if (reference.length > LONGEST_REFERENCE) return UNKNOWN_IMAGE;
    const { image, declared } = lookUp(reference);
    if (!declared) return fromRegistry(reference, pod, image);
    const listed = listings.get(declared)?.(allowedArchitectures(pod));
    return listed ? { ...listed, argocdVersion: image.argocdVersion } : image;
  };
}
