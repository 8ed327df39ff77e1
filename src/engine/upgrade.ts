// The same objects on another release of Argo CD.

import { isOfficialReference } from '../images/official.ts';
import { parseReference } from '../images/reference.ts';
import { copyCommand, RELEASE_TAG } from '../model/argocd/stock.ts';
import { mayRunArgocd } from '../model/context.ts';
import { dig, type Fields, isMap, listOf, textOf, textsOf } from '../model/fields.ts';
import { memoized, present } from '../model/lookup.ts';
import { containersOf, isOperatorOwned, isWorkload, type KubeObject, podSpecPath } from '../model/object.ts';
import { REPO_SERVER_PROGRAM, SERVER_DIRECTORY, SERVER_PROGRAM } from '../model/paths.ts';
import type { ObjectReader } from '../model/source.ts';
import { formatVersion, since, type Version } from '../model/version.ts';
import { CONTAINER_LISTS } from '../mutation/editor.ts';
import type { Path } from '../yaml/node.ts';

/** The newest release whose image and manifests have been read. */
export const NEWEST_KNOWN_RELEASE: Version = 3005;

function wordsOf(container: unknown): string[] {
  return textsOf([dig(container, 'command'), dig(container, 'args')].flat());
}

/** The init container of Argo CD's own manifests and chart, which comes anew with each release. */
function isStockCopy(container: Fields): boolean {
  return (
    container.name === 'copyutil' &&
    wordsOf(container).some((word) => word.includes(`${SERVER_DIRECTORY}/${SERVER_PROGRAM}`))
  );
}

function withValue(value: unknown, [step, ...rest]: Path, replacement: unknown): unknown {
  if (step === undefined) return replacement;
  return isMap(value) ? { ...value, [step]: withValue(value[step], rest, replacement) } : value;
}

function upgradedObject(object: KubeObject, version: Version, moves: (image: string) => boolean): KubeObject {
  const upgradedContainer = (container: unknown): unknown => {
    const image = textOf(dig(container, 'image'));
    if (!isMap(container) || !moves(image)) return container;
    const moved = { ...container, image: `${parseReference(image).repository}:v${formatVersion(version)}.0` };
    // The operator goes on copying the server.
    const linksServer = since(version, '3.3') && !isOperatorOwned(object);
    return isStockCopy(container) ? { ...moved, args: undefined, ...copyCommand(linksServer) } : moved;
  };
  const body = CONTAINER_LISTS.reduce((value: unknown, list) => {
    const path = [...podSpecPath(object), list];
    const items = listOf(dig(value, ...path));
    return items.length > 0 ? withValue(value, path, items.map(upgradedContainer)) : value;
  }, object.body);
  return { ...object, body: body as Fields };
}

/** Moves every official image to a release, in the targets and in all that the reader finds. */
export function upgraded(
  { targets, reader }: { targets: readonly KubeObject[]; reader: ObjectReader },
  version: Version,
  moves: (image: string) => boolean = isOfficialReference,
): { targets: KubeObject[]; reader: ObjectReader } {
  const moved = memoized((object: KubeObject) =>
    isWorkload(object) && mayRunArgocd(object) ? upgradedObject(object, version, moves) : object,
  );
  return {
    targets: targets.map(moved),
    reader: {
      get(kind, namespace, name) {
        const found = reader.get(kind, namespace, name);
        return found.state === 'present' ? present(moved(found.value)) : found;
      },
      list(kind, namespace, search) {
        const found = reader.list(kind, namespace, search);
        return found.state === 'present' ? present(found.value.map(moved)) : found;
      },
      can: (question) => reader.can(question),
      image: reader.image,
    },
  };
}

/** Whether an image is that of a chart or a base whose release the files do not name. */
export function hasUnnamedRelease(image: string): boolean {
  return isOfficialReference(image) && parseReference(image).tag === RELEASE_TAG;
}

/** The repo-servers' images that an upgrade does not move. */
export function unmovedImages(objects: readonly KubeObject[]): string[] {
  const images = objects
    .filter(isWorkload)
    .flatMap(containersOf)
    .filter((container) => wordsOf(container).some((word) => word.endsWith(REPO_SERVER_PROGRAM)))
    .map((container) => textOf(dig(container, 'image')));
  return [...new Set(images)].filter((image) => !isOfficialReference(image));
}
