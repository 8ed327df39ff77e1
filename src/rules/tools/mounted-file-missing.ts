import { childRef } from '../../model/object.ts';
import { baseName } from '../../model/paths.ts';
import { listed, quote } from '../../text/quote.ts';
import { EXEC_DENIED } from '../error-patterns.ts';
import { type Fixture, SOCKET_MOUNT } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';

function mounted(subPath: string): Fixture {
  const volumeMounts = [
    { name: 'tmp', mountPath: '/tmp' },
    SOCKET_MOUNT,
    { name: 'tools', mountPath: '/usr/local/bin/ksops', subPath },
  ];
  return {
    install: 'curl -fsSL -o /tools/ksops https://example.com/ksops\nchmod +x /tools/ksops',
    main: { volumeMounts },
  };
}

// Kubernetes at commit 001a80e975bb, pkg/kubelet/kubelet_pods.go (makeMounts).
export const mountedFileMissing: Rule = {
  id: 'mounted-file-missing',
  severity: 'warning',
  summary: 'A subPath mount names a tool or a key that its volume never has, so the kubelet mounts an empty directory.',
  symptom: 'is a directory; permission denied; not a directory: Are you trying to mount a directory onto a file?',
  errors: {
    possible: [EXEC_DENIED, /(?<name>[^\s:]+): is a directory/],
    fix: 'A subPath that nothing wrote becomes a directory. Check that an init container writes the file under exactly that name.',
  },
  example: { failing: mounted('ksop'), passing: mounted('ksops') },
  *workload({ repoServer, sidecars, filesystem, mountFaults }) {
    for (const container of [
      ...(repoServer ? [repoServer.container] : []),
      ...sidecars.map((sidecar) => sidecar.container),
    ]) {
      const sidecar = sidecars.find((each) => each.container === container);
      for (const mount of container.mounts) {
        // A subPath of an emptyDir is usually meant to be an empty directory, unless it is mounted as a program.
        const wantsFile = mount.volume?.type === 'keys' || /\/s?bin\/[^/]+$/.test(mount.path);
        if (!mount.subPath || !wantsFile || mount === sidecar?.configFile.mount) continue;
        const file = filesystem.find(container, mount.path);
        const runs = sidecar ? [sidecar.start, ...(sidecar.plugin?.runs ?? [])] : [];
        const reported = runs.some(
          (run) =>
            run.calls.some(({ name, resolution }) => resolution.state === 'missing' && name === baseName(mount.path)) ||
            run.fileFaults.some((each) => each.cause === 'missing' && each.file.mount === mount),
        );
        if (file.state !== 'absent' || reported || mountFaults.get(container)?.some((fault) => fault.mount === mount))
          continue;
        const held =
          file.siblings ??
          [...filesystem.volumeFiles()].filter(({ volume }) => volume === mount.name).map(({ path }) => path.slice(1));
        yield {
          at: childRef(mount.ref, 'subPath'),
          container,
          subject: mount.path,
          evidence: 'risk',
          message: `Volume ${quote(mount.name)} never has ${quote(mount.subPath.slice(1))}, so ${mount.path} is an empty directory in ${containerLabel(container)}.`,
          fix:
            held.length > 0
              ? `Set subPath to a file that the volume has: ${listed(held, 'or')}.`
              : 'Have an init container mount that volume and write the file there.',
        };
      }
    }
  },
};
