import { directoryFrom } from '../../model/argocd/sidecar.ts';
import type { Component } from '../../model/argocd/workload.ts';
import { below } from '../../model/object.ts';
import type { Report, Rule } from '../rule.ts';
import type { Setup } from '../setup.ts';
import { capitalised, failureOf, named, provenOrLikely, runner } from '../wording.ts';

function install(path: string): Setup {
  return {
    install: `curl -fsSL -o ${path} https://example.com/ytt`,
    installer: { securityContext: { readOnlyRootFilesystem: true } },
  };
}

/** What the repo-server itself writes to: its clones, and Helm's home once Helm is used. */
function* repoServerPaths({ container, call }: Component): Generator<Report> {
  const temporary = directoryFrom(call.scope, container, ['TMPDIR'], '/tmp');
  const helmHome = call.scope.get('HELM_CACHE_HOME');
  const paths = [
    { path: temporary.path, sure: temporary.sure, what: 'clones repositories' },
    ...(helmHome ? [{ path: helmHome, sure: false, what: "keeps Helm's cache" }] : []),
  ];
  for (const { path, sure, what } of paths) {
    // It clones into a directory of its own, which may be a volume by itself.
    if (!path.startsWith('/') || container.canWrite(`${path}/_argocd-repo`) !== false) continue;
    yield {
      at: container.locate(path)?.mount.place ?? below(container.place, 'volumeMounts'),
      container,
      subject: path,
      severity: provenOrLikely(sure && container.pod.isWhole),
      message: `The repo-server ${what} in ${path}, but cannot write there: "read-only file system" or "permission denied".`,
      fix: `Mount a writable emptyDir at ${path} in ${named(container)}.`,
    };
  }
}

export const pathNotWritable: Rule = {
  id: 'path-not-writable',
  severity: 'error',
  summary:
    'An init container, a plugin or the repo-server writes where its user or a read-only file system does not let it.',
  symptom: 'Read-only file system; Permission denied; curl: (23) Failure writing output to destination',
  example: { failing: install('/tmp/ytt'), passing: install('/tools/ytt') },
  workload: ({ repoServer }) => (repoServer ? repoServerPaths(repoServer) : []),
  *run(run) {
    const { container } = run;
    // mkdir -p of a directory that exists writes nothing.
    const write = run.writes.find(
      ({ op, path, flow }) =>
        flow.onFailure === 'unhandled' &&
        container.canWrite(path) === false &&
        (op !== 'mkdir' ||
          (!container.locate(path) && !/s?bin$/.test(path) && container.image.holds(path) === 'absent')),
    );
    if (!write) return;
    const readOnly = container.readOnlyRoot || container.locate(write.path) !== undefined;
    yield {
      at: write.place,
      subject: write.path,
      // An archive may unpack into a mount below the directory, and an image may declare a VOLUME.
      severity: failureOf(
        run,
        write.flow.essential &&
          write.op !== 'fill' &&
          (container.image.proven ||
            container.locate(write.path) !== undefined ||
            (readOnly && container.image.env !== undefined)),
      ),
      message: `${capitalised(runner(run))} writes to ${write.path}, which ${readOnly ? 'is read-only' : `user ${container.user} may not write to`} in ${run.phase === 'start' ? 'that container' : named(container)}: "${readOnly ? 'Read-only file system' : 'Permission denied'}".`,
      fix: 'Write into a directory where a writable emptyDir is mounted.',
    };
  },
};
