import type { Engine } from '../engine/engine.ts';
import { planWorkload } from '../engine/workload-plan.ts';
import { RELEASE_TAG } from '../model/argocd/stock.ts';
import { mayRunArgocd, withinLimits } from '../model/context.ts';
import { dig, textOf } from '../model/fields.ts';
import { fieldNamesOf, isWorkload, isWorkloadKind, type KubeObject, podSpecPath } from '../model/object.ts';
import type { Container } from '../model/pod/container.ts';
import type { Named } from '../model/pod/items.ts';
import type { ObjectReader } from '../model/source.ts';
import { type Addition, isContainer } from '../mutation/addition.ts';
import { slotOf, withoutAdditions } from '../mutation/editor.ts';
import type { Bundle } from '../sources/bundle.ts';
import type { SourceMap } from '../sources/files/source-map.ts';
import { isKnown } from '../text/unknown.ts';

/** A workload that needs repairs or sidecars, and what the webhook would add to it. */
export interface Need {
  object: KubeObject;
  repaired: KubeObject;
  /** As they are to be written. */
  additions: Addition[];
  /** An addition has a value that the files do not give, such as the tag of a remote base's image. */
  hasGaps: boolean;
}

function hasGap(value: unknown): boolean {
  if (typeof value === 'string') return !isKnown(value) || value.endsWith(`:${RELEASE_TAG}`);
  return typeof value === 'object' && value !== null && Object.values(value).some(hasGap);
}

/**
 * The repo-server's image as the file that gets the sidecar spells it. An overlay's `images` then changes both.
 * Undefined if it is written elsewhere.
 */
function imageInFile({ ref }: Container, object: KubeObject, sourceMap: SourceMap): string | undefined {
  const [container, podSpec] = [ref.path, podSpecPath(object)].map((path) => sourceMap.trace({ object, path }));
  const written = container && dig(container.document.root.value, ...container.origin.path, 'image');
  return (container?.document === podSpec?.document && textOf(written)) || undefined;
}

function needOf(
  engine: Engine,
  object: KubeObject,
  reader: ObjectReader,
  sourceMap: SourceMap,
  keepsChecksums: boolean,
): Need {
  const plan = planWorkload(engine, object, reader, { builds: isWorkloadKind(object.kind) });
  // In a file that is kept, a checksum would go stale.
  const repaired = keepsChecksums
    ? plan.object
    : withoutAdditions(
        plan.object,
        plan.additions.filter(({ list }) => list === 'env'),
      );
  const host = withinLimits(() => plan.evaluation.context.workload(plan.object))?.presumedRepoServer;
  const additions = plan.additions
    .filter(({ list, container, definition }) => list !== 'env' && !(definition && container))
    .map((addition): Addition => {
      if (addition.container !== undefined || !isContainer(addition)) return addition;
      // A generated container is written whole, with its repairs in it.
      const item: Named = { ...addition.item, ...slotOf(repaired, addition)?.item };
      if (!host || item.image !== host.imageName) return { ...addition, item };
      const image = fieldNamesOf(object).repoServerImage(imageInFile(host, object, sourceMap) ?? host.imageName);
      if (image === undefined) delete item.image;
      else item.image = image;
      return { ...addition, item };
    });
  return { object, repaired, additions, hasGaps: hasGap(additions.map(({ item }) => item)) };
}

/** `keepsChecksums` is for manifests that are made anew for each apply, as a post-renderer's are. */
export function needsOf(engine: Engine, { scopes, sourceMap }: Bundle, keepsChecksums: boolean): Need[] {
  return scopes.flatMap(({ targets, reader }) =>
    targets
      .filter((object) => isWorkload(object) && mayRunArgocd(object))
      .map((object) => needOf(engine, object, reader, sourceMap, keepsChecksums))
      .filter(({ additions }) => additions.length > 0),
  );
}
