import { directoryFrom } from '../../model/argocd/plugin-server.ts';
import type { Component } from '../../model/argocd/started-pod.ts';
import { childRef } from '../../model/object.ts';
import type { FileFault } from '../../model/pod/writing.ts';
import type { Run } from '../../model/run/call.ts';
import { Evidence } from '../../text/evidence.ts';
import { failsRun, worstOf } from '../evidence.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Report, Rule } from '../rule.ts';
import { capitalised, containerLabel, runLabel, shownPath } from '../wording.ts';

function install(path: string): Fixture {
  return {
    install: `curl -fsSL -o ${path} https://example.com/ytt`,
    installer: { securityContext: { readOnlyRootFilesystem: true } },
  };
}

/** Checks the directories that the repo-server itself writes to: its clones and Helm's cache. */
function* repoServerPaths({ container, call }: Component): Generator<Report> {
  const temporary = directoryFrom(call.scope, container, ['TMPDIR'], '/tmp');
  const helmHome = call.scope.get('HELM_CACHE_HOME');
  const paths = [
    { path: temporary.path, evidence: temporary.evidence, what: 'clones repositories' },
    ...(helmHome
      ? [{ path: helmHome, evidence: Evidence.assumed('some Application uses Helm'), what: "keeps Helm's cache" }]
      : []),
  ];
  for (const { path, evidence, what } of paths) {
    // It clones into this subdirectory, which may be a separate volume. Argo CD v3.5.1, reposerver/server.go.
    if (!path.startsWith('/') || container.canWrite(`${path}/_argocd-repo`) !== false) continue;
    yield {
      at: container.locate(path)?.mount.ref ?? childRef(container.ref, 'volumeMounts'),
      container,
      subject: path,
      evidence: evidence.and(container.unwritableEvidence(path), container.pod.isWhole),
      message: `The repo-server ${what} in ${path}, but cannot write there: "read-only file system" or "permission denied".`,
      fix: `Mount a writable emptyDir at ${path} in ${containerLabel(container)}.`,
    };
  }
}

const OBSTACLES: Partial<Record<FileFault['cause'], { what: string; fix: string }>> = {
  exists: { what: 'is there already: "File exists"', fix: 'Use mkdir -p or ln -f, or another name.' },
  directory: { what: 'is a directory: "Is a directory"', fix: 'Name a file in it, or add -r for the whole of it.' },
  file: {
    what: 'is a file where a directory is needed: "Not a directory"',
    fix: 'Make the directory first, with mkdir -p.',
  },
  'other-volume': {
    what: 'is a hard link to a file on another mount: "Invalid cross-device link"',
    fix: 'Copy the file.',
  },
  'not-own': {
    what: 'belongs to another user, and only the owner may change its mode: "Operation not permitted"',
    fix: 'Change the modes of only the files that this container has written.',
  },
  'other-owner': {
    what: 'only root with CAP_CHOWN may give to another user: "Operation not permitted"',
    fix: 'Remove the chown, and grant access with chmod.',
  },
};

function obstacle(cause: FileFault['cause'], path: string, { container, phase }: Run): { what: string; fix: string } {
  const usual = OBSTACLES[cause];
  if (usual) return usual;
  const where = phase === 'start' ? 'that container' : containerLabel(container);
  const isOnVolume = container.locate(path) !== undefined;
  if (container.canWrite(path) !== false)
    return {
      what: `user ${container.user} may not change in ${where}: "Permission denied"`,
      fix: 'Run the containers that share it as one user, or grant access with chmod in the container that creates it.',
    };
  return {
    what:
      container.readOnlyRoot || isOnVolume
        ? `is read-only in ${where}: "Read-only file system"`
        : `user ${container.user} may not write to in ${where}: "Permission denied"`,
    fix: 'Write into a directory where a writable emptyDir is mounted.',
  };
}

export const pathNotWritable: Rule = {
  id: 'path-not-writable',
  severity: 'error',
  summary:
    'An init container, a plugin or the repo-server writes where its user or a read-only file system does not let it.',
  symptom: 'Read-only file system; Permission denied; curl: (23) Failure writing output to destination',
  errors: {
    usual: [
      /(?:cannot|can't|could not) (?:create|remove|touch|move)(?: regular file| directory| symbolic link)? ['"]?(?<name>[^\s'":]+)['"]?: (?:Permission denied|Read-only file system)/,
      /(?:open|mkdir|mkdirat|unlinkat) (?<name>[^\s:]+): read-only file system/,
    ],
    possible: [/mkdir (?<name>[^\s:]+): permission denied/],
    fix: 'Write to a volume, such as an emptyDir that is mounted on that directory, and copy files rather than move them out of the image.',
  },
  example: { failing: install('/tmp/ytt'), passing: install('/tools/ytt') },
  workload: ({ repoServer }) => (repoServer ? repoServerPaths(repoServer) : []),
  *run(run) {
    const fault = worstOf(
      run.fileFaults.filter(({ cause }) => cause !== 'missing' && cause !== 'unreadable'),
      ({ flow }) => flow.role.onFailure === 'unhandled',
    );
    if (!fault) return;
    const { ref, path, cause } = fault;
    const { container, writes } = run;
    const isRemoved = writes.some((write) => write.op === 'remove' && write.path === path);
    if (cause === 'unwritable' && isRemoved && container.image.listing && !container.locate(path)) {
      const why = container.readOnlyRoot ? 'Read-only file system' : 'Permission denied';
      const message = `${capitalised(runLabel(run))} moves or deletes ${path}, which user ${container.user} cannot remove from the image: "${why}".`;
      const fix = 'Leave the file where it is, and copy it with cp in place of mv.';
      yield { at: ref, subject: path, evidence: failsRun(fault), message, fix };
      return;
    }
    const { what, fix } = obstacle(cause, path, run);
    const message = `${capitalised(runLabel(run))} ${cause === 'directory' ? 'needs a file at' : 'writes to'} ${shownPath(path)}, which ${what}.`;
    yield { at: ref, subject: shownPath(path), evidence: failsRun(fault), message, fix };
  },
};
