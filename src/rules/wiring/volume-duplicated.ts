import { dig, listOf, mapOf, textOf } from '../../model/fields.ts';
import { childRef } from '../../model/object.ts';
import { sourceKeys } from '../../model/pod/volume.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import type { Rule } from '../rule.ts';

// Kubernetes at commit 000f26050b9b, pkg/apis/core/validation/validation.go (ValidateVolumes).
export const volumeDuplicated: Rule = {
  id: 'volume-duplicated',
  severity: 'error',
  summary: 'Two volumes have one name, usually because Helm values declare a volume that the chart always adds.',
  symptom: 'Duplicate value; duplicate entries for key; may not specify more than 1 volume type',
  errors: {
    usual: [
      /(?:mountPath|devicePath): Invalid value: "(?<written>[^"]+)": must be unique/,
      /volumes\[\d+\]\.name: Duplicate value: "(?<name>[^"]+)"/,
    ],
    fix: 'Remove one of the two entries. The Argo CD operator and the chart add some of their own, such as the mount of /tmp.',
  },
  example: {
    failing: { volumes: [{ name: 'tmp', hostPath: { path: '/tmp' } }] },
    passing: { volumes: [{ name: 'cache', emptyDir: {} }] },
  },
  *workload({ pod }) {
    // Which of its own volumes the operator replaces differs between its releases.
    if (pod.object.derived?.byOperator) return;
    const earlier = new Map<string, { index: number; source: string }>();
    for (const [index, volume] of listOf(pod.spec.volumes).entries()) {
      const name = textOf(dig(volume, 'name'));
      const [source] = sourceKeys(mapOf(volume));
      if (!name || !isKnown(name) || !source) continue;
      const first = earlier.get(name);
      earlier.set(name, first ?? { index, source });
      if (!first) continue;
      yield {
        at: childRef(pod.ref, 'volumes', first.index, 'name'),
        subject: name,
        // A client-side apply merges the two by name, which succeeds if they have one type.
        evidence: assumedUnless(first.source !== source, 'the workload is created, or applied on the server side'),
        message: `The pod has two volumes named ${quote(name)}, so Kubernetes refuses it with "Duplicate value".`,
        fix: (names) => names.duplicateVolumeFix(),
      };
    }
  },
};
