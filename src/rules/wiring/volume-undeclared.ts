import { STOCK_VOLUMES } from '../../model/argocd/stock.ts';
import { dig, listOf } from '../../model/fields.ts';
import { childRef } from '../../model/object.ts';
import { volumeRepair } from '../../mutation/repairs/repair.ts';
import { inferVolume, type Use } from '../../mutation/repairs/undeclared.ts';
import { PROVED } from '../../text/evidence.ts';
import { LIMITS } from '../../text/limits.ts';
import { quote } from '../../text/quote.ts';
import { didYouMean } from '../../text/suggest.ts';
import { isKnown } from '../../text/unknown.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

const CACHE = { mounts: [{ name: 'cache', mountPath: '/cache' }] };

// Kubernetes at commit 000f26050b9b, pkg/apis/core/validation/validation.go (ValidateVolumeMounts).
export const volumeUndeclared: Rule = {
  id: 'volume-undeclared',
  severity: 'error',
  summary: 'A container mounts a volume that the pod does not declare.',
  symptom: 'spec.template.spec.containers[1].volumeMounts[0].name: Not found',
  errors: {
    usual: [/volumeMounts\[\d+\]\.name: Not found: "(?<name>[^"]+)"/],
    fix: 'Declare the volume in the Pod, or correct its name in the mount.',
  },
  repairs:
    'An emptyDir for scratch space or for a volume that an init container fills. A ConfigMap volume when a ConfigMap has that name, or is the only plugin ConfigMap with that key.',
  example: { failing: CACHE, passing: { ...CACHE, volumes: [{ name: 'cache', emptyDir: {} }] } },
  *workload(workload, context) {
    const { pod } = workload;
    if (pod.hasUnnamedVolumes || workload.wrongHost) return;
    const undeclared = new Map<string, Use[]>();
    for (const container of pod.containers) {
      for (const mount of container.mounts) {
        if (mount.volume || !mount.name || !isKnown(mount.name)) continue;
        undeclared.set(mount.name, [
          ...(undeclared.get(mount.name) ?? []).slice(0, LIMITS.containers),
          { container, mount },
        ]);
      }
    }
    for (const [name, uses] of [...undeclared].slice(0, LIMITS.containers)) {
      const [first] = uses;
      if (!first) continue;
      const isMisplaced = listOf(first.container.fields.volumes).some((each) => dig(each, 'name') === name);
      // A name that is close to that of an unused volume is probably a typo, so no volume is added for it.
      const unused = [...pod.volumes.keys()].filter((other) => !pod.mountedVolumes.has(other));
      const suggestion = didYouMean(name, unused);
      const volume = suggestion || isMisplaced ? undefined : inferVolume(name, uses, workload, context);
      const isLost =
        first.container === workload.repoServer?.container && STOCK_VOLUMES.has(name) && !pod.isWhole.proved;
      const misplacedIn = isMisplaced ? `volumes in ${first.container.name} of ${pod.object.name}` : undefined;
      yield {
        at: childRef(first.mount.ref, 'name'),
        container: first.container,
        subject: name,
        cause: isLost ? `stock volumes of ${pod.object.name}` : misplacedIn,
        evidence: PROVED,
        message: `${capitalised(containerLabel(first.container))} mounts volume ${quote(name)}, which the pod does not declare, so Kubernetes refuses it with "Not found".`,
        fix: (names) =>
          isLost
            ? 'A patch has removed it, probably with the whole list of volumes. Have the patch add to that list, and not replace it.'
            : isMisplaced
              ? `Its volumes are indented as a field of the container. Move them to ${names.podField('volumes')}.`
              : `Declare it under ${names.podField('volumes')}${volume ? '' : ', with its source (emptyDir, configMap, secret)'}.${suggestion}`,
        repair: volume && volumeRepair(volume),
      };
    }
  },
};
