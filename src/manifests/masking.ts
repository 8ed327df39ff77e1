import { textOf } from '../model/fields.ts';
import { memoized } from '../model/lookup.ts';
import { MASK, maskCredentials, namesCredential } from '../text/credentials.ts';
import { LIMITS } from '../text/limits.ts';
import type { ListNode, MapNode, ScalarNode, YamlNode } from '../yaml/node.ts';
import { type DocumentText, splitDocuments } from '../yaml/parse.ts';
import { Lines, offsetsInScalar } from '../yaml/position.ts';
import { parseRoots } from './document.ts';
import type { InputFile } from './input.ts';

type Range = [start: number, end: number];

// These name or request a credential, and hold none.
const HARMLESS_KEYS = /^(?:key|subPath|cmp-guard\/token|existingSecret|createSecret)$/;
const KEYED_VALUE = /^([\s-]*["']?([\w./-]{1,100})["']?:[ \t]+)([^\s#|>[{].*)$/;
const SECRET_KIND = /kind\\?["']?:\s*\\?["']?Secret\b/;
const DEEPEST_EMBEDDING = 3;

function isCredentialKey(key: string): boolean {
  return namesCredential(key) && !HARMLESS_KEYS.test(key);
}

function holdsSecret({ value }: MapNode, key: string, child: YamlNode): boolean {
  if (value.kind === 'Secret' && !['apiVersion', 'kind', 'type', 'metadata'].includes(key)) return true;
  if (key.endsWith('/last-applied-configuration') || key === 'secretGenerator') return true;
  if (key === 'extra') return child.kind === 'map';
  // A variable, a Helm parameter, or an operation on a Secret.
  if (key === 'value' || key === 'string')
    return namesCredential(textOf(value.name)) || /^\/(?:stringData|data)\b/.test(textOf(value.path));
  return child.kind === 'scalar' && isCredentialKey(key);
}

function followsCredentialFlag({ value }: ListNode, index: number): boolean {
  const flag = textOf(value[index - 1]);
  return /^--[\w-]{1,80}$/.test(flag) && namesCredential(flag) && !/^[-$]/.test(textOf(value[index]));
}

/** The parts of one text that must not be shown. */
class Secrets {
  readonly ranges: Range[] = [];
  private readonly visited = { open: new Set<YamlNode>(), secret: new Set<YamlNode>() };

  constructor(
    private readonly text: string,
    private readonly depth: number = 0,
  ) {
    try {
      for (const root of parseRoots(text, depth > 0)) this.visit(root, false);
    } catch {
      // What does not parse cannot be told apart, so a Secret is hidden whole.
      if (SECRET_KIND.test(text)) this.ranges.push([0, text.length]);
    }
  }

  private visit(node: YamlNode, secret: boolean): void {
    // An alias leads back to a node that was seen, perhaps where it was no secret.
    const visited = this.visited[secret ? 'secret' : 'open'];
    if (node.shared && visited.has(node)) return;
    if (node.shared) visited.add(node);
    if (node.kind === 'list')
      for (const [index, item] of node.items.entries()) this.visit(item, secret || followsCredentialFlag(node, index));
    else if (node.kind === 'map')
      for (const [key, { node: child }] of node.entries) this.visit(child, secret || holdsSecret(node, key, child));
    else if (!secret) this.visitEmbedded(node);
    else if (typeof node.value !== 'boolean' && node.end > node.start) this.ranges.push([node.start, node.end]);
  }

  /** Helm values, a plugin.yaml or a manifest in a string. */
  private visitEmbedded(scalar: ScalarNode): void {
    const text = textOf(scalar.value);
    if (this.depth >= DEEPEST_EMBEDDING || text.length > LIMITS.sourceText * 8 || !/:\s|":/.test(text)) return;
    const inner = new Secrets(text, this.depth + 1).ranges.toSorted((a, b) => a[0] - b[0]);
    // Each end is placed by the last character before it, as white space has no place of its own.
    const lasts = inner.map(([start, end]) => start + Math.max(0, text.slice(start, end).trimEnd().length - 1));
    const starts = offsetsInScalar(
      this.text,
      scalar,
      inner.map(([start]) => start),
    );
    const ends = offsetsInScalar(this.text, scalar, lasts);
    starts.forEach((start, index) => this.ranges.push([start, (ends[index] ?? scalar.end) + 1]));
  }
}

/** For comments and templates, where there are only lines to go by. */
function maskLine(line: string, above: string): string {
  const [, opening = '', key = ''] = KEYED_VALUE.exec(line.length > 4000 ? '' : line.replace(/^(\s*)#/, '$1 ')) ?? [];
  const named = key === 'value' && namesCredential(/name:\s*["']?([\w.-]+)/.exec(above.slice(0, 400))?.[1] ?? '');
  return named || (isCredentialKey(key) && !/^(?:true\b|false\b|\*\*\*)/.test(line.slice(opening.length)))
    ? line.slice(0, opening.length) + MASK
    : maskCredentials(line);
}

const secretsOf = memoized(({ start, text }: DocumentText): Range[] =>
  new Secrets(text).ranges.map(([from, to]): Range => [start + from, start + to]).sort((a, b) => a[0] - b[0]),
);

/** A text line by line, with Secret data and literal credentials hidden. Only the documents that are shown are parsed. */
export class MaskedText {
  private readonly lines: Lines;
  private readonly documents: DocumentText[];

  constructor(private readonly text: string) {
    this.lines = new Lines(text);
    this.documents = [...splitDocuments(text)];
  }

  /** From 1. `column` is where a column of the original line has moved to. */
  line(number: number, column: number = 1): { text: string; column: number } {
    const { start, end } = this.lines.span(number);
    const document = this.documents.findLast((each) => each.start <= start);
    const hidden = document ? secretsOf(document).filter(([from, to]) => from < end && to > start) : [];
    const above = this.lines.span(Math.max(1, number - 1));
    const shown = (upTo: number): string => {
      let [result, at] = ['', start];
      for (const [from, to] of hidden) {
        if (from >= upTo || to <= at) continue;
        const open = this.text.slice(at, Math.max(at, from));
        const indent = /^\s*/.exec(this.text.slice(Math.max(at, from), upTo))?.[0] ?? '';
        result += open + indent + MASK;
        at = Math.min(to, upTo);
      }
      return maskLine(result + this.text.slice(at, upTo), this.text.slice(above.start, above.end));
    };
    const text = shown(end);
    const before = shown(Math.min(end, start + column - 1));
    // A column inside what is hidden moves to the start of the mask.
    const inside = hidden.some(([from, to]) => from < start + column - 1 && start + column - 1 < to);
    return { text, column: Math.min(before.length - (inside ? MASK.length : 0), text.length) + 1 };
  }
}

export const maskedFile = memoized((file: InputFile) => new MaskedText(file.text));
