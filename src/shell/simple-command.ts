import { isKnown, UNKNOWN } from '../text/unknown.ts';
import { BASH_BUILTINS, DECLARATIONS, obscure, PROGRAM_BUILTINS, reportsState, STATE_BUILTINS } from './builtins.ts';
import type { Word } from './command.ts';
import { type Expander, expandText, expandWord, touch, wholeVariable } from './expand.ts';
import { hereDocument, redirected } from './redirect.ts';
import type { Scope } from './scope.ts';
import { type Context, flowOf, type State } from './state.ts';
import type { Ast } from './syntax.ts';

/** The ways back into the interpreter. */
export interface Walker {
  node(node: Ast.SyntaxNode, context: Context, state: State): boolean;
  subshell(node: Ast.SyntaxNode, context: Context, state: State): boolean;
  script(text: string, context: Context, state: State): void;
}

const TESTS = new Set(['test', '[']);

/** Expands and runs the words of one command. */
export class SimpleCommand implements Expander {
  private program: string | undefined;
  private standsAlone = false;
  /** In `x=$(cmd)` the substitution's status is the command's. */
  private assignsOnly = false;
  private input: string | undefined;

  constructor(
    private readonly walker: Walker,
    private readonly context: Context,
    private readonly state: State,
  ) {}

  get parameters(): readonly Word[] | undefined {
    return this.state.parameters;
  }

  get splitsOddly(): boolean {
    return this.state.scope.binds('IFS');
  }

  variable(name: string, offset: number, use: { quoted: boolean; guarded: boolean }): string | undefined {
    const { scope, parameters } = this.state;
    if (/^[1-9]$/.test(name)) {
      return !parameters || parameters.some((word) => word.splits)
        ? UNKNOWN
        : (parameters[Number(name) - 1]?.text ?? '');
    }
    if (name === 'PWD') return scope.directory;
    if (!/^[A-Za-z_]/.test(name)) return UNKNOWN;
    if (!scope.binds(name)) {
      const { program, standsAlone } = this;
      const certain = this.context.needed && !this.state.mayHaveLeft;
      this.context.host.read({ name, offset, quoted: use.quoted, guarded: use.guarded, certain, program, standsAlone });
    } else if (this.program && !use.quoted) {
      // A copy splits into words just as the original would.
      const origin = scope.originOf(name);
      const { program, standsAlone } = this;
      if (origin)
        this.context.host.read({
          name: origin,
          offset,
          quoted: false,
          guarded: false,
          certain: false,
          program,
          standsAlone,
        });
    }
    const value = scope.get(name);
    this.context.host.spend(1 + ((value?.length ?? 0) >> 6));
    return value;
  }

  assign(name: string): void {
    this.state.scope = this.state.scope.set(name, UNKNOWN, false);
  }

  substitute(script: Ast.ParsedScript | undefined, optional: boolean): void {
    if (!script) return;
    const context: Context = { ...this.context, stdout: 'discarded', exempt: true, fallback: false, masked: false };
    context.captured = this.assignsOnly;
    context.last = this.assignsOnly && (this.context.last || (this.state.errexit && !this.context.exempt));
    if (optional) context.certain = context.needed = false;
    this.walker.subshell(script, context, this.state);
  }

  badSubstitution(what: string, offset: number): void {
    const fatal = this.context.needed && this.context.decisive && !this.state.mayHaveLeft;
    this.context.host.bashism({ what, offset, fatal });
  }

  /** Returns whether the command does a job, as opposed to asking a question. */
  run(command: Ast.Command): boolean {
    const { state } = this;
    this.assignsOnly = !command.name;
    this.context.host.spend(command.suffix.length + ((command.prefix.length + 1) * state.scope.size) / 4);
    const declares =
      DECLARATIONS.has(command.name?.value ?? '') && !command.args.every(({ text }) => /^-\w+$/.test(text));
    if (command.name && declares) return this.declare(command.name, command.args);
    const words = this.expand(command);
    const context = redirected(command.redirects, this.context, state, this);
    this.input = hereDocument(command.redirects);
    let scope = state.scope;
    for (const assignment of command.prefix) {
      if (assignment.type !== 'Assignment') continue;
      scope = this.assigned(assignment, scope, words.length > 0 || state.allexport);
      if (words.length === 0) state.scope = scope;
    }
    if (words.length === 1 && words[0]?.text === 'exec') state.rewired = true;
    return this.dispatch(words, scope, context, true) && !(this.assignsOnly && command.prefix.some(substitutes));
  }

  private expand(command: Ast.Command): Word[] {
    const words = command.name ? expandWord(command.name, this, false) : [];
    this.program = words[0]?.text;
    // Under set -u even a test of an unset variable ends the script.
    const guarded = TESTS.has(this.program ?? '') && !this.state.nounset;
    for (const argument of command.args) {
      if (argument.type !== 'Word') continue;
      this.standsAlone = argument.parts?.length === 1 && !/^-[^=]*$/.test(words.at(-1)?.text ?? '');
      const expanded = expandWord(argument, this, guarded);
      this.context.host.spend(expanded.length);
      for (const word of expanded) words.push(word);
    }
    this.program = undefined;
    this.standsAlone = false;
    return words;
  }

  private assigned(assignment: Ast.Assignment, scope: Scope, exporting: boolean): Scope {
    this.context.host.spend(1 + scope.size / 4);
    let text: string = UNKNOWN;
    if (assignment.value.type === 'Word') text = expandText(assignment.value, this);
    else touch(assignment.value, this, false);
    const copied = assignment.value.type === 'Word' ? wholeVariable(assignment.value, text) : undefined;
    return scope.set(
      assignment.name,
      assignment.append || assignment.index ? UNKNOWN : text,
      exporting,
      copied && scope.originOf(copied),
    );
  }

  private declare(name: Ast.Word, args: readonly Ast.CommandArgument[]): boolean {
    const { state, context } = this;
    if (BASH_BUILTINS.has(name.value)) this.bashBuiltin({ text: name.value, splits: false, offset: name.pos }, context);
    // An exported function is a program to child shells, and a reference or an attribute changes later assignments.
    if (args.some(({ text }) => /^-\w{0,9}[filnu]/.test(text))) {
      obscure(state, context);
      return true;
    }
    const exporting = name.value === 'export' || state.allexport || args.some((arg) => /^-\w{0,9}x/.test(arg.text));
    for (const arg of args) {
      if (arg.type === 'Assignment') {
        state.scope = this.assigned(arg, state.scope, exporting);
        continue;
      }
      const [variable = '', ...value] = expandText(arg, this).split('=');
      context.host.spend(1 + state.scope.size / 4);
      if (!isKnown(variable)) obscure(state, context);
      else if (value.length > 0) state.scope = state.scope.set(variable, value.join('='), exporting);
      else if (!variable.startsWith('-')) state.scope = state.scope.set(variable, state.scope.get(variable), exporting);
    }
    return true;
  }

  private bashBuiltin(name: Word, context: Context): void {
    context.host.bashism({ what: `"${name.text}"`, offset: name.offset, fatal: flowOf(context, this.state).essential });
  }

  private dispatch(words: readonly Word[], scope: Scope, context: Context, functions: boolean): boolean {
    const { state } = this;
    const [name, ...args] = words;
    if (!name) return true;
    const defined = functions ? state.functions.get(name.text) : undefined;
    if (defined) return this.call(defined.body, args, scope, { ...context, host: defined.host });
    if (BASH_BUILTINS.has(name.text)) this.bashBuiltin(name, context);
    switch (name.text) {
      case 'exec':
        context.host.spend(args.length);
        if (args[0]?.text.startsWith('-')) obscure(state, context);
        else if (args.length > 0) {
          this.dispatch(args, scope, { ...context, last: true, depth: context.depth + 1 }, false);
          state.left = state.mayHaveLeft = 'exit';
        }
        return true;
      case 'command':
        context.host.spend(args.length);
        if (args[0]?.text === 'command') return false;
        // Behind `command`, a mistake in `set` does not end the shell.
        if (args[0]?.text === 'set') return this.dispatch(args, scope, { ...context, decisive: false }, false);
        if (!args[0]?.text.startsWith('-')) return this.dispatch(args, scope, context, false);
        return context.host.run({
          words: [{ ...name, text: 'type' }, ...args],
          builtin: true,
          flow: flowOf(context, state),
          scope,
        });
      case '.':
      case 'source':
        return this.include(args[0], context);
      case 'eval':
        obscure(state, context);
        return false;
      default:
        return this.start(name, args, scope, context);
    }
  }

  private start(name: Word, args: Word[], scope: Scope, context: Context): boolean {
    const builtin = STATE_BUILTINS.get(name.text);
    if (builtin ? reportsState(name.text, args) : DECLARATIONS.has(name.text)) {
      context.host.run({ words: [name, ...args], builtin: true, flow: flowOf(context, this.state), scope });
      if (!builtin) {
        if (args.some(({ text }) => !text.startsWith('-'))) obscure(this.state, context);
        return true;
      }
    }
    if (builtin) {
      context.host.spend((args.length * scope.size) / 4);
      builtin(args, this.state, context);
      return name.text !== 'read' && name.text !== 'hash';
    }
    if (name.text === 'printf' && args[0]?.text === '-v') this.assign(args[1]?.text ?? '');
    const equals = TESTS.has(name.text) ? args.find(({ text }) => text === '==') : undefined;
    if (equals) context.host.bashism({ what: 'the == operator of test', offset: equals.offset, fatal: false });
    const flow = flowOf(context, this.state);
    return context.host.run({
      words: [name, ...args],
      builtin: PROGRAM_BUILTINS.has(name.text),
      flow,
      scope: scope.exported(),
      input: this.input,
    });
  }

  private call(body: Ast.SyntaxNode, args: Word[], scope: Scope, context: Context): boolean {
    const { state } = this;
    const { parameters, scope: before } = state;
    Object.assign(state, { parameters: args, scope });
    this.walker.node(body, context, state);
    // `local` is not tracked, so whatever the function set may be the caller's variable or not.
    Object.assign(state, { parameters, scope: before.maybe(state.scope) });
    return returned(state);
  }

  private include(file: Word | undefined, context: Context): boolean {
    const included = file && context.host.include(file, this.state.scope, flowOf(context, this.state));
    if (included) this.walker.script(included.text, { ...context, host: included.host }, this.state);
    else obscure(this.state, context);
    return returned(this.state);
  }
}

/** Ends a function or a sourced file. Either may have been a question. */
function returned(state: State): false {
  if (state.left === 'return') state.left = undefined;
  if (state.mayHaveLeft === 'return') state.mayHaveLeft = undefined;
  return false;
}

function substitutes(node: Ast.Assignment | Ast.Redirection): boolean {
  return node.type === 'Assignment' && /\$\(|`/.test(node.text);
}
