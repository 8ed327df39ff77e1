import type { Fields } from '../model/fields.ts';
import type { ListNode, MapNode, YamlNode } from '../yaml/node.ts';
import { indented, toInlineYaml, toYaml } from '../yaml/write.ts';

/** Replaces the text from `start` to `end`. That range is empty, except when a list replaces a null. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
  /** Of two edits at one offset, the deeper comes first. */
  depth: number;
}

/** Adds items to lists in a YAML or JSON text, and keeps the text's style. */
export class Inserter {
  private readonly newline: string;
  /** One level of indentation. Empty for a text on one line. */
  private readonly step: string;

  constructor(
    private readonly text: string,
    /** Whether to write JSON and not YAML. */
    private readonly json: boolean,
  ) {
    this.newline = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
    this.step = /[\r\n]([ \t]+)\S/.exec(text)?.[1] ?? '';
  }

  /**
   * Appends to the list under a key, and creates the list if needed. Given a map of lists, it creates that map.
   * Undefined if that cannot be done safely.
   */
  intoField(map: MapNode, key: string, items: unknown[] | Fields, depth: number): TextEdit | undefined {
    const entry = map.entries.get(key);
    if (entry?.node.kind === 'list' && Array.isArray(items)) return this.intoList(entry.node, items, depth + 1);
    if (entry && (entry.node.value !== null || entry.node.shared)) return undefined;
    if (entry && (map.flow || entry.node.end > entry.node.start)) {
      const { start, end } = entry.node;
      return end > start ? { start, end, depth, text: this.inline(items) } : undefined;
    }
    if (map.flow) {
      const last = [...map.entries.values()].at(-1);
      const member = (indent: string | undefined): string =>
        `${this.json ? JSON.stringify(key) : key}: ${this.inline(items, indent)}`;
      return this.intoBrackets(
        map,
        last && { start: last.keyStart, node: last.node },
        (indent) => [member(indent)],
        depth,
      );
    }
    const column = this.columnOf(entry?.keyStart ?? map.start);
    const list = indented(toYaml(items), column + (Array.isArray(items) ? this.listIndent(map) : 2));
    return this.after(
      entry ? entry.keyStart + 1 : map.end,
      entry ? list : `${' '.repeat(column)}${key}:\n${list}`,
      depth,
    );
  }

  intoList(list: ListNode, items: readonly unknown[], depth: number): TextEdit | undefined {
    if (list.shared) return undefined;
    if (!list.flow) return this.after(list.end, indented(toYaml(items), this.columnOf(list.start)), depth);
    const last = list.items.at(-1);
    return this.intoBrackets(
      list,
      last && { start: last.start, node: last },
      (indent) => items.map((item) => this.inline(item, indent)),
      depth,
    );
  }

  private intoBrackets(
    parent: YamlNode,
    last: { start: number; node: YamlNode } | undefined,
    members: (indent: string | undefined) => string[],
    depth: number,
  ): TextEdit | undefined {
    if (!last) return { start: parent.start + 1, end: parent.start + 1, depth, text: members(undefined).join(', ') };
    if (last.node.shared) return undefined;
    const lead = this.text.slice(last.start - this.columnOf(last.start), last.start);
    const indent = /^[ \t]*$/.test(lead) ? lead : undefined;
    const comma = this.json && !this.step ? ',' : ', ';
    const separator = indent === undefined ? comma : `,${this.newline}${indent}`;
    return { start: last.node.end, end: last.node.end, depth, text: separator + members(indent).join(separator) };
  }

  /** Pass the line's `indent` to get multi-line JSON. */
  private inline(value: unknown, indent?: string): string {
    if (!this.json) return toInlineYaml(value);
    return indent === undefined
      ? JSON.stringify(value)
      : JSON.stringify(value, null, this.step).replaceAll('\n', this.newline + indent);
  }

  /** Inserts whole lines after the line that contains the offset `end`. */
  private after(end: number, lines: string, depth: number): TextEdit {
    const rest = /[^\r\n]*/y;
    rest.lastIndex = end;
    // A block scalar ends after its last line break.
    const atLineStart = /[\r\n]/.test(this.text[end - 1] ?? '');
    const at = atLineStart ? end : end + (rest.exec(this.text)?.[0].length ?? 0);
    return {
      start: at,
      end: at,
      depth,
      text: (atLineStart ? lines : `\n${lines.slice(0, -1)}`).replaceAll('\n', this.newline),
    };
  }

  private columnOf(offset: number): number {
    let start = offset;
    while (start > 0 && !/[\r\n]/.test(this.text[start - 1] ?? '')) start--;
    return offset - start;
  }

  /** How far this map indents its lists below their keys. Two spaces if it has no list yet. */
  private listIndent(map: MapNode): number {
    const existing = [...map.entries.values()].find(({ node }) => node.kind === 'list' && !node.flow && !node.shared);
    return existing ? this.columnOf(existing.node.start) - this.columnOf(existing.keyStart) : 2;
  }
}

export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  let [result, at] = ['', 0];
  for (const edit of edits.toSorted((a, b) => a.start - b.start || b.depth - a.depth)) {
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at);
}
