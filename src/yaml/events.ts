import { type Event, parseEvents, YAMLException } from 'js-yaml';
import { LimitError, LIMITS } from '../text/limits.ts';
import { YamlError } from './node.ts';

export interface Parsed {
  events: Event[];
  /** The text that the events index, which may differ from the input by a few insertions. */
  text: string;
  /** Maps an offset in `text` to the input. */
  original: (offset: number) => number;
}

interface Insertion {
  at: number;
  text: string;
}

const MOST_RETRIES = 500;
const MOST_REREAD_CHARACTERS = 1_500_000;

/** js-yaml follows YAML 1.2 and refuses some text that Go reads. These insertions make both read the same. */
function mendsFor(text: string, reason: string, at: number): Insertion[] {
  if (reason === 'deficient indentation') return [{ at: text.lastIndexOf('\n', at - 1) + 1, text: ' '.repeat(32) }];
  if (text[at] === '#' && /["'\]}[{,|>+-]/.test(text[at - 1] ?? '')) return [{ at, text: ' ' }];
  if (reason.startsWith('missed comma') && /^-[,\]}]/.test(text.slice(at, at + 2))) {
    return [at + 1, at].map((side) => ({ at: side, text: "'" }));
  }
  return [];
}

/** Go stops at the end of a flow or indented root node, and never sees the text after it. */
function endsRoot(text: string, at: number): boolean {
  const first = /^( *)(?!#|---|%)(\S)/m.exec(text);
  const column = at - text.lastIndexOf('\n', at - 1) - 1;
  return first !== null && first.index < at && ('{['.includes(first[2] ?? '') || column < (first[1]?.length ?? 0));
}

export function readEvents(input: string, ignoreTrailingText: boolean): Parsed {
  const made: Insertion[] = [];
  const original = (offset: number): number =>
    made.reduceRight(
      (at, insertion) => (at > insertion.at ? Math.max(insertion.at, at - insertion.text.length) : at),
      offset,
    );
  let text = input;
  for (let reread = 0; ; reread += text.length) {
    try {
      return { events: parseEvents(text, { maxDepth: LIMITS.yamlDepth }), text, original };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      if (error.reason.includes('maxDepth')) throw new LimitError('YAML nesting', LIMITS.yamlDepth);
      const at = error.mark?.position ?? 0;
      const mends = mendsFor(text, error.reason, at);
      if (mends.length === 0) {
        if (
          !ignoreTrailingText ||
          at >= text.length ||
          !error.reason.startsWith('end of the stream') ||
          !endsRoot(text, at)
        ) {
          throw new YamlError(error.reason, original(at));
        }
        text = text.slice(0, at);
      }
      if (made.length > MOST_RETRIES || reread > Math.max(MOST_REREAD_CHARACTERS, input.length * 4)) {
        throw new LimitError('the number of under-indented YAML lines', made.length);
      }
      for (const mend of mends) text = text.slice(0, mend.at) + mend.text + text.slice(mend.at);
      made.push(...mends);
    }
  }
}
