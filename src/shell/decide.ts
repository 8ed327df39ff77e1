// Branches whose condition is known, as in a script that is told by its first argument which job to do.

import { isKnown } from '../text/unknown.ts';
import { type Expander, expandText } from './expand.ts';
import type { Ast } from './syntax.ts';

const PLAIN_PATTERN = /^(?:\*|["']?[\w./-]*["']?)$/;

/** The items of a `case` that may run, and whether they surely do. */
export function chosenItems(node: Ast.Case, shell: Expander): { items: readonly Ast.CaseItem[]; sure: boolean } {
  const subject = expandText(node.word, shell, true);
  const plain = node.items.every(
    ({ pattern, terminator }) => pattern.every(({ text }) => PLAIN_PATTERN.test(text)) && !terminator?.includes('&'),
  );
  if (!plain || !isKnown(subject)) return { items: node.items, sure: false };
  const item = node.items.find(({ pattern }) => pattern.some(({ text, value }) => text === '*' || value === subject));
  return { items: item ? [item] : [], sure: true };
}

/** The answer of a clause such as `[ "$1" = init ]`, when it compares a known parameter with a plain word. */
export function knownAnswer(clause: Ast.CompoundList, shell: Expander): boolean | undefined {
  const [only, another] = clause.commands;
  const command = only?.command;
  if (another || command?.type !== 'Command' || command.name?.value !== '[' || command.args.length !== 4)
    return undefined;
  const [left, operator, right] = command.args;
  if (left?.type !== 'Word' || right?.type !== 'Word' || !/^!?=$/.test(operator?.text ?? '')) return undefined;
  if (!/^"\$\{?\d\}?"$/.test(left.text) || !/^["']?[\w./-]+["']?$/.test(right.text)) return undefined;
  const value = expandText(left, shell, true);
  return isKnown(value) ? (value === right.value) === (operator?.text === '=') : undefined;
}
