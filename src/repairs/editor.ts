import { dig, type Fields, isMap, listOf } from '../model/fields.ts';
import { containersOf, type KubeObject, podSpecPath } from '../model/object.ts';
import { type Path, setKey } from '../yaml/node.ts';
import type { Addition } from './addition.ts';

export interface Operation {
  op: 'add' | 'remove';
  path: Path;
  value?: unknown;
}

/** Where an addition belongs, and the item that now stands for it there. */
export interface Slot {
  list: Path;
  /** -1 when there is none. */
  index: number;
  item: Fields | undefined;
}

export function itemOf(addition: Addition): Fields {
  return 'volume' in addition ? addition.volume : addition.mount;
}

/** Volumes are identified by name and mounts by path, as they are for every Kubernetes client. */
export function keyOf(addition: Addition): string {
  return 'volume' in addition ? addition.volume.name : `${addition.container}:${addition.mount.mountPath}`;
}

/** Undefined when the addition's container is gone, or its list is no list. */
export function slotOf(object: Pick<KubeObject, 'kind' | 'body'>, addition: Addition): Slot | undefined {
  const spec = podSpecPath(object);
  const find = (list: Path, field: string, wanted: string): Slot | undefined => {
    const items = dig(object.body, ...list) ?? [];
    if (!Array.isArray(items)) return undefined;
    const index = items.findIndex((item) => dig(item, field) === wanted);
    const item: unknown = items[index];
    return { list, index, item: isMap(item) ? item : undefined };
  };
  if ('volume' in addition) return find([...spec, 'volumes'], 'name', addition.volume.name);
  const container = ['containers', 'initContainers']
    .map((list) => find([...spec, list], 'name', addition.container))
    .find((slot) => slot?.item);
  return container && find([...container.list, container.index, 'volumeMounts'], 'mountPath', addition.mount.mountPath);
}

export function mountedVolumes(object: KubeObject): Set<unknown> {
  return new Set(
    containersOf(object)
      .flatMap((container) => listOf(dig(container, 'volumeMounts')))
      .map((mount) => dig(mount, 'name')),
  );
}

/** A StatefulSet's claim templates count too. */
export function declaredVolumes(object: KubeObject): Set<unknown> {
  return new Set([
    ...listOf(dig(object.body, ...podSpecPath(object), 'volumes')).map((volume) => dig(volume, 'name')),
    ...listOf(dig(object.body, 'spec', 'volumeClaimTemplates')).map((claim) => dig(claim, 'metadata', 'name')),
  ]);
}

export function mountsUndeclaredVolume(object: KubeObject): boolean {
  const declared = declaredVolumes(object);
  return [...mountedVolumes(object)].some((name) => !declared.has(name));
}

function applied(value: unknown, [step, ...rest]: Path, operation: Operation): unknown {
  if (step === undefined) return value;
  if (Array.isArray(value)) {
    const items = listOf(value);
    if (rest.length > 0) return items.with(Number(step), applied(items[Number(step)], rest, operation));
    return operation.op === 'add'
      ? items.toSpliced(Number(step), 0, operation.value)
      : items.toSpliced(Number(step), 1);
  }
  const copy: Fields = isMap(value) ? { ...value } : {};
  if (rest.length === 0 && operation.op === 'remove') delete copy[step];
  else setKey(copy, String(step), rest.length > 0 ? applied(dig(copy, step), rest, operation) : operation.value);
  return copy;
}

/** Changes an object by small operations, and keeps them as a patch. The original is left as it was. */
export class Editor {
  readonly operations: Operation[] = [];

  constructor(public object: KubeObject) {}

  /** Appends, or inserts at `index`. Returns false when its place is taken or gone. */
  add(addition: Addition, index: number = Infinity): boolean {
    const slot = slotOf(this.object, addition);
    if (!slot || slot.item) return false;
    const list = dig(this.object.body, ...slot.list);
    if (Array.isArray(list))
      this.apply({ op: 'add', path: [...slot.list, Math.min(index, list.length)], value: itemOf(addition) });
    else this.apply({ op: 'add', path: slot.list, value: [itemOf(addition)] });
    return true;
  }

  /** Removes the item, or just one of its fields. */
  remove(addition: Addition, field?: string): void {
    const slot = slotOf(this.object, addition);
    if (!slot?.item || (field !== undefined && !Object.hasOwn(slot.item, field))) return;
    this.apply({ op: 'remove', path: [...slot.list, slot.index, ...(field === undefined ? [] : [field])] });
  }

  annotate(name: string, value: string | undefined): void {
    const { metadata } = this.object.body;
    if (dig(metadata, 'annotations', name) === value) return;
    if (value === undefined) this.apply({ op: 'remove', path: ['metadata', 'annotations', name] });
    else if (isMap(dig(metadata, 'annotations')))
      this.apply({ op: 'add', path: ['metadata', 'annotations', name], value });
    else if (isMap(metadata) && !metadata.annotations)
      this.apply({ op: 'add', path: ['metadata', 'annotations'], value: { [name]: value } });
  }

  private apply(operation: Operation): void {
    this.operations.push(operation);
    this.object = { ...this.object, body: applied(this.object.body, operation.path, operation) as Fields };
  }
}

/** RFC 6902. */
export function toJsonPatch(operations: readonly Operation[]): { op: string; path: string; value?: unknown }[] {
  const escape = (step: string | number): string => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`;
  return operations.map((operation) => ({ ...operation, path: operation.path.map(escape).join('') }));
}
