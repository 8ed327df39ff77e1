import { memoized } from '../../model/lookup.ts';
import { baseName, parentOf, SERVER_PROGRAM } from '../../model/paths.ts';
import type { Container } from '../../model/pod/container.ts';
import type { MissingFile } from '../../model/pod/file.ts';
import type { Call } from '../../model/run/call.ts';
import { searchPath } from '../../model/run/resolve.ts';
import { stagedFiles, toolRepair } from '../../mutation/repairs/tool.ts';
import { Evidence } from '../../text/evidence.ts';
import { listed, quote, shorten } from '../../text/quote.ts';
import { closest, didYouMean, editsBetween } from '../../text/suggest.ts';
import { isKnown } from '../../text/unknown.ts';
import { words } from '../../text/words.ts';
import { literalSyntax } from '../commands/shell-syntax.ts';
import type { Report, Rule } from '../rule.ts';
import { capitalised, containerLabel, runLabel, unreadSourcesNote } from '../wording.ts';

function explain(call: Call, file: MissingFile | undefined): { cause: string; fix: string } {
  const [{ container }, { filesystem }] = [call.run, call];
  const mount = file?.mount;
  if (file && mount?.volume?.type === 'keys') {
    const keys = file.siblings ?? [];
    const wanted = container.locate(file.path)?.inVolume.slice(1) ?? '';
    return {
      cause: `volume ${quote(mount.name)} has no ${quote(wanted)}`,
      fix: `Use one that it has: ${listed(keys, 'or')}.`,
    };
  }
  const [staged] = stagedFiles(container, filesystem, call.name);
  if (staged) {
    const cause = `${containerLabel(staged.writer)} leaves it in volume ${quote(staged.volume)} as ${quote(staged.path.slice(1))}, but it is not mounted where the command looks`;
    const whole = container.mounts.find(({ name, subPath }) => name === staged.volume && !subPath);
    const there = whole && whole.path + staged.path;
    const fix = there
      ? `Call it as ${there}, or add ${parentOf(there)} to PATH.`
      : `Mount it at /usr/local/bin/${call.name}, with subPath ${quote(staged.path.slice(1))}.`;
    return { cause, fix };
  }
  if (mount) {
    const written = [...filesystem.volumeFiles()]
      .filter(({ volume }) => volume === mount.name)
      .map(({ path }) => path.slice(1));
    return {
      cause: `nothing writes it to volume ${quote(mount.name)}${written.length > 0 ? `, which gets ${listed(written)}` : ''}`,
      fix: `Have an init container mount volume ${quote(mount.name)} and write the file there, under the name that is mounted.`,
    };
  }
  const hidden =
    container.image.holds(`/usr/local/bin/${call.name}`) === 'present' && call.run.container.image.isOfficial;
  if (hidden)
    return {
      cause: 'a mount or PATH hides the copy in /usr/local/bin',
      fix: 'Keep /usr/local/bin on PATH, and mount single files into it with subPath. Kubernetes does not expand $PATH.',
    };
  const cause = `image ${shorten(container.imageName, 80)} ${container.image.proven ? 'does not have it' : 'is not known to have it'}, and no mount provides it`;
  return { cause, fix: howToProvide(call) };
}

/** The programs on the PATH that a container with a read image starts with. */
const programsOf = memoized(
  (container: Container): string[] => container.image.listing?.namesIn(searchPath(container.scope()).directories) ?? [],
);

function howToProvide({ name, run: { container } }: Call): string {
  const { listing } = container.image;
  const similar = listing
    ? didYouMean(
        name,
        programsOf(container).filter((each) => each[0] === name[0]),
      ).trim()
    : '';
  if (listing && /^(?:ba)?sh$/.test(name)) return 'Use an image that has this shell, or run the program without one.';
  const fix = container.isInit
    ? 'Use an image that has it.'
    : 'Download it in an init container and mount it onto PATH, or use an image that has it.';
  return [similar, fix].filter(Boolean).join(' ');
}

/**
 * Reports a downloaded program that is not on PATH. An unknown image may have it too, but then the download would be
 * pointless.
 */
function* unusedDownload(call: Call): Generator<Report> {
  const { run, name, command, scope, flow, filesystem } = call;
  const { container } = run;
  if (
    run.phase === 'start' ||
    command.text !== name ||
    !flow.failsRun.proved ||
    scope.opaque ||
    container.hasUnknownMountPaths
  )
    return;
  const [staged] = stagedFiles(container, filesystem, name);
  const { directories, open } = searchPath(scope);
  const mounted = container.mounts.some((mount) => mount.name === staged?.volume && !mount.subPath);
  if (
    !staged ||
    (open && mounted) ||
    run.probed.has(name) ||
    directories.some((each) => container.locate(`${each}/${name}`))
  )
    return;
  const { cause, fix } = explain(call, undefined);
  const message = `${capitalised(runLabel(run))} runs ${quote(name)}, which ${containerLabel(container)} cannot find unless its image has it: ${cause}.`;
  yield {
    at: command.ref,
    subject: name,
    evidence: Evidence.assumed(`the image has no ${name} of its own`),
    message,
    fix,
  };
}

// Only long names: one letter away from a short name is often another real program, as helmx and helm are.
const WELL_KNOWN_TOOLS = words(
  'argocd-vault-plugin argocd-lovely-plugin helmfile kustomize envsubst gomplate jsonnet kubectl',
);

/** Reports a name that is one slip away from a well-known tool, in an image of which nothing is known. */
function* misspeltTool({ name, command, run, program }: Call): Generator<Report> {
  const tool = program || command.text !== name || run.probed.has(name) ? undefined : closest(name, WELL_KNOWN_TOOLS);
  // A variant such as kustomize5 or jsonnetd has the whole name in it.
  if (!tool || name.includes(tool) || !isKnown(name) || editsBetween(name, tool) > 1) return;
  yield {
    at: command.ref,
    subject: name,
    evidence: Evidence.assumed(`the image has no program named ${quote(name)}`),
    message: `${capitalised(runLabel(run))} runs ${quote(name)}, which looks like a misspelling of ${tool}.`,
    fix: `Write ${tool}.`,
  };
}

export const programNotFound: Rule = {
  id: 'program-not-found',
  severity: 'error',
  summary: 'A plugin or an init container runs a program that is not in its image and that no mount adds to its PATH.',
  symptom: 'executable file not found in $PATH; sh: 1: x: not found; exit status 127',
  errors: {
    usual: [
      /exec: "(?<name>[^\s"]+)": executable file not found/,
      /(?<name>[^\s:]+): command not found/,
      /(?:sh|: \d+|line \d+): (?<name>[^\s:]+): not found/,
      /(?<name>\S+) (?:must be|is not) (?:available|installed|found) (?:and )?(?:on|in) (?:the |your )?\$?PATH/,
      /env: (?:can't execute )?'?(?<name>[^\s:']+)'?: No such file/,
    ],
    possible: [
      /fork\/exec (?<name>[^\s:]+): no such file or directory/,
      /exec: "(?<name>[^\s"]+)(.*?)": executable file not found/,
      /exit status 127/,
    ],
    fix: 'Put the program on the PATH of the sidecar: in its image, or from an init container through a volume. Check that the name is that of a program.',
  },
  repairs:
    "A subPath mount onto PATH, for a tool that an init container provably writes and this sidecar's plugin runs.",
  example: { failing: { generate: ['ytt', '-f', '.'] }, passing: { generate: ['ytt', '-f', '.'], tools: ['ytt'] } },
  dispensable: ({ plugin }, { mountPath }) =>
    plugin !== undefined &&
    plugin.runs.every((run) => !run.opaque) &&
    plugin.calls.every(({ name, resolution, output }) =>
      name === baseName(mountPath) ? resolution.state === 'found' : output !== undefined,
    ),
  *call(call) {
    const { resolution, run, flow, name, command } = call;
    if (resolution.state === 'unknown') yield* unusedDownload(call);
    if (resolution.state === 'unknown' && !resolution.mount) yield* misspeltTool(call);
    if (resolution.state !== 'missing' || name === SERVER_PROGRAM || literalSyntax(call)) return;
    const handlesAbsence =
      run.probed.has(name) ||
      run.probed.has(command.text) ||
      (flow.role.onFailure !== 'unhandled' && !flow.role.certain);
    if (handlesAbsence && !flow.failsRun.proved) return;
    const sameName = run.calls.filter((other) => other.name === name && other.resolution.state === 'missing');
    if ((sameName.find((other) => other.flow.failsRun.proved) ?? sameName[0]) !== call) return;
    const { cause, fix } = explain(call, resolution.at);
    yield {
      at: resolution.at?.mount?.ref ?? command.ref,
      subject: name,
      evidence: resolution.evidence,
      message: `${capitalised(runLabel(run))} runs ${quote(command.text)}, which ${run.phase === 'start' ? 'it' : containerLabel(run.container)} cannot find: ${cause}.${resolution.evidence.proved ? '' : unreadSourcesNote(run.container, 'PATH')}`,
      fix,
      repair: run.phase === 'start' ? undefined : toolRepair(call),
    };
  },
};
