import { textOf } from '../model/fields.ts';
import { memoized } from '../model/lookup.ts';
import { MASK, maskCredentials, namesCredential } from '../text/credentials.ts';
import type { YamlNode } from '../yaml/node.ts';
import { type DocumentText, parseDocument, splitDocuments } from '../yaml/parse.ts';
import { Lines } from '../yaml/position.ts';
import type { InputFile } from './input.ts';

type Range = [start: number, end: number];

// These name or request a credential, and hold none.
const HARMLESS_KEYS = /^(?:key|subPath|cmp-guard\/token|existingSecret|createSecret)$/;
const KEYED_VALUE = /^([\s-]*["']?([\w./-]{1,100})["']?:[ \t]+)([^\s#|>[{].*)$/;

function isCredentialKey(key: string): boolean {
  return namesCredential(key) && !HARMLESS_KEYS.test(key);
}

function* secretRanges(node: YamlNode, secret: boolean, visited: Set<YamlNode>): Generator<Range> {
  if (node.kind === 'scalar') {
    if (secret && typeof node.value !== 'boolean' && node.end > node.start) yield [node.start, node.end];
    return;
  }
  // An alias leads back to a node that was seen, perhaps where it was no secret.
  if (node.shared && !secret && visited.has(node)) return;
  if (node.shared) visited.add(node);
  if (node.kind === 'list') {
    for (const item of node.items) yield* secretRanges(item, secret, visited);
    return;
  }
  const isSecret = node.value.kind === 'Secret';
  for (const [key, { node: child }] of node.entries) {
    const isData = isSecret && !['apiVersion', 'kind', 'type', 'metadata'].includes(key);
    const isCopy =
      key.endsWith('/last-applied-configuration') ||
      key === 'secretGenerator' ||
      (key === 'extra' && child.kind === 'map');
    const isValue = (key === 'value' || key === 'string') && namesCredential(textOf(node.value.name));
    yield* secretRanges(
      child,
      secret || isData || isCopy || isValue || (child.kind === 'scalar' && isCredentialKey(key)),
      visited,
    );
  }
}

/** For YAML that is embedded in a string, where there are only lines to go by. */
function maskLine(line: string, above: string): string {
  const [, opening = '', key = ''] = KEYED_VALUE.exec(line.length > 4000 ? '' : line) ?? [];
  const named = key === 'value' && namesCredential(/name:\s*["']?([\w.-]+)/.exec(above.slice(0, 400))?.[1] ?? '');
  return named || (isCredentialKey(key) && !/^(?:true|false)\b/.test(line.slice(opening.length)))
    ? opening + MASK
    : maskCredentials(line);
}

/** A text that parses, line by line, with Secret data and literal credentials hidden. */
export class MaskedText {
  private readonly lines: Lines;
  private readonly hidden = new Map<number, Range[]>();

  constructor(private readonly text: string) {
    this.lines = new Lines(text);
    for (const part of splitDocuments(text)) {
      for (const range of rangesIn(part)) {
        const [first, last] = [range[0], range[1] - 1].map((offset) => this.lines.position(offset).line);
        for (let line = first ?? 1; line <= (last ?? 0); line++) {
          const ranges = this.hidden.get(line) ?? [];
          this.hidden.set(line, ranges);
          ranges.push(range);
        }
      }
    }
  }

  /** From 1. `column` is where a column of the original line has moved to. */
  line(number: number, column: number = 1): { text: string; column: number } {
    const { start, end } = this.lines.span(number);
    const shown = (upTo: number): string => {
      let [result, at] = ['', start];
      for (const [from, to] of (this.hidden.get(number) ?? []).toSorted((a, b) => a[0] - b[0])) {
        if (from >= upTo || to <= at) continue;
        result +=
          from < at ? (/^\s*/.exec(this.text.slice(at, upTo))?.[0] ?? '') + MASK : this.text.slice(at, from) + MASK;
        at = Math.min(to, upTo);
      }
      const above = this.lines.span(Math.max(1, number - 1));
      return maskLine(result + this.text.slice(at, upTo), this.text.slice(above.start, above.end));
    };
    return { text: shown(end), column: shown(Math.min(end, start + column - 1)).length + 1 };
  }

  toString(): string {
    const count = this.lines.position(this.text.length).line;
    return Array.from({ length: count }, (_, index) => this.line(index + 1).text).join('\n');
  }
}

function rangesIn(part: DocumentText): Range[] {
  try {
    const root = parseDocument(part);
    return root ? [...secretRanges(root, false, new Set())] : [];
  } catch {
    // What does not parse cannot be told apart, so a Secret is hidden whole.
    return /kind["']?:\s*["']?Secret/.test(part.text) ? [[part.start, part.start + part.text.length]] : [];
  }
}

export const maskedFile = memoized((file: InputFile) => new MaskedText(file.text));
