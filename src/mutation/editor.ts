import { dig, type Fields, isMap, listOf } from '../model/fields.ts';
import { type KubeObject, podSpecPath } from '../model/object.ts';
import { type Path, setKey } from '../yaml/node.ts';
import { type Addition, keyOf } from './addition.ts';

export const CONTAINER_LISTS = ['containers', 'initContainers'] as const;

interface Operation {
  op: 'add' | 'remove' | 'replace';
  path: Path;
  value?: unknown;
}

/** RFC 6902. */
export type JsonPatch = { op: string; path: string; value?: unknown }[];

/** Where an addition belongs, and the item that is there now. */
export interface Slot {
  list: Path;
  /** -1 when there is none. */
  index: number;
  item: Fields | undefined;
}

/** Undefined when the addition's container is gone, or the field is not a list. */
export function slotOf(object: Pick<KubeObject, 'kind' | 'body'>, addition: Addition): Slot | undefined {
  const find = (list: Path, { field, value }: ReturnType<typeof keyOf>): Slot | undefined => {
    const items = dig(object.body, ...list) ?? [];
    if (!Array.isArray(items)) return undefined;
    const index = items.findIndex((item) => dig(item, field) === value);
    const item: unknown = items[index];
    return { list, index, item: isMap(item) ? item : undefined };
  };
  const spec = podSpecPath(object);
  if (addition.container === undefined) return find([...spec, addition.list], keyOf(addition));
  const name = { field: 'name', value: addition.container };
  const container = CONTAINER_LISTS.map((list) => find([...spec, list], name)).find((slot) => slot?.item);
  return container && find([...container.list, container.index, addition.list], keyOf(addition));
}

export function isVacant(object: KubeObject, addition: Addition): boolean {
  return slotOf(object, addition)?.index === -1;
}

function applied(value: unknown, [step, ...rest]: Path, operation: Operation): unknown {
  if (step === undefined) return value;
  if (Array.isArray(value)) {
    const items = listOf(value);
    if (rest.length > 0) return items.with(Number(step), applied(items[Number(step)], rest, operation));
    if (operation.op === 'remove') return items.toSpliced(Number(step), 1);
    return items.toSpliced(Number(step), operation.op === 'add' ? 0 : 1, operation.value);
  }
  const copy: Fields = isMap(value) ? { ...value } : {};
  if (rest.length === 0 && operation.op === 'remove') delete copy[step];
  else setKey(copy, String(step), rest.length > 0 ? applied(dig(copy, step), rest, operation) : operation.value);
  return copy;
}

/** Changes an object by small operations, and keeps them as a patch. The original is left as it was. */
export class Editor {
  private readonly operations: Operation[] = [];

  constructor(public object: KubeObject) {}

  get patch(): JsonPatch {
    const escape = (step: string | number): string => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`;
    return this.operations.map((operation) => ({ ...operation, path: operation.path.map(escape).join('') }));
  }

  /** Appends, or inserts at `index`. Returns false when its slot is taken or gone. */
  add(addition: Addition, index: number = Infinity): boolean {
    const slot = slotOf(this.object, addition);
    if (!slot || slot.item) return false;
    const items = dig(this.object.body, ...slot.list);
    if (Array.isArray(items))
      this.apply({ op: 'add', path: [...slot.list, Math.min(index, items.length)], value: addition.item });
    else this.apply({ op: 'add', path: slot.list, value: [addition.item] });
    return true;
  }

  /** Empties the addition's slot. The API server stores no empty list, so removing the last item removes the list. */
  remove(addition: Addition): void {
    const slot = slotOf(this.object, addition);
    if (!slot?.item) return;
    const isLast = listOf(dig(this.object.body, ...slot.list)).length === 1;
    this.apply({ op: 'remove', path: isLast ? slot.list : [...slot.list, slot.index] });
  }

  /** Changes the item in the addition's slot. */
  update(addition: Addition, change: (item: Fields) => Fields): void {
    const slot = slotOf(this.object, addition);
    if (slot?.item) this.apply({ op: 'replace', path: [...slot.list, slot.index], value: change(slot.item) });
  }

  /** Takes fields out of the item in the addition's slot. */
  removeFields(addition: Addition, fields: readonly string[]): void {
    const slot = slotOf(this.object, addition);
    for (const field of fields) {
      if (slot?.item && Object.hasOwn(slot.item, field))
        this.apply({ op: 'remove', path: [...slot.list, slot.index, field] });
    }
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

export function withAdditions(object: KubeObject, additions: readonly Addition[]): KubeObject {
  const editor = new Editor(object);
  for (const addition of additions) editor.add(addition);
  return editor.object;
}

export function withoutAdditions(object: KubeObject, additions: readonly Addition[]): KubeObject {
  const editor = new Editor(object);
  for (const addition of additions) editor.remove(addition);
  return editor.object;
}
