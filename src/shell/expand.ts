import { LIMITS } from '../text/limits.ts';
import { isKnown, UNKNOWN } from '../text/unknown.ts';
import type { Word } from './command.ts';
import { type Ast, forEachExpansion } from './syntax.ts';

/** What expanding a word needs from the shell that is running. */
export interface Expander {
  variable(name: string, offset: number, use: { quoted: boolean; guarded: boolean }): string | undefined;
  /** The positional parameters from $1, if known. */
  readonly parameters: readonly Word[] | undefined;
  /** The script has set IFS. */
  readonly splitsOddly: boolean;
  assign(name: string): void;
  substitute(script: Ast.ParsedScript | undefined, optional: boolean): void;
  badSubstitution(what: string, offset: number): void;
}

const BASH_OPERATIONS: Partial<Record<string, string>> = {
  Replace: '${name/pattern/text}',
  Slice: '${name:offset}',
  CaseModification: '${name^^} or ${name,,}',
  Transform: '${name@…}',
};

/** The variables that an arithmetic expression may change. */
export function assignedIn(expression: string): string[] {
  return /=|\+\+|--/.test(expression) ? [...new Set(expression.match(/(?<![$\w{])[A-Za-z_]\w*/g))].slice(0, 20) : [];
}

/** Runs the substitutions and notes the variables of something whose own value does not matter. */
export function touch(node: Ast.SyntaxNode, shell: Expander, guarded: boolean): void {
  forEachExpansion(node, (part) => valueOf(part, shell, true, guarded));
}

function parameter(part: Ast.ParameterExpansionPart, shell: Expander, quoted: boolean, guarded: boolean): string {
  const { operation } = part;
  const bashOnly = part.index
    ? 'an array index'
    : part.prefix === '!'
      ? '${!name}'
      : BASH_OPERATIONS[operation?.type ?? ''];
  if (bashOnly && !guarded) shell.badSubstitution(bashOnly, part.pos);
  const operator = operation?.type === 'Default' ? operation.operator : undefined;
  const hasDefault = operator !== undefined && !operator.endsWith('?');
  const use = { quoted: quoted || operator?.endsWith('+') === true, guarded: guarded || hasDefault };
  const value = shell.variable(part.parameter, part.pos, use);
  if (operation) touch(operation, shell, true);
  const keeps =
    !operation || (operator !== undefined && !operator.endsWith('+') && Boolean(value) && isKnown(value ?? ''));
  if (!keeps && operator?.endsWith('=')) shell.assign(part.parameter);
  return keeps && !part.prefix && !part.index ? (value ?? UNKNOWN) : UNKNOWN;
}

function valueOf(part: Ast.SyntaxNode, shell: Expander, quoted: boolean, guarded: boolean): string {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return part.value;
    case 'DoubleQuoted':
    case 'LocaleString':
      return part.parts.reduce((text, inner) => bounded(text + valueOf(inner, shell, true, guarded)), '');
    case 'SimpleExpansion':
      return shell.variable(part.text.slice(1), part.pos, { quoted, guarded }) ?? UNKNOWN;
    case 'ParameterExpansion':
      return parameter(part, shell, quoted, guarded);
    case 'CommandExpansion':
    case 'ArithmeticCommandExpansion':
    case 'ProcessSubstitution':
      shell.substitute(part.script, guarded);
      return UNKNOWN;
    default:
      touch(part, shell, true);
      if (part.type === 'ArithmeticExpansion') for (const name of assignedIn(part.text)) shell.assign(name);
      return UNKNOWN;
  }
}

/** A variable that doubles itself in each line would otherwise fill the memory. */
function bounded(text: string): string {
  return text.length > LIMITS.scriptText ? UNKNOWN : text;
}

function withHome(word: Ast.Word, text: string, shell: Expander): string {
  if (!word.text.startsWith('~')) return text;
  const home = /^~(?:\/|$)/.test(text) ? shell.variable('HOME', word.pos, { quoted: true, guarded: true }) : undefined;
  return (home ?? UNKNOWN) + text.slice(1);
}

/** The one string that a word gives where nothing is split, as in an assignment. */
export function expandText(word: Ast.Word, shell: Expander, guarded: boolean = false): string {
  const text = word.parts?.reduce((sum, part) => bounded(sum + valueOf(part, shell, true, guarded)), '') ?? word.value;
  return withHome(word, text, shell);
}

const WHOLE_VARIABLE = /^"?\$(?:(\w+|\?)|\{(\w+)(?::?[-?][^{}]*)?\})"?$/;

/** The variable that a word with this unknown value consists of. */
export function wholeVariable(word: Ast.Word, value: string): string | undefined {
  const found = value === UNKNOWN ? WHOLE_VARIABLE.exec(word.text) : undefined;
  return found?.[1] ?? found?.[2];
}

const NEVER_SPLIT = new Set(['SingleQuoted', 'AnsiCQuoted', 'LocaleString', 'ProcessSubstitution']);

/** The arguments that a word becomes. */
export function expandWord(word: Ast.Word, shell: Expander, guarded: boolean): Word[] {
  const offset = word.pos;
  if (!word.parts) return [{ text: withHome(word, word.value, shell), splits: !isKnown(word.value), offset }];
  if (shell.parameters && /^"\$(?:@|\{@\})"$/.test(word.text))
    return shell.parameters.map((each) => ({ ...each, offset }));
  let text = '';
  let splits = false;
  for (const part of word.parts) {
    let value = valueOf(part, shell, false, guarded);
    if (part.type === 'DoubleQuoted') splits ||= /\$\{?@|\[@\]/.test(part.text);
    else if (part.type === 'Literal') splits ||= !isKnown(value);
    else if (!NEVER_SPLIT.has(part.type)) {
      if (shell.splitsOddly) value = UNKNOWN;
      if (word.parts.length === 1 && !/[\0*?[]/.test(value)) {
        return value.split(/\s+/).flatMap((field) => (field ? [{ text: field, splits: false, offset }] : []));
      }
      if (/[\s*?[]/.test(value)) value = UNKNOWN;
      splits ||= !isKnown(value);
    }
    text = bounded(text + value);
  }
  return [{ text: withHome(word, text, shell), splits, offset, variable: wholeVariable(word, text) }];
}
