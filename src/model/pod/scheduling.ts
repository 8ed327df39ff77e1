import { isKnown } from '../../text/unknown.ts';
import { dig, listOf, mapOf, textOf, textsOf } from '../fields.ts';
import type { PodTemplate } from './template.ts';

const ARCH_LABEL = /^(?:beta\.)?kubernetes\.io\/arch$/;

function namedArchitectures({ spec }: PodTemplate): string[] {
  const selected = Object.entries(mapOf(spec.nodeSelector)).filter(([key]) => ARCH_LABEL.test(key));
  if (selected.length > 0) return textsOf(selected.map(([, value]) => value));
  const terms = listOf(
    dig(spec.affinity, 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution', 'nodeSelectorTerms'),
  ).map((term) =>
    listOf(dig(term, 'matchExpressions')).find(
      (match) => ARCH_LABEL.test(textOf(dig(match, 'key'))) && dig(match, 'operator') === 'In',
    ),
  );
  return terms.includes(undefined) ? [] : terms.flatMap((match) => textsOf(dig(match, 'values')));
}

/** The architectures of the nodes that the pod may be scheduled on. Empty when it does not say. */
export function allowedArchitectures(pod: PodTemplate): string[] {
  const named = namedArchitectures(pod);
  return named.every(isKnown) ? [...new Set(named)] : [];
}

const FORERUNNERS: Partial<Record<string, string>> = { amd64: '386', arm64: 'arm' };

/** A 64-bit node also takes what is built for its 32-bit forerunner. containerd/platforms, compare.go (platformVector). */
export function runsOn(node: string, architecture: string): boolean {
  return architecture === node || architecture === FORERUNNERS[node];
}
