import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join, relative, resolve, sep } from 'node:path';
import { dig, textOf } from '../../model/fields.ts';
import { LimitError, LIMITS } from '../../text/limits.ts';
import { messageOf } from '../../text/quote.ts';
import { type Decoded, decodeText } from './encoding.ts';
import { isOtherForm, mayMakeConfigMap, pluginMarkIn } from './unread-forms.ts';

export interface InputFile extends Decoded {
  /** As the user would write it. `<stdin>` for standard input. */
  name: string;
  /** Absolute, with forward slashes. */
  path: string;
  /** Named by the user, and not merely found in a folder. */
  explicit: boolean;
  /** Outside the paths that the user gave, and read because a kustomization refers to it. Never edited. */
  referenced?: boolean;
  /** The path of the folder for retired files in which it was found, below the paths that the user gave. */
  archive?: string | undefined;
}

/** Input that cannot be read. Its message starts with the file and, where there is one, the line. */
export class InputError extends Error {}

export const STDIN_NAME = '<stdin>';

const MANIFEST_NAME = /\.(?:ya?ml|json)$|^Kustomization$/i;
const NEVER_ENTERED = new Set(['.git', 'node_modules', '.terraform']);

const ARCHIVE_NAMES = [
  /(?:^|[._-])(?:archives?|attic|graveyard)$/i,
  /(?:^|[._-])(?:archived|deprecated|disabled|obsolete|old|retired|unused)(?:$|[._-])/i,
  // A live application may well have one of these names, so they count only with a mark.
  /^[._]+(?:backups?|bak|legacy|trash)$/i,
];

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  ELOOP: 'too many links',
};

function attempt<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new InputError(`${name}: ${CAUSES[textOf(dig(error, 'code'))] ?? messageOf(error)}`, { cause: error });
  }
}

export function isManifestName(name: string): boolean {
  return MANIFEST_NAME.test(basename(name));
}

function absolutePath(name: string): string {
  return resolve(name).split(sep).join('/');
}

function readInputFile(name: string, explicit: boolean): InputFile {
  return attempt(name, () => {
    if (statSync(name).size > LIMITS.fileBytes) throw new LimitError('the size of the file in bytes', LIMITS.fileBytes);
    return { name, path: absolutePath(name), explicit, ...decodeText(readFileSync(name)) };
  });
}

/** A file that an input refers to, such as a kustomization's script, or undefined when it cannot be read. */
export function readReferencedFile(path: string): InputFile | undefined {
  try {
    return statSync(path).isFile() ? { ...readInputFile(relative('.', path), false), referenced: true } : undefined;
  } catch {
    return undefined;
  }
}

async function readStandardInput(stream: AsyncIterable<Buffer>): Promise<InputFile> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LIMITS.fileBytes)
      throw new InputError(`${STDIN_NAME}: ${new LimitError('its size in bytes', LIMITS.fileBytes).message}`);
    chunks.push(chunk);
  }
  return { name: STDIN_NAME, path: absolutePath(STDIN_NAME), explicit: true, ...decodeText(Buffer.concat(chunks)) };
}

export interface Inputs {
  files: InputFile[];
  /** The paths of the files in folders that are neither YAML nor JSON. */
  passedOver: string[];
  /** Those of them that hold a plugin or a ConfigMap in a form that is not read, such as Terraform. */
  otherForms: InputFile[];
  /** For each file or folder inside a given folder that cannot be opened, its name and the cause. */
  unreadable: string[];
}

/** Reads files, folders and `-`, in a fixed order and each file once. Throws InputError for a path that was given. */
export async function readInputs(
  names: readonly string[],
  stdin: () => AsyncIterable<Buffer>,
  isExcluded: (name: string) => boolean = () => false,
): Promise<Inputs> {
  const inputs: Inputs = { files: [], passedOver: [], otherForms: [], unreadable: [] };
  const seen = new Set<string>();
  const visit = (name: string, explicit: boolean, outerArchive?: string): void => {
    // A broken link that is only found in a folder is skipped, and is not an error.
    const stats = attempt(name, () => statSync(name, { throwIfNoEntry: explicit }));
    const wanted = explicit || (stats?.isFile() && isManifestName(name));
    if (!stats || (!stats.isDirectory() && !wanted)) {
      inputs.passedOver.push(absolutePath(name));
      const other = stats?.isFile() && isOtherForm(name) ? readReferencedFile(name) : undefined;
      if (other && (pluginMarkIn(other.text) !== undefined || mayMakeConfigMap(other.text)))
        inputs.otherForms.push({ ...other, name });
      return;
    }
    const real = stats.isFile() || stats.isDirectory() ? realpathSync.native(name) : name;
    if (seen.has(real)) return;
    seen.add(real);
    if (!stats.isDirectory())
      return void inputs.files.push({ ...readInputFile(name, explicit), archive: outerArchive });
    const archive =
      !explicit && ARCHIVE_NAMES.some((pattern) => pattern.test(basename(name))) ? absolutePath(name) : outerArchive;
    for (const entry of attempt(name, () => readdirSync(name)).sort())
      if (!NEVER_ENTERED.has(entry) && !isExcluded(join(name, entry))) visitFound(join(name, entry), archive);
  };
  const visitFound = (name: string, archive: string | undefined): void => {
    try {
      visit(name, false, archive);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      inputs.unreadable.push(error.message);
    }
  };
  for (const name of new Set(names)) {
    if (name === '-') inputs.files.push(await readStandardInput(stdin()));
    else if (!isExcluded(name)) visit(name, true);
  }
  return inputs;
}
