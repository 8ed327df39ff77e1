import type { Flow, Host, Word } from '../../shell/command.ts';
import { interpret } from '../../shell/interpret.ts';
import type { Scope } from '../../shell/scope.ts';
import { isKnown } from '../../text/unknown.ts';
import type { Entry } from '../data.ts';
import { type Delegation, type Dialect, type Effect, NOTHING } from '../knowledge.ts';
import { atOffset, type Place } from '../object.ts';
import { baseName, resolvePath } from '../paths.ts';
import { applyEffect } from '../pod/effects.ts';
import type { Arg, Call, Run } from './call.ts';
import { type Resolution, resolveProgram } from './resolve.ts';

const MOST_NESTED_CALLS = 12;
const PROBES = new Set(['type', 'which', 'test', '[']);
const BUILTIN: Resolution = { state: 'builtin' };

/** How a command line that the runtime or Argo CD starts is reached. */
export const DIRECT: Flow = {
  certain: true,
  essential: true,
  onFailure: 'unhandled',
  masked: false,
  fallback: false,
  stdin: 'empty',
  stdout: 'result',
};

type Invocation = Pick<Call, 'startedBy' | 'flow' | 'scope'> & {
  argv: readonly Arg[];
  builtin?: boolean;
  input?: string | undefined;
};

/** The command that a `#!` line starts. */
export function interpreterOf(text: string): string[] | undefined {
  const line = /^#![ \t]*([^\n]{1,255})/.exec(text)?.[1];
  return line?.split(/[ \t]+/).filter(Boolean);
}

/** Follows a command line through wrappers, shells and mounted scripts, and notes what it does. Nothing is run. */
class Tracer {
  private depth = 0;
  /** The scripts being followed, so that one that calls itself ends. */
  private readonly active = new Set<string>();

  constructor(private readonly run: Run) {}

  /** Returns whether the program does a job, as opposed to asking a question or being unknown. */
  call({ argv, startedBy, flow, scope, builtin, input }: Invocation): boolean {
    const { run } = this;
    const { container, disk } = run;
    const [command, ...args] = argv;
    if (!command) return false;
    container.pod.budget.spend(10 + args.length / 4);
    const resolution = builtin ? BUILTIN : resolveProgram(command.text, scope, container, disk);
    const content =
      resolution.state === 'found' || resolution.state === 'blocked' ? resolution.found.file.content : undefined;
    const name = baseName(command.text);
    const program = content || resolution.state === 'repository' ? undefined : container.pod.knowledge.program(name);
    const call: Call = {
      run,
      name,
      command,
      args,
      startedBy,
      flow,
      scope,
      input,
      resolution,
      program,
      output: undefined,
    };
    run.calls.push(call);
    for (const file of program?.reads?.(call) ?? []) this.readFile(file, scope, flow);
    const delegations = content ? this.scriptStart(call, content) : program?.runs?.(call);
    const effects = content ? delegations && [] : program?.writes?.(call);
    call.output = content ? delegations && NOTHING : program?.prints?.(call);
    this.depth++;
    for (const delegation of delegations ?? []) this.delegate(delegation, call);
    this.depth--;
    // A program that cannot start writes nothing, and must not hide the next fault.
    if (!effects && !(resolution.state === 'missing' && resolution.proven)) disk.cloud(container, '/');
    for (const effect of effects ?? []) this.write(effect, command.place, scope, flow);
    return program !== undefined && !program.asks && !delegations?.some((each) => 'script' in each);
  }

  private scriptStart(call: Call, { text, secret, place }: Entry): Delegation[] | undefined {
    if (secret || text.startsWith('\x7fELF')) return undefined;
    const file = { ...call.command, text: 'found' in call.resolution ? call.resolution.found.path : call.command.text };
    const words = interpreterOf(text);
    if (!words) {
      // With no #! line a shell runs the file itself, and exec fails.
      const options = { errexit: false, pipefail: false, allexport: false };
      return call.startedBy === 'shell'
        ? [{ script: file, isFile: true, dialect: 'bash', parameters: call.args, options }]
        : undefined;
    }
    if (words.at(-1)?.endsWith('\r')) return undefined;
    const interpreter = words.map((word) => ({ text: word, splits: false, place: atOffset(place, 0) }));
    return [{ argv: [...interpreter, file, ...call.args], role: 'exec' }];
  }

  private delegate(delegation: Delegation, parent: Call): void {
    if (this.depth > MOST_NESTED_CALLS) return this.opaque();
    if ('argv' in delegation) {
      const scope = (delegation.env ?? []).reduce((sum, [name, text]) => sum.set(name, text, true), parent.scope);
      const flow: Flow =
        delegation.role === 'exec' ? parent.flow : { ...parent.flow, stdin: 'other', stdout: 'unknown', masked: false };
      if (delegation.role === 'optional') flow.certain = flow.essential = false;
      this.call({ argv: delegation.argv, startedBy: 'program', flow, scope });
      return;
    }
    const { script, isFile, dialect, options } = delegation;
    if (dialect === 'sh' && options.pipefail)
      this.run.bashisms.push({
        what: 'pipefail',
        offset: 0,
        fatal: parent.flow.essential,
        place: parent.command.place,
      });
    const source = isFile ? this.readFile(script, parent.scope, parent.flow) : script;
    if (!source || this.active.has(source.text)) return this.opaque();
    this.run.container.pod.budget.parse(source.text);
    this.active.add(source.text);
    const parameters = delegation.parameters.map(({ text, splits }) => ({ text, splits, offset: 0 }));
    interpret(source.text, this.host(source, dialect), {
      scope: parent.scope,
      flow: parent.flow,
      parameters,
      options,
    });
    this.active.delete(source.text);
  }

  private readFile(file: Arg, scope: Scope, flow: Flow): Entry | undefined {
    const { container, disk } = this.run;
    const lookup = disk.find(container, resolvePath(scope.directory, file.text));
    if (lookup.state === 'absent') this.run.missingFiles.push({ file: lookup, place: file.place, flow });
    const content = lookup.state === 'present' ? lookup.file.content : undefined;
    return content?.secret ? undefined : content;
  }

  private write(effect: Effect, place: Place, scope: Scope, flow: Flow): void {
    const { container, disk, writes } = this.run;
    const source = effect.op === 'copy' ? disk.find(container, resolvePath(scope.directory, effect.from)) : undefined;
    if (source?.state === 'absent') this.run.missingFiles.push({ file: source, place, flow });
    const path = applyEffect(effect, disk, { container, place, directory: scope.directory, certain: flow.certain });
    if (effect.op !== 'chmod' && effect.op !== 'chown') writes.push({ op: effect.op, path, place, flow });
  }

  private opaque(): void {
    this.run.opaque = true;
    this.run.disk.cloud(this.run.container, '/');
  }

  private host({ text: script, place }: Pick<Entry, 'text' | 'place'>, dialect: Dialect): Host {
    const { run } = this;
    const { budget } = run.container.pod;
    // A script inside a script has offsets of its own, so it keeps the place of the word that holds it.
    const at = (offset: number): Place => (place.offset === undefined ? atOffset(place, offset) : place);
    const toArg = ({ text, splits, offset, variable }: Word): Arg => ({ text, splits, place: at(offset), variable });
    return {
      run: ({ words, builtin, flow, scope, input }) => {
        if (PROBES.has(words[0].text)) words.forEach((word) => run.probed.add(word.text));
        return this.call({ argv: words.map(toArg), startedBy: 'shell', flow, scope, builtin, input });
      },
      write: (file, scope, flow) => this.write({ op: 'create', path: file.text }, at(file.offset), scope, flow),
      read: (read) => run.reads.push(Object.assign(read, { place: at(read.offset) })),
      probe: (program) => run.probed.add(program),
      bashism: (found) => dialect === 'sh' && run.bashisms.push({ ...found, place: at(found.offset) }),
      syntaxError: (message, offset, fatal) =>
        run.syntaxErrors.push({ message, place: at(offset), fatal: fatal && isKnown(script) }),
      include: (file, scope, flow) => {
        const source = file.text.includes('/') ? this.readFile(toArg(file), scope, flow) : undefined;
        if (source) budget.parse(source.text);
        return source && { text: source.text, host: this.host(source, dialect) };
      },
      opaque: () => this.opaque(),
      spend: (steps) => budget.spend(steps),
    };
  }
}

/** `argv` is undefined for a command that cannot be known, such as the entrypoint of a private image. */
export function trace(
  start: Pick<Run, 'phase' | 'container' | 'place' | 'disk'>,
  argv: readonly Arg[] | undefined,
  scope: Scope,
): Run {
  const { phase, container, place, disk } = start;
  const run: Run = {
    phase,
    container,
    place,
    disk,
    calls: [],
    reads: [],
    writes: [],
    probed: new Set(),
    bashisms: [],
    syntaxErrors: [],
    missingFiles: [],
    opaque: !argv,
  };
  if (argv) new Tracer(run).call({ argv, startedBy: 'list', flow: DIRECT, scope });
  else disk.cloud(container, '/');
  return run;
}
