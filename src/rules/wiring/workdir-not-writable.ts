import type { Sidecar } from '../../model/argocd/sidecar.ts';
import { childRef } from '../../model/object.ts';
import { isWithin, SERVER_HOME } from '../../model/paths.ts';
import { before } from '../../model/version.ts';
import { freshVolumeName, mountRepair } from '../../mutation/repairs/repair.ts';
import { PROVED } from '../../text/evidence.ts';
import { SIDECAR_DOWN } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

const READ_ONLY = { sidecar: { securityContext: { runAsUser: 999, readOnlyRootFilesystem: true } } };

function canWriteWorkDirectory({ container, workDirectory }: Sidecar): boolean | undefined {
  return container.canWrite(`${workDirectory.path}/_cmp_server`);
}

// Argo CD v3.5.1, common/common.go (GetCMPWorkDir) and cmpserver/plugin/plugin.go (Init).
export const workdirNotWritable: Rule = {
  id: 'workdir-not-writable',
  severity: 'error',
  summary:
    'The plugin server cannot create its work directory, usually because the root is read-only and /tmp is no volume.',
  symptom: 'unlinkat /tmp/_cmp_server: read-only file system; mkdir x: read-only file system',
  errors: {
    usual: [/\/_cmp_server"?: (?:read-only file system|permission denied)/],
    indirect: SIDECAR_DOWN,
    fix: 'Mount an emptyDir of its own on /tmp in the sidecar.',
  },
  versions: '2.4 and later.',
  repairs: "An emptyDir of the sidecar's own, under a read-only root.",
  example: { failing: { ...READ_ONLY, without: ['tmp'] }, passing: READ_ONLY },
  dispensable: (sidecar) => canWriteWorkDirectory(sidecar) === true,
  *sidecar(sidecar) {
    const { container, workload } = sidecar;
    if (before(workload.version, '2.4') || canWriteWorkDirectory(sidecar) !== false) return;
    const { path, evidence } = sidecar.workDirectory;
    // A variable that could not be read may move the work directory. That helps only if there is a spare volume.
    const spare = container.mounts.some(
      (mount) =>
        !mount.subPath &&
        container.canWrite(mount.path) !== false &&
        !isWithin(mount.path, SERVER_HOME) &&
        mount.path !== '/var/run/argocd',
    );
    const name = freshVolumeName(container.pod, `tmp-${container.name}`);
    yield {
      at: container.locate(path)?.mount.ref ?? childRef(container.ref, 'securityContext', 'readOnlyRootFilesystem'),
      evidence: (spare ? evidence : PROVED).and(container.readOnlyRoot ? PROVED : container.unwritableEvidence(path)),
      message: `${capitalised(containerLabel(container))} cannot write to ${path}${container.readOnlyRoot ? ' (readOnlyRootFilesystem)' : ''}, so the plugin server exits when it creates its work directory there.`,
      fix: `Mount a writable emptyDir of its own at ${path}.`,
      repair: container.readOnlyRoot
        ? mountRepair(container, { name, mountPath: path }, { name, emptyDir: {} })
        : undefined,
    };
  },
};
