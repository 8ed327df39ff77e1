import { isDeepStrictEqual } from 'node:util';
import { dig, type Fields, listOf, mapOf } from '../model/fields.ts';
import { fieldNamesOf, type FieldRef } from '../model/object.ts';
import { type Document, parseRoots } from '../sources/files/document.ts';
import type { InputFile } from '../sources/files/input.ts';
import type { SourceMap } from '../sources/files/source-map.ts';
import { childOf, setKey, type YamlNode } from '../yaml/node.ts';
import { applyEdits, Inserter } from './insertion.ts';

/** An item to append to a list of an object. */
export interface ListAddition {
  /** The pod spec or container that has the list. */
  owner: FieldRef;
  field: string;
  item: unknown;
}

/** The YAML node in a file that receives new items. */
interface Destination {
  document: Document;
  /** The map that has the list. For a JSON patch, the list of operations. */
  node: YamlNode;
  field: string | undefined;
  /** Set when `field` is a map that the file lacks. It is the key of the list in that map. */
  innerField?: string;
  depth: number;
  items: unknown[];
}

function destinationOf({ owner, field, item }: ListAddition, sourceMap: SourceMap): Destination | undefined {
  const traced = sourceMap.trace(owner);
  if (!traced || traced.document.within || traced.document.file.referenced) return undefined;
  const { document, origin } = traced;
  let node: YamlNode | undefined = document.root;
  for (const step of origin.path) node = node?.shared ? undefined : childOf(node, step);
  if (!node || node.shared) return undefined;
  const depth = origin.path.length;
  const isPodSpec = typeof owner.path.at(-1) === 'string';
  if (node.kind === 'list' && isPodSpec && depth === 0) {
    return {
      document,
      node,
      field: undefined,
      depth,
      items: [{ op: 'add', path: `/${[...owner.path, field].join('/')}/-`, value: item }],
    };
  }
  const names = fieldNamesOf(owner.object);
  const key = isPodSpec ? names.podListKey(field) : field;
  const lastKey = names.podSpecKeys.at(-1);
  // Values with no repoServer, or an ArgoCD resource with no spec.repo, trace to their root.
  if (isPodSpec && lastKey !== undefined && origin.path.at(-1) !== lastKey) {
    for (const step of names.podSpecKeys.slice(0, -1)) node = childOf(node, step);
    const inNewMap = { field: lastKey, innerField: key, depth: depth + names.podSpecKeys.length - 1, items: [item] };
    return node?.kind === 'map' && !node.shared ? { document, node, ...inNewMap } : undefined;
  }
  // A stock container is not in the file, so it traces to some nearby node. Do not edit that node.
  const isSame = isPodSpec ? depth > 0 : dig(node.value, 'name') === dig(owner.object.body, ...owner.path, 'name');
  return node.kind === 'map' && isSame ? { document, node, field: key, depth, items: [item] } : undefined;
}

/** The value that a node should have after the edit: its old value plus the new items. */
function expectedValue(node: YamlNode, destinations: ReadonlyMap<number, Destination[]>): unknown {
  if (node.kind === 'scalar') return node.value;
  const here =
    destinations.get(node.start)?.filter((each) => each.node.kind === node.kind && each.node.end === node.end) ?? [];
  if (node.kind === 'list')
    return [...node.items.map((item) => expectedValue(item, destinations)), ...here.flatMap(({ items }) => items)];
  const value: Fields = {};
  for (const [key, entry] of node.entries) setKey(value, key, expectedValue(entry.node, destinations));
  for (const { field = '', innerField, items } of here)
    setKey(
      value,
      field,
      innerField ? { ...mapOf(value[field]), [innerField]: items } : [...listOf(value[field]), ...items],
    );
  return value;
}

/** The edited text. Undefined unless parsing it again gives exactly the old values plus the additions. */
function verifiedEdit(file: InputFile, destinations: readonly Destination[]): string | undefined {
  const inSameField = (a: Destination, b: Destination): boolean => a.node === b.node && a.field === b.field;
  const firsts = destinations.filter((each) => destinations.find((other) => inSameField(each, other)) === each);
  const edits = firsts.map((first) => {
    const { document, node, field, innerField, items, depth } = first;
    const lists = destinations
      .filter((each) => inSameField(each, first))
      .map((each) => [each.innerField ?? '', each.items] as const);
    const inserter = new Inserter(
      file.text,
      /^[[{\s]*"/.test(file.text.slice(document.root.start, document.root.start + 200)),
    );
    if (node.kind === 'list') return inserter.intoList(node, items, depth);
    if (node.kind !== 'map' || !field) return undefined;
    const edit = inserter.intoField(node, field, innerField ? Object.fromEntries(lists) : items, depth);
    // The inserter sees an empty map, to which an earlier edit has given a field.
    const needsComma = node.entries.size === 0 && firsts.find((each) => each.node === node) !== first;
    return edit && needsComma ? { ...edit, text: `, ${edit.text}` } : edit;
  });
  if (edits.includes(undefined)) return undefined;
  const text = applyEdits(
    file.text,
    edits.flatMap((edit) => edit ?? []),
  );
  const byStart = new Map<number, Destination[]>();
  for (const each of destinations) byStart.set(each.node.start, [...(byStart.get(each.node.start) ?? []), each]);
  try {
    const values = (source: string, additions: typeof byStart): unknown[] =>
      parseRoots(source).map((root) => expectedValue(root, additions));
    return isDeepStrictEqual(values(text, new Map()), values(file.text, byStart)) ? text : undefined;
  } catch {
    return undefined;
  }
}

/** Writes repairs into the files' texts. Each workload's additions are made together or not at all. */
export class FileEditor {
  private readonly accepted = new Map<InputFile, Destination[]>();
  readonly texts = new Map<InputFile, string>();

  constructor(private readonly sourceMap: SourceMap) {}

  /** Returns false, and changes nothing, if any addition cannot be written safely. */
  add(additions: readonly ListAddition[]): boolean {
    const planned = new Map<InputFile, Destination[]>();
    for (const addition of additions) {
      const destination = destinationOf(addition, this.sourceMap);
      if (!destination) return false;
      const { file } = destination.document;
      const all =
        planned.get(file) ?? (this.accepted.get(file) ?? []).map((each) => ({ ...each, items: [...each.items] }));
      planned.set(file, all);
      const same = all.find(
        ({ node, field, innerField }) =>
          node === destination.node && field === destination.field && innerField === destination.innerField,
      );
      // Two overlays of one base may need the same addition. Write it once.
      if (same)
        same.items.push(
          ...destination.items.filter((item) => !same.items.some((other) => isDeepStrictEqual(other, item))),
        );
      else all.push(destination);
    }
    const texts = [...planned].map(([file, destinations]) => [file, verifiedEdit(file, destinations)] as const);
    if (texts.some(([, text]) => text === undefined)) return false;
    for (const [file, destinations] of planned) this.accepted.set(file, destinations);
    for (const [file, text] of texts) this.texts.set(file, text ?? file.text);
    return true;
  }
}
