import { Evidence, PROVED } from '../../text/evidence.ts';
import { baseName, DEFAULT_PATH, parentOf } from '../paths.ts';
import type { File } from '../pod/file.ts';
import type { Program, ProgramLookup } from './call.ts';
import type { Resolution } from './resolve.ts';

const SYSTEM_DIRECTORIES = new Set(DEFAULT_PATH.split(':'));

// The version or platform that follows a program's name in the file name of a download.
const RELEASE_SUFFIX = /^(?:$|[-_.](?:v?[\d\0]|linux|amd64|arm64|x86))/i;

/** Whether a file came from an image that is known to have the program, or from a URL that names it. */
function hasOrigin({ isUncertain, imagePath, url }: File, name: string): boolean {
  if (isUncertain) return false;
  if (imagePath !== undefined) return baseName(imagePath) === name;
  const download = baseName(url ?? '');
  return download.startsWith(name) && RELEASE_SUFFIX.test(download.slice(name.length));
}

/** Decides which program a command starts, and with what evidence. The name alone does not prove it. */
export function identify(
  command: string,
  resolution: Resolution,
  programs: ProgramLookup,
): { program: Program | undefined; identity: Evidence } {
  const name = baseName(command);
  const file = 'found' in resolution ? resolution.found.file : undefined;
  const named = programs(name);
  // In a read image, a standard utility is one in the distribution's directories, even if it is a script as gunzip is.
  // Elsewhere, a name as common as "sync" may be any program.
  if (named?.naming === 'system' && file?.imageOf?.image.listing && !file.isUncertain) {
    const isPackaged = /^(?:\/usr)?\/s?bin\//.test(file.imagePath ?? '');
    if (!isPackaged || !file.writer) return { program: isPackaged ? named : undefined, identity: PROVED };
  }
  const isScript =
    'found' in resolution && (resolution.found.mount?.volume?.type === 'keys' || file?.isScript || file?.content);
  const program = isScript || resolution.state === 'repository' ? undefined : named;
  if (!program || resolution.state === 'builtin' || (file && hasOrigin(file, name)))
    return { program, identity: PROVED };
  // A ConfigMap or Secret that could not be read may hold a script with this name.
  const mayBeScript = resolution.state === 'unknown' && resolution.mount?.volume?.type === 'keys';
  if (program.naming === 'unique' && !mayBeScript) return { program, identity: PROVED };
  if (program.naming === 'system') {
    const isUsual = !file?.writer && (command === name || SYSTEM_DIRECTORIES.has(parentOf(command)));
    // Outside the standard directories, a name as common as "sync" or "install" may be any program.
    return { program: isUsual ? program : undefined, identity: PROVED };
  }
  const text = `"${name}" is the well-known program, and not a script or another program of that name`;
  return { program, identity: Evidence.assumed(text, { allowsRepair: true }) };
}
