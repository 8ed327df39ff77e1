import { isKnown, UNKNOWN } from '../text/unknown.ts';
import type { VariableRead } from './command.ts';
import { type Context, flowOf, useBashism, withRole } from './context.ts';
import { join } from './join.ts';
import { attempt, merge, nextState } from './outcome.ts';
import { afterChild, type Outcome, type State } from './state.ts';
import { type Stream, withStream } from './streams.ts';
import type { Ast } from './syntax.ts';

// The shell updates these variables itself, so an assigned value does not last.
const VOLATILE = /^(?:S?RANDOM|SECONDS|LINENO|OPTIND|OPTARG|REPLY|MAPFILE|PIPESTATUS|BASH_REMATCH|_)$/;

export type Use = Pick<VariableRead, 'quoted' | 'guarded'> & {
  /** It has an operator such as `:-`, so `set -u` does not reject it. */
  defaulted?: boolean;
};

/** Tracks the side effects of expanding one command: the substitutions that run, and the variables read and set. */
export class Expansion {
  /** The program whose argument is being expanded, and whether that argument is one part that follows no flag. */
  argumentOf: Pick<VariableRead, 'program' | 'standsAlone'> = { program: undefined, standsAlone: false };
  /** The outcome of the last command substitution. A command with no name, such as `x=$(…)`, gets its status. */
  substituted: Outcome | undefined;
  private aborted: Outcome = {};

  constructor(
    public context: Context,
    public state: State,
  ) {}

  /** Adds the failures of the expansion itself to the outcome of the command. */
  finish(outcome: Outcome): Outcome {
    return merge(outcome, this.aborted);
  }

  /** Reads a variable. Undefined when it is known to be unset. */
  variable(name: string, offset: number, use: Use): string | undefined {
    const value = /^[A-Za-z_]/.test(name) ? this.named(name, offset, use) : this.special(name);
    this.context.host.spend('item');
    this.context.host.spend('expandedCharacter', value?.length ?? 0);
    const { nounset } = this.state.options;
    if (nounset === false || use.defaulted) return value;
    if (nounset && (value === undefined || this.appearsUnset(name)))
      this.exitIfUnset(name, offset, value === undefined);
    else if (value === undefined || value === UNKNOWN) this.mayAbort();
    return value;
  }

  assign(name: string, text: string = UNKNOWN): void {
    const { scope, options } = this.state;
    this.context.host.spend('copiedEntry', scope.size);
    this.state = { ...this.state, scope: scope.set(name, text, options.allexport) };
  }

  /** Runs the script of `$(…)` or `<(…)`, or with `keepsStdout` that of `>(…)`. Returns what it prints. */
  substitute(script: Ast.ParsedScript | undefined, keepsStdout: boolean): string {
    if (!script) return UNKNOWN;
    const { state, context } = this;
    const stream: Stream = { kind: keepsStdout ? 'unknown' : 'discarded' };
    const descriptors = withStream(state.descriptors, keepsStdout ? 0 : 1, stream);
    // bash turns errexit off in a substitution (bash 5.2 manual, inherit_errexit). dash keeps it (v0.5.12, evalbackcmd
    // in src/eval.c).
    const options = { ...state.options, errexit: state.options.errexit === false ? false : undefined };
    const inner: Context = {
      ...withRole(context, { fallback: false, masked: false, guards: false, last: false }),
      errexitApplies: context.errexitApplies || undefined,
    };
    this.substituted = context.walker.subshell(script, inner, { ...state, descriptors, options });
    this.state = afterChild(state, nextState(this.substituted) ?? state);
    const [only, another] = script.commands;
    const isPlain =
      only?.command.type === 'Command' && !another && !state.functions.has(only.command.name?.value ?? '');
    const printed = isPlain && !this.substituted.failure ? context.host.printed(stream) : undefined;
    return printed?.replace(/(?<!\n)\n+$/, '') ?? UNKNOWN;
  }

  /** Expands something that the shell may skip, such as the default in `${name:-default}`. */
  mayExpand(expand: () => void): void {
    const { state, context, substituted } = this;
    this.context = withRole(context, { certain: false });
    expand();
    if (this.substituted !== substituted) this.substituted = { success: state, failure: state };
    this.context = context;
    this.state = join(state, this.state);
  }

  /** Uses a form of `${…}` that dash rejects with "Bad substitution" (v0.5.12, src/expand.c). */
  bashOnly(what: string, offset: number): void {
    const { success = this.state, failure } = useBashism(what, offset, this.context, this.state);
    this.exitOn(failure);
    this.state = success;
  }

  /** Whether no known input sets the variable. An unknown source, such as the image, still may. */
  appearsUnset(name: string): boolean {
    return /^[A-Za-z_]/.test(name) && this.state.scope.get(name) === undefined;
  }

  /** Records that the shell exits if this variable is unset, as with `set -u` or `${name:?}`. */
  exitIfUnset(name: string, offset: number, sure: boolean): void {
    const flow = flowOf(this.context, this.state);
    this.context.host.unsetVariable(name, { offset, flow }, sure);
    const { success, failure } = attempt(this.state, flow, sure);
    this.exitOn(failure);
    this.state = success;
  }

  mayAbort(): void {
    this.exitOn(this.state);
  }

  private exitOn(failure: State | undefined): void {
    this.aborted = merge(this.aborted, { exitFailure: failure });
  }

  private special(name: string): string | undefined {
    const { parameters, succeeded, scope } = this.state;
    if (name === '?') return succeeded ? '0' : UNKNOWN;
    if (name === '0') return scope.binds('BASH_ARGV0') ? UNKNOWN : (scope.binding(name)?.text ?? UNKNOWN);
    if (!parameters || parameters.some((word) => word.splits)) return UNKNOWN;
    if (name === '#') return String(parameters.length);
    if (name === '*' || name === '@')
      return scope.binds('IFS') ? UNKNOWN : parameters.map(({ text }) => text).join(' ');
    return /^[1-9]\d*$/.test(name) ? parameters[Number(name) - 1]?.text : UNKNOWN;
  }

  private named(name: string, offset: number, { quoted, guarded }: Use): string | undefined {
    const { scope } = this.state;
    const { host, role } = this.context;
    if (name === 'PWD') return isKnown(scope.directory) && !scope.binds(name) ? scope.directory : UNKNOWN;
    if (!scope.binds(name)) {
      host.read({ name, offset, quoted, guarded, certain: role.certain, ...this.argumentOf });
      // A variable that no manifest sets may still come from the image, a Service or a webhook.
      return scope.get(name) ?? (host.lacksVariable(name) ? undefined : UNKNOWN);
    }
    // An unquoted copy splits into words like the original, so report it as a read of the original.
    const origin = this.argumentOf.program && !quoted ? scope.originOf(name) : undefined;
    if (origin) host.read({ name: origin, offset, quoted, guarded: false, certain: false, ...this.argumentOf });
    return VOLATILE.test(name) ? UNKNOWN : scope.get(name);
  }
}
