import { listedOrigin } from '../../model/pod/image-file.ts';
import type { Call } from '../../model/run/call.ts';
import { searchPath } from '../../model/run/resolve.ts';
import { Evidence } from '../../text/evidence.ts';
import { quote, shorten } from '../../text/quote.ts';
import { sidecarWithProgram } from '../examples/images.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel, runLabel } from '../wording.ts';

function libcOf(loader: string): string | undefined {
  return loader.includes('ld-musl') ? 'musl' : loader.includes('ld-linux') ? 'glibc' : undefined;
}

/** After ENOENT, dash and execvp try the next directory of PATH. dash v0.5.12, src/exec.c (shellexec). */
function mayFindAnother({ command, scope, run: { container }, filesystem, startedBy }: Call): boolean {
  if (startedBy === 'list' || command.text.includes('/')) return false;
  const candidates = searchPath(scope)
    .directories.map((directory) => filesystem.realPath(container, `${directory}/${command.text}`))
    .filter((path) => filesystem.find(container, path).state === 'present');
  return new Set(candidates).size > 1;
}

// exec fails with ENOENT when the file that PT_INTERP names is absent. Linux 6.1, fs/binfmt_elf.c (load_elf_binary).
export const programLoaderMissing: Rule = {
  id: 'program-loader-missing',
  severity: 'error',
  summary: 'A program needs a dynamic loader that its container lacks, as a musl build does in a glibc image.',
  symptom: 'fork/exec x: no such file or directory; sh: 1: x: not found; cannot execute: required file not found',
  errors: {
    usual: [
      /(?<name>[^\s:]+): error while loading shared libraries/,
      /Error (?:loading shared library|relocating) /,
      /version .GLIBC_[\d.]+' not found/,
    ],
    fix: 'Use a static build of the program, or an image with the C library that it was linked against.',
  },
  example: {
    failing: sidecarWithProgram('ytt', { elf: 'amd64', loader: '/lib/ld-musl-x86_64.so.1' }),
    passing: sidecarWithProgram('ytt', { elf: 'amd64' }),
  },
  *call(call) {
    const { resolution, run, filesystem, command, name, flow } = call;
    if (resolution.state !== 'found' || (flow.role.onFailure !== 'unhandled' && !flow.failsRun.proved)) return;
    const { container } = run;
    const { file } = resolution.found;
    const runnable = container.image.builtFor?.architectures;
    const binaries = listedOrigin(file)?.binaries.filter(({ platform }) => runnable?.includes(platform) !== false);
    const lookups = (binaries ?? []).map(({ loader }) =>
      loader?.startsWith('/') ? filesystem.stat(container, loader) : undefined,
    );
    const absent = lookups.filter((lookup) => lookup?.state === 'absent');
    const [first] = absent;
    if (!first || absent.length < lookups.length || mayFindAnother(call)) return;
    const libc = libcOf(first.path);
    const origin = file.imageOf === container ? 'its own image' : `image ${shorten(file.imageOf?.imageName ?? '', 80)}`;
    yield {
      at: file.writer?.ref ?? command.ref,
      subject: name,
      evidence: Evidence.all(...absent.map(({ evidence }) => evidence)),
      message: `${capitalised(runLabel(run))} runs ${quote(command.text)} from ${origin}. It needs the ${libc ?? 'dynamic'} loader ${shorten(first.path, 80)}, which ${run.phase === 'start' ? 'that container' : containerLabel(container)} lacks: "no such file or directory".`,
      fix: `Use a static build of ${quote(name)}, or an image for this container that has ${libc ?? 'that loader'}.`,
    };
  },
};
