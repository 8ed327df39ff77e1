import { dig, isMap, listOf, mapOf } from '../model/fields.ts';
import { type KubeObject, podSpecPath } from '../model/object.ts';
import type { Addition } from './addition.ts';
import { slotOf } from './editor.ts';
import { jsonAnnotation } from './record.ts';

function listKey(field: string, value: string): string {
  // Go escapes these three in JSON.
  const escaped = JSON.stringify({ [field]: value }).replace(
    /[<>&]/g,
    (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`,
  );
  return `k:${escaped}`;
}

function managedPaths(addition: Addition): string[][] {
  if ('volume' in addition) return [['f:volumes', listKey('name', addition.volume.name)]];
  const mount = [listKey('name', addition.container), 'f:volumeMounts', listKey('mountPath', addition.mount.mountPath)];
  return [
    ['f:containers', ...mount],
    ['f:initContainers', ...mount],
  ];
}

/** Which parts of a workload some client declares. What a webhook adds has no owner. */
export class Ownership {
  /** False when the object carries no field managers, and so cannot show that anything is unowned. */
  readonly tracked: boolean;
  private readonly managed: unknown[];
  private readonly lastApplied: Pick<KubeObject, 'kind' | 'body'>;

  constructor(object: KubeObject) {
    const spec = podSpecPath(object).map((step) => `f:${step}`);
    this.managed = listOf(dig(object.body, 'metadata', 'managedFields')).map((entry) =>
      dig(entry, 'fieldsV1', ...spec),
    );
    this.tracked = this.managed.some(isMap);
    // A client-side apply that declares what is already there changes nothing, and so comes to own nothing.
    this.lastApplied = {
      kind: object.kind,
      body: mapOf(jsonAnnotation(object, 'kubectl.kubernetes.io/last-applied-configuration')),
    };
  }

  /** The item's fields that a client declares, or undefined when none declares the item. */
  declaredFields(addition: Addition): Set<string> | undefined {
    const owned = this.managed
      .flatMap((fields) => managedPaths(addition).map((path) => dig(fields, ...path)))
      .filter(isMap);
    const applied = slotOf(this.lastApplied, addition)?.item;
    if (owned.length === 0 && !applied) return undefined;
    return new Set([
      ...owned.flatMap((fields) => Object.keys(fields).map((key) => key.slice(2))),
      ...Object.keys(applied ?? {}),
    ]);
  }
}
