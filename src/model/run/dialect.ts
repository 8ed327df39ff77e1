import type { Dialect } from '../../shell/command.ts';
import { Evidence } from '../../text/evidence.ts';
import { baseName } from '../paths.ts';
import type { Container } from '../pod/container.ts';
import type { Image } from '../pod/image.ts';
import type { Call } from './call.ts';

const BUSYBOX_HAS = /^(?:process substitution|pipefail|trap|\[\[|\$\{name[/:]|the (?:"function"|&>|==)|"source"|"let")/;

/** The shell that runs a script. Undefined for an `sh` of which nothing is known. */
export type Shell = 'bash' | Image['sh'];

/** Which shell `sh` is. Unknown if a mount, a link or a write may have replaced the image's own. */
export function shOf({ name, resolution, filesystem, run: { container } }: Call): Shell {
  const file = resolution.state === 'found' ? resolution.found.file : undefined;
  if (file?.imageOf?.image.listing) {
    const real = file.isUncertain || file.imageOf !== container ? '' : baseName(file.imagePath ?? '');
    return real === 'dash' || real === 'busybox' ? real : undefined;
  }
  const isOwn = file?.writer !== undefined || baseName(file?.imagePath ?? name) !== name;
  const isReplaced = container.user === 0 && filesystem.wasTouched(container, '/bin/sh');
  return isOwn || isReplaced || container.mounts.some(({ path }) => baseName(path) === 'sh')
    ? undefined
    : container.image.sh;
}

export function dialectOf(shell: Shell, { image }: Container): Dialect {
  if (shell === 'bash') return shell;
  return shell && image.proven ? (shell === 'busybox' ? shell : 'dash') : 'sh';
}

/** True if the shell supports a bash feature, or else the evidence that it does not. Undefined when unknown. */
export function support(shell: Shell, construct: string, container: Container): true | Evidence | undefined {
  if (shell === 'bash' || (shell === 'busybox' && BUSYBOX_HAS.test(construct))) return true;
  if (shell === 'new-dash' && construct === 'pipefail') return true;
  if (shell === undefined) return undefined;
  const isRecent = construct === 'pipefail' && shell === 'dash';
  return container.imageEvidence.and(
    isRecent ? Evidence.assumed('this dash is too old for pipefail') : Evidence.PROVED,
  );
}
