import type { Dialect, Site, VariableRead, Word } from '../../shell/command.ts';
import type { Flow } from '../../shell/flow.ts';
import type { Command, Host, Inclusion, Outcome, State } from '../../shell/state.ts';
import type { Stream } from '../../shell/streams.ts';
import type { Work } from '../../text/cost.ts';
import { assumedUnless, PROVED } from '../../text/evidence.ts';
import { resolvePath } from '../../text/path.ts';
import { isKnown, UNKNOWN } from '../../text/unknown.ts';
import type { Arg } from '../arg.ts';
import type { Entry } from '../data.ts';
import { atOffset, type FieldRef } from '../object.ts';
import { certainFile, type FileLookup } from '../pod/file.ts';
import { isInImage } from '../pod/image-file.ts';
import { may } from '../pod/permissions.ts';
import { missing } from '../pod/writing.ts';
import type { Run } from './call.ts';
import { dialectOf, type Shell, support } from './dialect.ts';
import { FileAccess, filesystemOf, noteUnseenCode, withUnknownFiles } from './files.ts';
import { findOnPath } from './resolve.ts';
import { printedText } from './saved-output.ts';

const EXISTENCE_CHECKS = new Set(['type', 'command', 'which', 'test', '[']);

export type Script = Pick<Entry, 'text' | 'ref'>;

/** A command that a shell starts. */
export type ShellCommand = Omit<Command, 'words'> & { argv: readonly Arg[]; shell: Shell };

/** The text of a script, unless it is unknown or in a Secret. */
export function scriptIn(lookup: FileLookup): Script | undefined {
  const content = lookup.state === 'present' ? lookup.file.content : undefined;
  return content?.secret ? undefined : content;
}

/** Returns a function that discards everything that a run records after this call. */
export function checkpointOf(run: Run): () => void {
  const { calls, reads, writes, fileFaults, bashisms, syntaxErrors, unsetVariables } = run;
  const lists = [calls, reads, writes, fileFaults, bashisms, syntaxErrors, unsetVariables];
  const lengths = lists.map(({ length }) => length);
  return () => lists.forEach((list, index) => list.splice(lengths[index] ?? 0));
}

/** A script of an image is given up before it takes its pod past the limits, as an image may hold any. */
export class ScriptGivenUp extends Error {}

/** Connects the shell interpreter to the pod model, and records in a Run what one script does. */
export class ScriptHost implements Host {
  readonly dialect: Dialect;

  constructor(
    private readonly target: Run,
    private readonly script: Script,
    private readonly shell: Shell,
    private readonly start: (command: ShellCommand, state: State) => Outcome,
  ) {
    this.dialect = dialectOf(shell, target.container);
    this.requireRoom();
    target.container.pod.budget.parse(script.text);
  }

  run({ words, builtin, flow, input, savedTo }: Command, state: State): Outcome {
    if (EXISTENCE_CHECKS.has(words[0].text)) words.forEach((word) => this.probe(word.text));
    const argv = words.map(({ offset, ...word }) => ({ ref: this.at(offset), ...word }));
    return this.start({ argv, builtin, flow, input, savedTo, shell: this.shell }, state);
  }

  open(file: Word, access: 'read' | 'write' | 'append' | 'enter', flow: Flow, state: State): Outcome {
    const { container } = this.target;
    const files = new FileAccess(this.target, state, flow);
    const ref = this.at(file.offset);
    if (access === 'write' || access === 'append') {
      files.write({ op: 'create', path: file.text }, ref);
      return files.outcome();
    }
    const path = container.absolutePath(state.scope.directory, file.text);
    // cd takes `..` as text, and only some shells then try the directory that a symlink leads to.
    const isAmbiguous = access === 'enter' && path !== resolvePath(state.scope.directory, file.text);
    const lookup = filesystemOf(state).stat(container, isAmbiguous ? UNKNOWN : path);
    const found = certainFile(lookup);
    if (access === 'read') files.read(lookup, ref);
    else if (lookup.state === 'absent') files.note(missing(lookup), ref);
    else files.sure = found?.directory === true && (!found.writer || may(container, 'execute', found) === true);
    return files.outcome();
  }

  source(file: Word, flow: Flow, state: State): { opened: Outcome; script: Inclusion | undefined } {
    const { container } = this.target;
    const [filesystem, { scope }] = [filesystemOf(state), state];
    const searched = !file.text.includes('/');
    const here = filesystem.find(container, container.absolutePath(scope.directory, file.text));
    let lookup = searched && isKnown(file.text) ? findOnPath(file.text, scope, container, filesystem) : here;
    // bash then tries the current directory, and dash does not.
    if (searched && lookup.state === 'absent' && this.dialect !== 'dash')
      lookup = this.dialect === 'bash' || here.state !== 'absent' ? here : lookup;
    const files = new FileAccess(this.target, state, flow);
    files.read(lookup, this.at(file.offset), lookup !== here);
    const script = scriptIn(lookup);
    return { opened: files.outcome(), script: script && { text: script.text, host: this.hostOf(script) } };
  }

  inline({ text, offset }: Word): Host {
    return this.hostOf({ text, ref: this.at(offset) });
  }

  read(variable: VariableRead): void {
    this.target.reads.push({ ...variable, ref: this.at(variable.offset) });
  }

  probe(name: string): void {
    this.target.probed.add(name);
  }

  bashism(what: string, { offset, flow }: Site): boolean | undefined {
    const evidence = support(this.shell, what, this.target.container);
    if (evidence === true || evidence === undefined) return evidence;
    this.target.bashisms.push({ what, ref: this.at(offset), flow, evidence });
    return evidence.proved ? false : undefined;
  }

  syntaxError(what: string, { offset, flow }: Site): boolean {
    const evidence = assumedUnless(
      isKnown(this.script.text),
      'the parts of the script that are filled in later do not fix it',
    );
    this.target.syntaxErrors.push({ what, ref: this.at(offset), flow, evidence });
    return evidence.proved;
  }

  unsetVariable(what: string, { offset, flow }: Site, sure: boolean): void {
    const evidence = sure ? PROVED : this.target.container.lacksVariable(what);
    if (evidence) this.target.unsetVariables.push({ what, ref: this.at(offset), flow, evidence });
  }

  lacksVariable(name: string): boolean {
    const { phase, container, calls } = this.target;
    // A later Argo CD may give a plugin more variables than are known here.
    if (phase !== 'start' || !container.provablyLacksVariable(name)) return false;
    // A name that stands without a $ may be assigned in a way that is not modelled.
    const texts = [this.script.text, ...calls.flatMap(({ args }) => args.map(({ text }) => text))];
    return !texts.some((text) => new RegExp(`(?<![\\w$]|\\$\\{)${name}(?!\\w)`).test(text));
  }

  printed(stream: Stream): string | undefined {
    const [before, last] = [-2, -1].map((at) => this.target.calls.at(at));
    const isAlone = last?.flow.stdout === stream && before?.flow.stdout !== stream && last.succeeds;
    return isAlone ? printedText(last) : undefined;
  }

  opaque(state: State): void {
    noteUnseenCode(this.target, state);
  }

  invalidateFiles(state: State): State {
    return withUnknownFiles(this.target, state);
  }

  checkpoint(): () => void {
    return checkpointOf(this.target);
  }

  spend(work: Work, count?: number): void {
    this.requireRoom();
    this.target.container.pod.budget.spend(work, count);
  }

  canUnroll(): boolean {
    return this.target.container.pod.budget.isAmple;
  }

  private requireRoom(): void {
    const { ref, text } = this.script;
    if (text !== '' && isInImage(ref) && !this.target.container.pod.budget.hasRoomFor(text)) throw new ScriptGivenUp();
  }

  private hostOf(script: Script): Host {
    return new ScriptHost(this.target, script, this.shell, this.start);
  }

  /** Offsets in a nested script do not map to the outer text, so they all point to the word that holds the script. */
  private at(offset: number): FieldRef {
    const { ref } = this.script;
    return ref.offset === undefined ? atOffset(ref, offset) : ref;
  }
}
