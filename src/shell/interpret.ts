import { LimitError, LIMITS } from '../text/limits.ts';
import { UNKNOWN } from '../text/unknown.ts';
import { obscure } from './builtins.ts';
import type { Flow, Host, Word } from './command.ts';
import { chosenItems, knownAnswer } from './decide.ts';
import { assignedIn, touch } from './expand.ts';
import { redirected } from './redirect.ts';
import type { Scope } from './scope.ts';
import { SimpleCommand, type Walker } from './simple-command.ts';
import { type Context, failsProcess, flowOf, type Options, type State } from './state.ts';
import { type Ast, syntaxOf } from './syntax.ts';

export interface Start {
  scope: Scope;
  flow: Flow;
  parameters: readonly Word[];
  options: Options;
}

/** Follows a script without running it, and tells the host what it would do. */
export function interpret(text: string, host: Host, { scope, flow, parameters, options }: Start): void {
  const state: State = {
    scope,
    parameters,
    functions: new Map(),
    errexit: options.errexit,
    pipefail: options.pipefail,
    allexport: options.allexport,
    nounset: options.nounset,
    lastpipe: false,
    rewired: false,
    left: undefined,
    mayHaveLeft: undefined,
  };
  const { certain, essential, onFailure, masked, fallback, stdin, stdout } = flow;
  const place = { needed: certain || essential, decisive: essential, last: true, exempt: false };
  script(text, { certain, onFailure, masked, fallback, stdin, stdout, host, depth: 0, ...place }, state);
}

const walker: Walker = { node: walk, subshell, script };

function script(text: string, context: Context, state: State): void {
  const syntax = syntaxOf(text);
  const decisive = context.needed && context.decisive && !state.mayHaveLeft;
  if (syntax.error) {
    context.host.syntaxError(syntax.error.message, syntax.error.offset, decisive && syntax.error.fatal);
    return obscure(state, context);
  }
  context.host.spend(syntax.bashisms.length);
  for (const found of syntax.bashisms) context.host.bashism({ ...found, fatal: decisive && found.fatal });
  walk(syntax.script, context, state);
}

/** Returns whether the node does a job, as opposed to asking a question. */
function walk(node: Ast.SyntaxNode, outer: Context, state: State): boolean {
  if (outer.depth > LIMITS.shellDepth * 4) throw new LimitError('shell nesting', LIMITS.shellDepth);
  outer.host.spend(1);
  if (node.type === 'Command') return new SimpleCommand(walker, outer, state).run(node);
  const context = { ...outer, depth: outer.depth + 1 };
  switch (node.type) {
    case 'Script':
    case 'CompoundList':
      return sequence(node.commands, context, state);
    case 'AndOr':
      return andOr(node, context, state);
    case 'Pipeline':
      return pipeline(node, context, state);
    case 'BraceGroup':
      return walk(node.body, context, state);
    case 'Subshell':
      return subshell(node.body, context, state);
    case 'Redirected':
      return walk(node.command, redirected(node.redirects, context, state, expander(context, state)), state);
    case 'Function':
      if (node.name.value === 'command_not_found_handle') obscure(state, context);
      context.host.spend(state.functions.size / 4);
      state.functions = new Map(state.functions).set(node.name.value, { body: node.body, host: context.host });
      return true;
    default:
      control(node, context, state);
      return false;
  }
}

function control(node: Ast.SyntaxNode, context: Context, state: State): void {
  switch (node.type) {
    case 'If':
      return conditional(node, context, state);
    case 'Case': {
      const { items, sure } = chosenItems(node, expander(context, state));
      for (const { body } of items) (sure ? walk : branch)(body, context, state);
      return;
    }
    case 'While':
      walk(node.clause, tested(context), state);
      return branch(node.body, { ...context, last: false }, state);
    case 'For':
    case 'Select':
      for (const word of node.wordlist ?? []) touch(word, expander(context, state), true);
      state.scope = state.scope.set(node.name.value, UNKNOWN, state.allexport);
      return branch(node.body, { ...context, last: false }, state);
    case 'ArithmeticFor':
      return branch(node.body, { ...context, last: false }, state);
    case 'TestCommand':
    case 'ArithmeticCommand': {
      const flow = flowOf(context, state);
      const what = node.type === 'TestCommand' ? '[[ … ]]' : '((…))';
      const shell = expander(context, state);
      touch(node, shell, !state.nounset);
      if (node.type === 'ArithmeticCommand') for (const name of assignedIn(node.body)) shell.assign(name);
      context.host.bashism({ what, offset: node.pos, fatal: flow.essential && node.type === 'TestCommand' });
      context.host.run({
        words: [{ text: '[[', splits: false, offset: node.pos }],
        builtin: true,
        flow,
        scope: state.scope,
      });
      return;
    }
    default:
      obscure(state, context);
  }
}

function conditional(node: Ast.If, context: Context, state: State): void {
  // Whether every clause so far is known to be false.
  let sure = true;
  for (const { clause, then } of [node, ...node.elif]) {
    const answer = knownAnswer(clause, expander(context, state));
    if (answer === false) continue;
    if (answer && sure) return void walk(then, context, state);
    (sure ? walk : branch)(clause, tested(context), state);
    branch(then, context, state);
    sure = false;
  }
  if (node.else && sure) walk(node.else, context, state);
  else if (node.else) branch(node.else, { ...context, fallback: context.last && context.certain }, state);
}

function expander(context: Context, state: State): SimpleCommand {
  return new SimpleCommand(walker, context, state);
}

function tested(context: Context): Context {
  return { ...context, last: false, exempt: true, onFailure: 'handled' };
}

function sequence(statements: readonly Ast.Statement[], context: Context, state: State): boolean {
  const early = context.last && statements.length > 1 ? { ...context, last: false } : context;
  let acts = true;
  for (const statement of statements) {
    if (state.left) break;
    if (statement.background) subshell(statement.command, { ...context, last: false, exempt: true }, state);
    else acts = walk(statement.command, statement === statements.at(-1) ? context : early, state);
  }
  return acts;
}

function subshell(node: Ast.SyntaxNode, context: Context, state: State): boolean {
  const decisive = context.decisive && failsProcess(context, state);
  return walk(node, { ...context, decisive, last: true }, { ...state });
}

/** Code that may not run. What it sets is unknown afterwards. */
function branch(node: Ast.SyntaxNode, context: Context, state: State, needed: boolean = false): void {
  const inner = { ...state };
  walk(node, { ...context, certain: false, needed }, inner);
  context.host.spend(inner.scope.size / 4);
  // A branch that leaves hands nothing on.
  if (inner.left !== 'exit') state.scope = state.scope.maybe(inner.scope);
  if (inner.parameters !== state.parameters) state.parameters = undefined;
  state.functions = inner.functions;
  state.errexit &&= inner.errexit;
  state.nounset &&= inner.nounset;
  state.pipefail ||= inner.pipefail;
  state.allexport ||= inner.allexport;
  state.lastpipe = inner.lastpipe;
  state.rewired = inner.rewired;
  state.mayHaveLeft = inner.mayHaveLeft;
}

function lastCommand(node: Ast.SyntaxNode | undefined): Ast.Command | undefined {
  if (node?.type === 'BraceGroup') return lastCommand(node.body.commands.at(-1)?.command);
  return node?.type === 'Command' ? node : undefined;
}

/** What the right-hand side of `||` does about a failure. */
function handling(rescue: Ast.PipelineNode): 'fails' | 'swallowed' | 'handled' {
  const command = lastCommand(rescue);
  const [name, status] = [command?.name?.value ?? '', command?.args[0]?.text];
  if (name === 'exit') return status === '0' ? 'swallowed' : /^[1-9]/.test(status ?? '') ? 'fails' : 'handled';
  return /^(?:(?:\/usr)?\/bin\/)?(?:true|:|echo)$/.test(name) ? 'swallowed' : 'handled';
}

function andOr(node: Ast.AndOr, context: Context, state: State): boolean {
  let sure = true;
  let needed = context.needed;
  let rescueAt = node.operators.indexOf('||');
  const lastRescueAt = node.operators.lastIndexOf('||');
  for (const [index, command] of node.commands.entries()) {
    if (state.left) break;
    if (rescueAt >= 0 && rescueAt < index) rescueAt = node.operators.indexOf('||', index);
    const rescue = rescueAt < 0 ? undefined : node.commands[rescueAt + 1];
    const outcome = rescue && handling(rescue);
    let own = index < node.operators.length ? { ...context, exempt: true } : context;
    if (outcome) own = outcome === 'fails' ? { ...own, last: true } : { ...tested(own), onFailure: outcome };
    if (node.operators[index - 1] === '||') {
      sure = needed = false;
      own = { ...own, fallback: index > lastRescueAt && context.last && context.certain };
    }
    if (sure) sure = walk(command, own, state);
    else branch(command, own, state, needed && own.last);
  }
  return sure;
}

function pipeline(node: Ast.Pipeline, outer: Context, state: State): boolean {
  const negated = node.prefixes.some((prefix) => prefix.type === 'Negation');
  const context = negated ? tested(outer) : outer;
  const final = node.commands.at(-1);
  if (node.commands.length === 1 && final) return walk(final, context, state) && !negated;
  // Without pipefail a failure is lost, but so is the output if this pipeline is what prints the result.
  const printsResult =
    context.last && context.stdout === 'result' && !(final && 'redirects' in final && final.redirects.length > 0);
  let acts = true;
  for (const [index, command] of node.commands.entries()) {
    const own = { ...context };
    if (index > 0) own.stdin = 'pipe';
    if (command !== final) {
      own.stdout = 'pipe';
      own.masked = !state.pipefail && (context.stdout !== 'discarded' || context.captured === true);
      own.decisive &&= state.pipefail || printsResult;
    }
    if (command === final && state.lastpipe) branch(command, own, state);
    else acts = subshell(command, own, state);
  }
  return acts && !negated;
}
