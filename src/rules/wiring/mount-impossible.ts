import { childRef } from '../../model/object.ts';
import { baseName, CONFIG_DIRECTORY } from '../../model/paths.ts';
import type { MountFault } from '../../model/pod/mounting.ts';
import { quote } from '../../text/quote.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

function scriptsAt(mountPath: string): Fixture {
  return { mounts: [{ name: 'definitions', mountPath }] };
}

function explain(fault: MountFault): { why: string; fix: string } {
  switch (fault.cause) {
    case 'file-in-keys':
      return {
        why: `a file cannot be mounted inside ${fault.outer.writtenPath}, where volume ${quote(fault.outer.name)} is mounted ("not a directory")`,
        fix: 'Mount the two side by side, or make one projected volume of both.',
      };
    case 'in-read-only':
      return {
        why: `its mount point cannot be made inside ${fault.outer.writtenPath}, which is read-only ("read-only file system")`,
        fix: 'Mount it elsewhere, or have an init container make the mount point.',
      };
    case 'absolute-link':
      return {
        why: `its subPath is a link to ${fault.target}, and the kubelet refuses one that leaves the volume ("failed to prepare subPath")`,
        fix: `Set subPath to the file that the link leads to, such as ${quote(baseName(fault.target))}.`,
      };
    case 'over-token':
      return {
        why: '/var/run is a link to /run, so the service account token would have to be mounted inside it ("read-only file system")',
        fix: 'Mount it elsewhere, or in a directory of its own below /run/secrets.',
      };
    case 'directory-over-file':
      return {
        why: 'it is a directory, and the image has a file there ("not a directory")',
        fix: 'Set subPath to a file that an init container writes to the volume.',
      };
  }
}

// For a subPath that is a symlink: Kubernetes at commit 002d7746eaf9, pkg/volume/util/subpath/subpath_linux.go. The
// errors of nested mounts were observed with kubelet 1.34.3 and runc 1.1.5.
export const mountImpossible: Rule = {
  id: 'mount-impossible',
  severity: 'error',
  summary: 'The kubelet or the runtime cannot set up a mount, so its container never starts.',
  symptom:
    'not a directory; read-only file system; failed to create subPath directory for volumeMount; failed to prepare subPath for volumeMount; RunContainerError',
  errors: { possible: [/error mounting (.*?)(?:not a directory|read-only file system)/] },
  example: { failing: scriptsAt(CONFIG_DIRECTORY), passing: scriptsAt('/home/argocd/scripts') },
  *workload({ mountFaults }) {
    for (const [container, faults] of mountFaults) {
      for (const fault of faults) {
        const { mount, evidence } = fault;
        const { why, fix } = explain(fault);
        const message = `${capitalised(containerLabel(container))} cannot start with volume ${quote(mount.name)} at ${mount.writtenPath}: ${why}.`;
        yield { at: childRef(mount.ref, 'mountPath'), container, subject: mount.path, evidence, message, fix };
      }
    }
  },
};
