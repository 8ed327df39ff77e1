// The plugin server reads plugin.yaml once, and a subPath mount never changes. A checksum in the template rolls the Pods.

import { createHash } from 'node:crypto';
import type { Sidecar } from '../../model/argocd/sidecar.ts';
import { entryOf, keysOf } from '../../model/data.ts';
import { dig } from '../../model/fields.ts';
import { valueOf } from '../../model/lookup.ts';
import { annotationValues, type KubeObject } from '../../model/object.ts';
import { isWithin } from '../../model/paths.ts';
import type { Recorded } from '../record.ts';
import { keysBeside, type Requested } from './requests.ts';

export const CHECKSUM_VARIABLE = 'CMP_GUARD_CHECKSUM';
export const RELOAD_ANNOTATION = 'cmp-guard/reload';

/** The rule whose fault a checksum prevents. The record and the metrics name it. */
const RULE = 'pod-runs-stale-plugin';

type MountedKey = [configMap: KubeObject, key: string];

export function asksForReload(object: KubeObject): boolean {
  return annotationValues(object, RELOAD_ANNOTATION).some((value) => value.trim().toLowerCase() === 'true');
}

function checksumOf(container: string, keys: readonly MountedKey[]): Recorded {
  // The stored text is hashed, because binaryData need not be UTF-8.
  const contents = keys.map(([object, key]) => [key, dig(object.body, ...(entryOf(object, key)?.ref.path ?? [key]))]);
  const value = createHash('sha256').update(JSON.stringify(contents)).digest('hex').slice(0, 16);
  return { list: 'env', container, item: { name: CHECKSUM_VARIABLE, value }, rule: RULE, requested: true };
}

export function checksumOfRequested(container: string, requested: Requested): Recorded {
  const keys = [requested.key, ...keysBeside(requested)];
  return checksumOf(
    container,
    keys.map((key) => [requested.configMap, key]),
  );
}

/** The keys that a sidecar reads only when it starts. Undefined when one of their ConfigMaps cannot be read. */
function keysReadAtStart({ container, configFile, definition }: Sidecar): MountedKey[] | undefined {
  const keys: MountedKey[] =
    definition?.ref.object.kind === 'ConfigMap' ? [[definition.ref.object, definition.key]] : [];
  for (const { volume, subPath } of container.mounts.filter((mount) => mount.subPath || mount === configFile.mount)) {
    for (const { reference, items } of volume?.projections ?? []) {
      if (reference?.kind !== 'ConfigMap') continue;
      const lookup = container.pod.relatedObject('ConfigMap', reference.name);
      const configMap = valueOf(lookup);
      if (lookup.state === 'absent' && reference.optional) continue;
      if (!configMap) return undefined;
      const files =
        items ??
        keysOf(configMap)
          .sort()
          .map((key) => ({ key, path: `/${key}` }));
      keys.push(
        ...files.filter(({ path }) => isWithin(path, subPath || '/')).map(({ key }): MountedKey => [configMap, key]),
      );
    }
  }
  return keys;
}

/** `unknown` when the sidecar would not start with what its ConfigMaps hold now, or they cannot be read. */
export function checksumOfHandWritten(sidecar: Sidecar): Recorded | 'unknown' | undefined {
  const keys = keysReadAtStart(sidecar);
  if (keys?.length === 0) return undefined;
  const isBroken = sidecar.configFile.state === 'absent' || (sidecar.definition && !sidecar.definition.spec);
  return keys && !isBroken ? checksumOf(sidecar.container.name, keys) : 'unknown';
}
