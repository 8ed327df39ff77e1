import { forEachChild, parse, type ParsedScript, type SyntaxNode } from 'unbash';
import { cachedByText } from '../text/cache.ts';
import { LimitError, LIMITS } from '../text/limits.ts';
import type { Bashism } from './command.ts';

export type * as Ast from 'unbash';

export interface Syntax {
  script: ParsedScript;
  error?: { message: string; offset: number; fatal: boolean };
  /** What dash cannot even parse. */
  bashisms: Bashism[];
}

function bashOnly(node: SyntaxNode, text: string): string | undefined {
  switch (node.type) {
    case 'ProcessSubstitution':
      return `process substitution ${node.operator}(…)`;
    case 'HereString':
      return 'a here-string (<<<)';
    case 'ArrayValue':
      return 'an array';
    case 'ArithmeticFor':
      return 'for ((…))';
    case 'Pipeline':
      return node.operators.includes('|&') ? 'the |& operator' : undefined;
    case 'Function':
      return /^function\s/.test(text.slice(node.pos, node.pos + 9)) ? 'the "function" keyword' : undefined;
    default:
      return undefined;
  }
}

/** A shell parses line by line, so it never sees a fault that comes after a successful exit. */
function firstWayOut(text: string): number {
  const found = /\bexec[ \t]+[^\s\d<>]|\b(?:exit|return)(?:[ \t]{1,9}[0$"]|[ \t]{0,9}(?:[;}]|$))/m.exec(text);
  const lineEnd = found ? text.indexOf('\n', found.index) : -1;
  return lineEnd < 0 ? Infinity : lineEnd;
}

const MOST_AREA = LIMITS.scriptText * 5;

/** The parser's time grows with length times nesting, so refuse a text with deep or long runs of openers before it starts. */
function checkNesting(text: string): void {
  let depth = 0;
  let area = 0;
  let from = 0;
  for (const { 0: bracket, index } of text.matchAll(/[(){}]/g)) {
    area += depth * (index - from);
    from = index;
    depth = bracket === '(' || bracket === '{' ? depth + 1 : Math.max(0, depth - 1);
    if (depth > LIMITS.shellDepth) throw new LimitError('shell nesting', LIMITS.shellDepth);
    if (area > MOST_AREA) throw new LimitError("a script's length times its nesting", MOST_AREA);
  }
}

function parsed(text: string): ParsedScript {
  checkNesting(text);
  // Its time also grows with the square of the here-documents on one line.
  if (text.split('<<', LIMITS.listItems + 2).length > LIMITS.listItems + 1)
    throw new LimitError('the number of here-documents', LIMITS.listItems);
  try {
    return parse(text);
  } catch (error) {
    // It bounds the depth of everything but functions that define functions.
    throw error instanceof RangeError ? new LimitError('shell nesting', LIMITS.shellDepth) : error;
  }
}

function analyse(text: string): Syntax {
  const syntax: Syntax = { script: parsed(text), bashisms: [] };
  const wayOut = firstWayOut(text);
  // Shells parse `backticks` only when they reach them, and go on if that fails.
  const visit = (node: SyntaxNode, depth: number, deferred: boolean): void => {
    if (depth > LIMITS.shellDepth * 6) throw new LimitError('shell nesting', LIMITS.shellDepth);
    const [error] = node.type === 'Script' ? (node.errors ?? []) : [];
    if (error && /depth|nest/i.test(error.message)) throw new LimitError('shell nesting', LIMITS.shellDepth);
    if (error) syntax.error ??= { message: error.message, offset: error.pos, fatal: !deferred && error.pos <= wayOut };
    const what = bashOnly(node, text);
    if (what) syntax.bashisms.push({ what, offset: node.pos, fatal: !deferred && node.pos <= wayOut });
    const defers = node.type === 'HereDocBody' || (node.type === 'CommandExpansion' && node.text.startsWith('`'));
    forEachChild(node, (child) => visit(child, depth + 1, deferred || defers));
  };
  visit(syntax.script, 0, false);
  return syntax;
}

const analyseOnce = cachedByText(LIMITS.sourceText * 1.5, analyse);

/** Throws LimitError for a script that is too long or too deep. */
export function syntaxOf(text: string): Syntax {
  if (text.length > LIMITS.scriptText) throw new LimitError('the length of a script', LIMITS.scriptText);
  return analyseOnce(text);
}

/** Visits the outermost expansions under a node. */
export function forEachExpansion(node: SyntaxNode, visit: (part: SyntaxNode) => void): void {
  forEachChild(node, (child) => {
    if (/^(?:Simple|Parameter|Command|ArithmeticCommand)Expansion$|^ProcessSubstitution$/.test(child.type))
      visit(child);
    else forEachExpansion(child, visit);
  });
}
