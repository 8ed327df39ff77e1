import { DIRECT, Flow } from '../../shell/flow.ts';
import { interpret } from '../../shell/interpret.ts';
import { join } from '../../shell/join.ts';
import { NO_OPTIONS } from '../../shell/options.ts';
import { andThen, attempt, either, mapStates, merge, nextState } from '../../shell/outcome.ts';
import type { Scope } from '../../shell/scope.ts';
import { afterChild, newProcess, type Outcome, type State } from '../../shell/state.ts';
import { STANDARD_DESCRIPTORS, UNKNOWN_STREAM, withStream } from '../../shell/streams.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { isKnown, UNKNOWN } from '../../text/unknown.ts';
import type { Arg } from '../arg.ts';
import type { Entry } from '../data.ts';
import { atOffset } from '../object.ts';
import { baseName } from '../paths.ts';
import { scriptText } from '../pod/image-file.ts';
import { type Delegation, NOTHING, type ProgramStart, type ScriptStart } from './behaviour.ts';
import type { Call, Run } from './call.ts';
import { type Shell, shOf } from './dialect.ts';
import { FileAccess, filesystemOf, noteUnseenCode, withUnknownFiles } from './files.ts';
import { mayBeFlag } from './flags.ts';
import { identify } from './identity.ts';
import { findOnPath, type Resolution, resolveProgram } from './resolve.ts';
import { concludeFromResult } from './result.ts';
import { withOutputSaved } from './saved-output.ts';
import { checkpointOf, type Script, ScriptGivenUp, ScriptHost, scriptIn, type ShellCommand } from './script-host.ts';

const MAX_NESTED_CALLS = 12;
const BUILTIN: Resolution = { state: 'builtin' };

type Invocation = Pick<Call, 'startedBy' | 'flow'> & Pick<ShellCommand, 'argv'> & Partial<ShellCommand>;

/** The command that a `#!` line starts. Linux passes all that follows the program as one argument. */
export function interpreterOf(text: string): string[] | undefined {
  const [, program, argument] = /^#![ \t]*([^ \t\n]{1,255})[ \t]*([^\n]{0,255})/.exec(text) ?? [];
  return program === undefined ? undefined : [program, argument?.replace(/[ \t]+$/, '') ?? ''].filter(Boolean);
}

function scriptStart(call: Call, { text, secret, ref }: Entry, parent: Shell): Delegation[] | undefined {
  if (secret || text.startsWith('\x7fELF')) return undefined;
  const { command, resolution } = call;
  const file =
    'found' in resolution && !command.text.includes('/') ? { ...command, text: resolution.found.path } : command;
  const words = interpreterOf(text);
  if (!words) {
    // With no #! line a shell runs the file itself, and exec fails.
    const shell = parent === 'bash' ? parent : 'sh';
    return call.startedBy === 'shell'
      ? [{ script: file, isFile: true, shell, parameters: call.args, options: NO_OPTIONS }]
      : undefined;
  }
  if (words.at(-1)?.endsWith('\r')) return undefined;
  const interpreter = words.map((word) => ({ text: word, splits: false, ref: atOffset(ref, 0) }));
  return [{ argv: [...interpreter, file, ...call.args], role: 'exec' }];
}

/** Follows a command line through wrappers, shells and mounted scripts, and notes what it does. Nothing is run. */
class Tracer {
  /** The merged states in which a long-running container may be serving. Its command need not exit to succeed. */
  serving: State | undefined;
  private depth = 0;
  /** The scripts being traced now. This stops endless recursion when a script calls itself. */
  private readonly active = new Set<string>();

  constructor(private readonly run: Run) {}

  call(invocation: Invocation, state: State): Outcome {
    const [command, ...args] = invocation.argv;
    if (!command) return { success: state };
    const call = this.describe(command, args, invocation, state);
    const { resolution, program, flow } = call;
    const started = {
      ...state,
      history: state.history.started(flow),
      lastWasTest: !program || program.isTest === true,
    };
    const { outcome, fails } = this.perform(call, invocation, started);
    const cannotStart = 'evidence' in resolution && resolution.evidence.proved;
    const refused = call.usageErrors.some(({ evidence }) => evidence.proved);
    const surelyStarts =
      resolution.state === 'builtin' || (resolution.state === 'found' && !resolution.found.file.optional);
    const worked = outcome.success && withOutputSaved(call, invocation.savedTo, outcome.success);
    const success = worked && { ...worked, history: worked.history.succeeded(flow, fails || cannotStart || refused) };
    const isLongRunning = this.run.phase === 'start' && !this.run.container.isInit;
    if (isLongRunning && (!call.output || /^(?:argocd-.*|sleep|tail)$/.test(call.name)))
      this.serving = join(this.serving, success);
    if (cannotStart || refused) return { success, failure: started };
    const failure = join(outcome.failure, surelyStarts ? undefined : started);
    return { success, failure: failure && { ...failure, history: failure.history.failed(flow) } };
  }

  private describe(command: Arg, args: Arg[], { startedBy, flow, builtin, input }: Invocation, state: State): Call {
    const { run } = this;
    const { container } = run;
    const [{ scope }, filesystem] = [state, filesystemOf(state)];
    container.pod.budget.spend('call');
    container.pod.budget.spend('parsedEntry', args.length);
    const resolution = builtin ? BUILTIN : resolveProgram(command.text, scope, container, filesystem);
    const { program, identity } = identify(command.text, resolution, run.programs);
    const name = baseName(command.text);
    const call: Call = {
      run,
      name,
      command,
      args,
      startedBy,
      flow,
      scope,
      filesystem,
      input,
      resolution,
      program,
      identity,
      usageErrors: [],
      output: undefined,
      succeeds: undefined,
      facts: new Map(),
    };
    call.usageErrors = [...(program?.usageErrors?.(call) ?? [])].map((each) => ({
      ...each,
      evidence: each.evidence.and(identity),
    }));
    call.output = program?.prints?.(call);
    call.succeeds = identity.proved && call.usageErrors.length === 0 ? program?.succeeds?.(call) : undefined;
    run.calls.push(call);
    return call;
  }

  /** What a call does once it has started. `fails` is true when a file operation is proved to fail. */
  private perform(call: Call, invocation: Invocation, state: State): { outcome: Outcome; fails: boolean } {
    const { run } = this;
    const { resolution, program, identity, command } = call;
    const content = 'found' in resolution && !program ? scriptText(resolution.found.file) : undefined;
    const delegations = content ? scriptStart(call, content, invocation.shell) : program?.runs?.(call);
    const effects = content ? delegations && [] : program?.writes?.(call);
    if (content) call.output = delegations && NOTHING;
    const reads = program?.reads?.(call) ?? [];
    const isPlain = assumedUnless(reads.length === 0 || !call.args.some(mayBeFlag), 'no unknown argument is a flag');
    const files = new FileAccess(run, state, call.flow, identity.and(isPlain));
    for (const { text, ref } of reads)
      files.read(call.filesystem.find(run.container, run.container.absolutePath(call.scope.directory, text)), ref);
    for (const effect of effects ?? []) files.write(effect, command.ref);
    let outcome: Outcome = { success: { ...state, files: files.filesystem } };
    this.depth++;
    for (const delegation of delegations ?? [])
      outcome = andThen(outcome, (now) => this.delegate(delegation, call, now));
    this.depth--;
    const succeeds = content ? delegations && true : call.succeeds;
    if (!succeeds || !files.sure) {
      const failed = join(
        { ...state, files: files.filesystemOnFailure },
        delegations?.length ? nextState(outcome) : undefined,
      );
      outcome = { success: succeeds === false ? undefined : outcome.success, failure: join(failed, outcome.failure) };
    }
    // A missing program writes nothing. Marking the files as unknown would hide later faults.
    const isUnknown = (!effects || !identity.proved) && !(resolution.state === 'missing' && resolution.evidence.proved);
    return {
      outcome: isUnknown ? mapStates(outcome, (end) => withUnknownFiles(run, end)) : outcome,
      fails: files.fails,
    };
  }

  private delegate(delegation: Delegation, parent: Call, state: State): Outcome {
    if (this.depth > MAX_NESTED_CALLS) return this.opaque(state);
    const outcome =
      'argv' in delegation ? this.startProgram(delegation, parent, state) : this.startShell(delegation, parent, state);
    return mapStates(outcome, (end) => ({ ...afterChild(state, end), lastWasTest: true }));
  }

  private startProgram({ argv, env = [], role }: ProgramStart, parent: Call, state: State): Outcome {
    const scope = env.reduce((sum, [name, text]) => sum.set(name, text, true), state.scope);
    if (role === 'exec') {
      const flow = new Flow(parent.flow.role, state.descriptors);
      return this.call({ argv, startedBy: 'program', flow }, { ...state, scope });
    }
    const descriptors = withStream(withStream(state.descriptors, 0, UNKNOWN_STREAM), 1, UNKNOWN_STREAM);
    const { certain } = parent.flow.role;
    const flow = new Flow({ ...parent.flow.role, masked: false, certain: certain && role === 'helper' }, descriptors);
    const outcome = this.call({ argv, startedBy: 'program', flow }, { ...state, scope, descriptors });
    return role === 'helper' ? outcome : either(join(state, nextState(outcome)));
  }

  private startShell(delegation: ScriptStart, parent: Call, state: State): Outcome {
    const { script, isFile, options } = delegation;
    const shell = delegation.shell === 'bash' ? 'bash' : shOf(parent);
    const parameters = delegation.parameters.map(({ text, splits }) => ({ text, splits, offset: 0 }));
    const newFlow = (): Flow => new Flow(parent.flow.role, state.descriptors);
    const hostOf = (source: Script): ScriptHost =>
      new ScriptHost(this.run, source, shell, (command, now) => this.call({ startedBy: 'shell', ...command }, now));
    const follow = (source: Script | undefined, now: State): Outcome => {
      if (!source || this.active.has(source.text)) return this.opaque(now);
      this.active.add(source.text);
      const outcome = this.unlessGivenUp(now, () =>
        interpret(source.text, hostOf(source), parent.flow.role, {
          ...newProcess({ ...now, scope: now.scope.set('0', isFile ? script.text : UNKNOWN, false) }),
          options,
          parameters,
        }),
      );
      this.active.delete(source.text);
      // An outer shell has substituted unknown text into this script, and that text may be any code.
      return isKnown(source.text) || parent.startedBy === 'list'
        ? outcome
        : merge(outcome, either(withUnknownFiles(this.run, now)));
    };
    let started: Outcome = { success: state };
    if (options.pipefail) {
      const flow = newFlow();
      const supported = hostOf({
        text: '',
        ref: atOffset(parent.command.ref, parent.command.ref.offset ?? 0),
      }).bashism('pipefail', { offset: 0, flow });
      if (!supported) started = attempt(state, flow, supported === false);
    }
    if (!isFile) return andThen(started, (now) => follow(script, now));
    return andThen(started, (now) => {
      const { container } = this.run;
      const here = filesystemOf(now).find(container, container.absolutePath(now.scope.directory, script.text));
      // bash looks on PATH too, and sh may be bash.
      const searches = here.state === 'absent' && !script.text.includes('/') && (shell === 'bash' || !shell);
      const onPath = searches ? findOnPath(script.text, now.scope, container, filesystemOf(now)) : here;
      const lookup = onPath.state === 'absent' ? here : onPath;
      const files = new FileAccess(this.run, now, newFlow());
      files.read(lookup, script.ref);
      return andThen(files.outcome(), (opened) => follow(scriptIn(lookup), opened));
    });
  }

  private unlessGivenUp(state: State, follow: () => Outcome): Outcome {
    const [discardRecords, { depth }] = [checkpointOf(this.run), this];
    try {
      return follow();
    } catch (error) {
      if (!(error instanceof ScriptGivenUp)) throw error;
      discardRecords();
      this.depth = depth;
      return this.opaque(state);
    }
  }

  private opaque(state: State): Outcome {
    noteUnseenCode(this.run, state);
    const outcome = either(withUnknownFiles(this.run, state));
    if (this.run.phase === 'start' && !this.run.container.isInit) this.serving = join(this.serving, outcome.success);
    return outcome;
  }
}

/** `argv` is undefined for a command that cannot be known, such as the entrypoint of a private image. */
export function trace(
  { phase, programs, container, ref, filesystem }: Pick<Run, 'phase' | 'programs' | 'container' | 'ref' | 'filesystem'>,
  argv: readonly Arg[] | undefined,
  scope: Scope,
): Run {
  const run: Run = {
    phase,
    programs,
    container,
    ref,
    filesystem,
    calls: [],
    reads: [],
    writes: [],
    fileFaults: [],
    bashisms: [],
    syntaxErrors: [],
    unsetVariables: [],
    touched: new Set(),
    probed: new Set(),
    opaque: !argv,
    opaqueCodeMayPrint: !argv,
    neverSucceeds: false,
  };
  const state = newProcess({ scope, files: filesystem });
  const tracer = new Tracer(run);
  const outcome = argv
    ? tracer.call({ argv, startedBy: 'list', flow: new Flow(DIRECT, STANDARD_DESCRIPTORS) }, state)
    : {};
  const success = join(outcome.success, tracer.serving);
  success?.history.conclude();
  concludeFromResult(run);
  run.neverSucceeds = !success && outcome.failure !== undefined;
  run.filesystem = filesystemOf(success ?? withUnknownFiles(run, state));
  return run;
}
