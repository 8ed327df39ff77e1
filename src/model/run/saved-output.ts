import type { SavedTo, State } from '../../shell/state.ts';
import { isKnown } from '../../text/unknown.ts';
import { atOffset } from '../object.ts';
import { certainFile, type File } from '../pod/file.ts';
import type { Call } from './call.ts';
import { filesystemOf } from './files.ts';

/**
 * The text that a call prints, which may hold unknown parts. Undefined if echo or printf may get a flag, because shells
 * handle those differently.
 */
export function printedText({ output, args, name }: Call): string | undefined {
  if (output?.kind !== 'text') return undefined;
  const mayHaveFlags = /^(?:echo|printf)$/.test(name) && !isKnown(output.text);
  return mayHaveFlags || (name === 'echo' && args[0]?.text.startsWith('-')) ? undefined : output.text;
}

function fileWithOutput(call: Call, file: File, before: string | undefined): File | undefined {
  const { output, command } = call;
  if (output?.kind === 'data' && output.url && before === '') return { ...file, url: output.url };
  if (output?.kind !== 'text') return undefined;
  const text = isKnown(output.text) ? printedText(call) : undefined;
  const ref = atOffset(command.ref, command.ref.offset ?? 0);
  const content = text === undefined || before === undefined ? undefined : { text: before + text, secret: false, ref };
  return { ...file, content, isScript: true };
}

/** Records the text or the download URL of the files that a call's output was written to. */
export function withOutputSaved(call: Call, savedTo: SavedTo | undefined, state: State): State {
  const { scope, run, program } = call;
  const { container } = run;
  const targets = (program?.saves?.(call) ?? []).map((path) => ({ path, before: '' as string | undefined }));
  if (savedTo) {
    const old =
      savedTo.appendsTo &&
      filesystemOf(savedTo.appendsTo).stat(container, container.absolutePath(scope.directory, savedTo.path));
    const content = old && certainFile(old)?.content;
    targets.push({
      path: savedTo.path,
      before: !old || old.state === 'absent' ? '' : content?.secret ? undefined : content?.text,
    });
  }
  if (targets.length === 0) return state;
  let filesystem = filesystemOf(state);
  for (const target of targets) {
    const path = filesystem.realPath(container, container.absolutePath(scope.directory, target.path));
    const old = certainFile(filesystem.lstat(container, path));
    const file = old && !old.directory && !old.aliased ? fileWithOutput(call, old, target.before) : undefined;
    container.pod.budget.spend('sourceCharacter', file?.content?.text.length ?? 0);
    if (file) filesystem = filesystem.update(container, path, file);
  }
  return { ...state, files: filesystem };
}
