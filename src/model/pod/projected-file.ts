import { isKnown } from '../../text/unknown.ts';
import { entryOf, keysOf } from '../data.ts';
import { valueOf } from '../lookup.ts';
import type { KubeObject } from '../object.ts';
import { isWithin } from '../paths.ts';
import type { Container, Location } from './container.ts';
import { DIRECTORY, type FileLookup } from './file.ts';
import type { Volume } from './volume.ts';

/** The kubelet makes these files root's, and their group the fsGroup. */
function mayExecute(mode: number, container: Container): boolean | undefined {
  if (mode & 0o001) return true;
  if (!(mode & 0o111)) return false;
  return mode & 0o010 || !container.user ? undefined : false;
}

/** A file of a ConfigMap, Secret or projected volume. */
export function projectedFile(
  container: Container,
  path: string,
  { mount, inVolume }: Location,
  volume: Volume,
): FileLookup {
  if (inVolume === '') return { state: 'present', path, mount, file: DIRECTORY };
  const siblings: (() => string[])[] = [];
  let holder: KubeObject | undefined;
  let unseen = inVolume.startsWith('/..data');
  for (const { reference, items } of volume.projections) {
    container.pod.budget.spend((items?.length ?? 0) / 16);
    const object = reference && valueOf(container.pod.neighbour(reference.kind, reference.name));
    const item = items?.find((each) => each.path === inVolume);
    const content = object && (item || !items) ? entryOf(object, item?.key ?? inVolume.slice(1)) : undefined;
    if (content || (item && !reference?.optional)) {
      const mode = item?.mode ?? volume.mode;
      return {
        state: 'present',
        path,
        mount,
        file: { directory: false, executable: mayExecute(mode, container), content, mode },
      };
    }
    if (items?.some((each) => each !== item && isWithin(each.path, inVolume)))
      return { state: 'present', path, mount, file: DIRECTORY };
    unseen ||= items ? (item !== undefined && !object) || items.some((each) => !isKnown(each.path)) : !object;
    holder ??= items ? undefined : object;
    siblings.push(() => items?.map((each) => each.path.slice(1)) ?? (object ? keysOf(object) : []));
  }
  if (unseen) return { state: 'unknown', path, mount };
  return {
    state: 'absent',
    path,
    mount,
    proven: true,
    holder,
    // Most misses are steps of a PATH search, which nobody reports.
    get siblings() {
      const names = siblings.flatMap((list) => list());
      container.pod.budget.spend(names.length / 4);
      return names.sort();
    },
  };
}
