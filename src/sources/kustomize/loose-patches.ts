import { dig, listOf, textOf } from '../../model/fields.ts';
import type { Document } from '../files/document.ts';
import { containersOf } from '../files/fragment.ts';

const MAX_STEPS = 20;

/** The names of the containers that a patch adds. */
function addedContainers({ root: { value } }: Document): string[] {
  const added = Array.isArray(value)
    ? listOf(value)
        .filter((operation) => /\/containers\/[-\d]+$/.test(textOf(dig(operation, 'path'))))
        .map((operation) => dig(operation, 'value'))
    : containersOf(value).filter((container) => dig(container, 'image') && dig(container, 'volumeMounts'));
  return namesOf(added);
}

function namesOf(items: readonly unknown[]): string[] {
  return items.map((item) => textOf(dig(item, 'name')));
}

function declaredVolumes({ root: { value } }: Document): string[] {
  return namesOf(listOf(dig(value, 'spec', 'template', 'spec', 'volumes')));
}

/** The earlier step that a merge patch builds on: one that declares a volume which it mounts and does not declare. */
function earlierStep(patch: Document, others: readonly Document[], shared: readonly Document[]): Document | undefined {
  const declared = new Set([patch, ...shared].flatMap(declaredVolumes));
  const mounted = namesOf(containersOf(patch.root.value).flatMap((each) => listOf(dig(each, 'volumeMounts'))));
  const lacking = new Set(mounted.filter((name) => !declared.has(name)));
  return others.find((other) => declaredVolumes(other).some((name) => lacking.has(name)));
}

/** Such a patch undoes another one, so the two are not applied together. */
function removesContainers({ root: { value } }: Document): boolean {
  const isRemoval = (operation: unknown): boolean =>
    dig(operation, 'op') === 'remove' && /\/containers\/\d+$/.test(textOf(dig(operation, 'path')));
  return (
    listOf(value).some(isRemoval) || containersOf(value).some((container) => dig(container, '$patch') === 'delete')
  );
}

/** Such a patch names no object and no container, so we assume it is for the same pod as the others in its folder. */
export function addsOnlyVolumes({ root: { value } }: Document): boolean {
  return (
    !dig(value, 'metadata') &&
    containersOf(value).length === 0 &&
    Boolean(dig(value, 'spec', 'template', 'spec', 'volumes'))
  );
}

/**
 * Groups the patches of a folder when no kustomization lists them. They depend on each other, so they are applied
 * together. But two patches that add the same container are alternatives, for example one for each cluster,
 * unless one needs a volume of the other.
 */
export function patchCombinations(patches: readonly Document[]): Document[][] {
  // JSON patches go last, because they may refer to items that the strategic merge patches add.
  const kept = patches.filter((patch) => !removesContainers(patch));
  const ordered = (kept.length > 0 ? kept : patches).toSorted(
    (a, b) => Number(a.root.kind === 'list') - Number(b.root.kind === 'list'),
  );
  const counts = new Map<string, number>();
  for (const name of ordered.flatMap((patch) => [...new Set(addedContainers(patch))]))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  const alternatives = new Set(
    ordered.filter((patch) => addedContainers(patch).some((name) => counts.get(name) !== 1)),
  );
  if (alternatives.size === 0) return [ordered];
  const shared = ordered.filter((patch) => !alternatives.has(patch));
  // Each alternative is compared with the others, so their number is limited.
  const candidates = [...alternatives].slice(0, MAX_STEPS);
  return [...alternatives].map((alternative) => {
    const earlier = earlierStep(alternative, candidates, shared);
    return [
      ...(earlier ? [earlier] : []),
      ...ordered.filter((patch) => patch === alternative || !alternatives.has(patch)),
    ];
  });
}
