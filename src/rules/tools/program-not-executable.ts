import { atOffset, type FieldRef } from '../../model/object.ts';
import { scriptText } from '../../model/pod/image-file.ts';
import type { Call } from '../../model/run/call.ts';
import { interpreterOf } from '../../model/run/trace.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { EXEC_DENIED } from '../error-patterns.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Report, Rule } from '../rule.ts';
import { capitalised, octal, runLabel } from '../wording.ts';

function script(defaultMode: number): Fixture {
  return {
    generate: ['/scripts/render.sh'],
    files: { 'render.sh': '#!/bin/sh\nkustomize build .\n' },
    mounts: [{ name: 'scripts', mountPath: '/scripts' }],
    volumes: [{ name: 'scripts', configMap: { name: 'plugins', defaultMode } }],
  };
}

function obstacle({
  resolution,
  startedBy,
}: Call): (Pick<Report, 'fix'> & { cause: string; at: FieldRef | undefined }) | undefined {
  if (!('found' in resolution)) return undefined;
  const { file, mount } = resolution.found;
  if (resolution.state === 'found') {
    const content = scriptText(file);
    const text = content?.secret === false ? content.text : '\x7fELF';
    const at = content && atOffset(content.ref, 0);
    if (interpreterOf(text)?.at(-1)?.endsWith('\r'))
      return {
        at,
        cause: 'its #! line ends in a carriage return ("no such file or directory")',
        fix: 'Save the script with LF line ends.',
      };
    if (text.startsWith('#!') || text.startsWith('\x7fELF') || startedBy === 'shell' || !isKnown(text))
      return undefined;
    return {
      at,
      cause: 'it does not start with a #! line ("exec format error")',
      fix: 'Start the script with #!/bin/sh.',
    };
  }
  if (resolution.closed) {
    const { path, file: directory } = resolution.closed;
    const cause = `${path} has mode ${octal(directory.mode.bits)} and belongs to user ${directory.owner} ("permission denied")`;
    return {
      at: directory.writer?.ref,
      cause,
      fix: `Run chmod 755 on that directory in the ${directory.writer ? 'container that makes it' : 'build of the image'}.`,
    };
  }
  if (file.directory)
    return {
      at: mount?.ref,
      cause: 'it is a directory ("permission denied")',
      fix: 'Add a subPath that names the file.',
    };
  if (!file.projected) {
    const at = file.writer?.ref;
    const where = file.writer ? 'the container that writes it' : 'the build of the image';
    if ((file.mode.bits & 0o111) === 0)
      return {
        at,
        cause: 'nothing makes it executable ("permission denied")',
        fix: `Run chmod +x on it in ${where}.`,
      };
    const umask = file.umask === undefined ? '' : `, after umask ${octal(file.umask)},`;
    const cause = `only user ${file.owner}${umask} may execute it ("permission denied")`;
    return { at, cause, fix: `Use chmod 755 in ${where}.` };
  }
  const cause = `its mode is ${octal(file.mode.bits)} ("permission denied")`;
  return {
    at: mount?.volume?.ref,
    cause,
    fix: `Set defaultMode: 0755 (493 in JSON) on volume ${quote(mount?.name ?? '')}.`,
  };
}

// Commands are executed directly, with no shell. Argo CD v3.5.1, cmpserver/plugin/plugin.go (runCommand).
export const programNotExecutable: Rule = {
  id: 'program-not-executable',
  severity: 'error',
  summary: 'A script or a download is run directly, but lacks the execute bit or a #! line.',
  symptom: 'fork/exec x: permission denied; exec format error; exit status 126',
  errors: {
    usual: [EXEC_DENIED],
    possible: [/(?<name>[^\s:]+): exec format error/, /sh: (?:line )?(?:\d+: )?(?<name>[^\s:]+): Permission denied/],
    fix: 'Give the file the execute bit, with chmod +x or defaultMode: 0755, and a #! line if it is a script.',
  },
  example: { failing: script(0o644), passing: script(0o755) },
  *call(call) {
    const { run, resolution, flow, command, name } = call;
    const found = obstacle(call);
    if (!found || (run.probed.has(command.text) && !flow.failsRun.proved)) return;
    // Programs such as env run a file with no #! line through a shell. Go programs do not.
    const isRefused = call.startedBy !== 'program' || found.cause.includes('carriage');
    yield {
      at: found.at ?? command.ref,
      subject: name,
      evidence:
        resolution.state === 'blocked'
          ? resolution.evidence
          : assumedUnless(isRefused, 'the caller does not fall back on a shell'),
      message: `${capitalised(runLabel(run))} ${flow.role.certain ? 'runs' : 'may run'} ${quote(command.text)}, but ${found.cause}.`,
      fix: found.fix,
    };
  },
};
