import { createHash } from 'node:crypto';
import { dig, textOf } from '../../model/fields.ts';
import { containersOf } from '../../model/object.ts';
import type { PodTemplate } from '../../model/pod/template.ts';

// A name has at most 63 characters. The rest is room for a number.
const LONGEST = 58;
const HASH_LENGTH = 8;

/** A valid name for a container or a volume. Kubernetes 1.34, IsDNS1123Label in pkg/util/validation/validation.go. */
export function toLabel(text: string): string {
  const label = text
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean)
    .join('-');
  if (label.length <= LONGEST) return label;
  const hash = createHash('sha256').update(text).digest('hex').slice(0, HASH_LENGTH);
  return `${label.slice(0, LONGEST - HASH_LENGTH - 1)}-${hash}`;
}

/** Hands out names that no container or volume of a pod has. The same calls always give the same names. */
export class Names {
  constructor(private readonly taken: Set<string> = new Set()) {}

  static freeIn(pod: PodTemplate, reserved: readonly string[]): Names {
    const containers = containersOf(pod.object).map((container) => textOf(dig(container, 'name')));
    return new Names(new Set([...containers, ...pod.volumes.keys(), ...pod.mountedVolumes, ...reserved]));
  }

  take(wanted: string): string {
    const label = toLabel(wanted);
    let name = label;
    for (let copy = 2; this.taken.has(name); copy++) name = `${label}-${copy}`;
    this.taken.add(name);
    return name;
  }
}
