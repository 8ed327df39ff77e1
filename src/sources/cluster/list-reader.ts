import type { Fields } from '../../model/fields.ts';

export interface ItemSink {
  /** `length` is the length of the item's parsed JSON text. */
  take: (item: Fields, length: number) => void;
  /** Keeps only the source types of each item's status. An Application's can be a hundred times the size of its spec. */
  withoutStatus: boolean;
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_MAP = 0x7b;
const CLOSE_MAP = 0x7d;
/** The nesting depth inside an item: `{"items": [{`. */
const ITEM_DEPTH = 3;
/** Enough for a field's indentation and name. */
const HEAD_BYTES = 32;

// The API server sorts the keys of a custom resource, so these two come near the end. In a string the quotes are escaped.
const SOURCE_TYPES = /"sourceTypes?":(?:"\w*"|\[(?:"\w*",?){0,100}\])/g;

/** A status field with nothing but its source types. Empty if it has none. */
function sourceTypesIn(status: Buffer[]): string[] {
  const bytes = Buffer.concat(status);
  const last = bytes.lastIndexOf('"sourceType');
  const found = last < 0 ? null : bytes.toString('latin1', Math.max(0, last - 40), last + 2000).match(SOURCE_TYPES);
  return found ? [`"status":{${found.join().replaceAll(',]', ']')}}`] : [];
}

/**
 * Parses the JSON of a Kubernetes list one item at a time, as the bytes arrive. JSON.parse on a large page would block
 * the event loop for too long. This class only finds where fields end; JSON.parse does the parsing.
 */
export class ListReader {
  /** The list's text without its items. */
  private envelope = '';
  /** The finished fields of the current item. */
  private fields: string[] = [];
  /** The bytes since the last field or item. */
  private pending: Buffer[] = [];
  private depth = 0;
  private inItems = false;
  private inString = false;
  private escaped = false;

  constructor(private readonly sink: ItemSink) {}

  /** This and `end` throw SyntaxError. */
  write(chunk: Buffer): void {
    let from = 0;
    for (let at = this.nextBoundary(chunk, 0); at < chunk.length; at = this.nextBoundary(chunk, from)) {
      if (chunk[at] === OPEN_LIST || chunk[at] === CLOSE_LIST) throw new SyntaxError('an item is not an object');
      const parts = [...this.pending, chunk.subarray(from, at)];
      this.pending = [];
      from = at + 1;
      if (chunk[at] === OPEN_MAP) this.envelope += `${Buffer.concat(parts).toString()}0`;
      else this.fields.push(...(this.isSkipped(parts) ? sourceTypesIn(parts) : [Buffer.concat(parts).toString()]));
      if (chunk[at] === CLOSE_MAP) this.takeItem();
    }
    this.pending.push(chunk.subarray(from));
  }

  /** The list's own fields, with a placeholder for each item. */
  end(): unknown {
    return JSON.parse(this.envelope + Buffer.concat(this.pending).toString());
  }

  /** The offset of the next brace of an item, or comma between its fields. At or past the chunk's end if none. */
  private nextBoundary(chunk: Buffer, from: number): number {
    const { length } = chunk;
    let { depth, inString } = this;
    let at = this.escaped ? from + 1 : from;
    for (; at < length; at++) {
      const byte = chunk[at];
      if (inString) {
        if (byte === QUOTE) inString = false;
        else if (byte === BACKSLASH) at++;
      } else if (byte === QUOTE) inString = true;
      else if (byte === COMMA) {
        if (depth === ITEM_DEPTH && this.inItems) break;
      } else if (byte === OPEN_MAP || byte === OPEN_LIST) {
        if (++depth === ITEM_DEPTH - 1) this.inItems = byte === OPEN_LIST;
        else if (depth === ITEM_DEPTH && this.inItems) break;
      } else if ((byte === CLOSE_MAP || byte === CLOSE_LIST) && depth-- === ITEM_DEPTH && this.inItems) break;
    }
    this.depth = depth;
    this.inString = inString;
    this.escaped = at > length;
    return at;
  }

  private isSkipped(field: Buffer[]): boolean {
    return this.sink.withoutStatus && /^\s*"status"/.test(Buffer.concat(field, HEAD_BYTES).toString('latin1'));
  }

  private takeItem(): void {
    const text = `{${this.fields.join()}}`;
    this.fields = [];
    this.sink.take(JSON.parse(text) as Fields, text.length);
  }
}
