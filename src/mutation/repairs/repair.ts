// The parts that repairs are made of.

import { createHash } from 'node:crypto';
import { isWithin } from '../../model/paths.ts';
import type { Container } from '../../model/pod/container.ts';
import type { Named, VolumeMount } from '../../model/pod/items.ts';
import type { PodTemplate } from '../../model/pod/template.ts';
import { isKnown } from '../../text/unknown.ts';
import type { Repair } from '../addition.ts';

const NAME_PREFIX = 'cmp-guard-';

export function volumeRepair(volume: Named): Repair {
  return [{ list: 'volumes', item: volume }];
}

/** A mount, with its volume if that is new. Undefined when it would touch a path that the user mounted. */
export function mountRepair(container: Container, mount: VolumeMount, volume?: Named): Repair | undefined {
  const { mountPath, name, subPath = '' } = mount;
  const overlaps = container.mounts.some(({ path }) => isWithin(path, mountPath) || isWithin(mountPath, path));
  if (overlaps || container.hasUnknownMountPaths || !isKnown(mountPath + name + subPath) || !container.name)
    return undefined;
  return [...(volume ? volumeRepair(volume) : []), { list: 'volumeMounts', container: container.name, item: mount }];
}

/** A valid volume name that the pod does not use. The same input always gives the same name. */
export function freshVolumeName(pod: PodTemplate, purpose: string): string {
  const plain = NAME_PREFIX + purpose;
  const fits = plain.length <= 58 && /^[a-z\d-]*[a-z\d]$/.test(plain);
  const base = fits ? plain : NAME_PREFIX + createHash('sha256').update(purpose).digest('hex').slice(0, 12);
  let name = base;
  for (let copy = 2; pod.volumes.has(name) || pod.mountedVolumes.has(name); copy++) name = `${base}-${copy}`;
  return name;
}

/** With the API server's default, so that the stored volume equals the recorded one. */
export function configMapVolume(name: string, configMap: string): Named {
  return { name, configMap: { name: configMap, defaultMode: 0o644 } };
}
