import { SERVER_PROGRAM } from '../../model/paths.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { PLUGIN_NOT_FOUND } from '../error-patterns.ts';
import { officialImage } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

const API_SERVER = { name: 'server', image: officialImage(), command: ['argocd-server'] };

// The repo-server finds plugins only as local Unix sockets. Argo CD v3.5.1, util/app/discovery/discovery.go.
export const sidecarMisplaced: Rule = {
  id: 'sidecar-misplaced',
  severity: 'error',
  summary:
    'The plugin server is not a sidecar of the repo-server: it runs in another component, or as an init container.',
  symptom: 'volumeMounts[0].name: Not found: "var-files"; the Pod stays in Init',
  errors: {
    possible: [/volumeMounts\[\d+\]\.name: Not found: "(?<written>[^"]+)"/],
    indirect: PLUGIN_NOT_FOUND,
    fix: 'Add the sidecar to the containers of the repo-server.',
  },
  example: { failing: { main: API_SERVER }, passing: {} },
  *workload(workload) {
    const { wrongHost, sidecars, components } = workload;
    for (const { container } of wrongHost ? sidecars : []) {
      yield {
        at: container.ref,
        container,
        // If its volumes are declared, the Pod starts, and the sidecar is only unused.
        evidence: assumedUnless(
          container.mounts.some((mount) => !mount.volume) && !workload.pod.hasUnnamedVolumes,
          'its plugin is needed',
        ),
        message: `${capitalised(containerLabel(container))} runs the plugin server beside ${wrongHost?.name}, which is not the repo-server. Only a repo-server calls plugins, through a volume of its own pod.`,
        fix: "Move the container and its volumes to the repo-server's pod.",
      };
    }
    for (const { name, container, call } of components) {
      if (
        name !== SERVER_PROGRAM ||
        !container.isInit ||
        !call.flow.failsRun.proved ||
        call.run.calls.length > 1 ||
        call.args.some(({ text }) => /^-(?:h|-help)$/.test(text))
      )
        continue;
      const message = `${capitalised(containerLabel(container))} runs the plugin server, which never ends, so the Pod stays in Init.`;
      yield {
        at: container.ref,
        container,
        evidence: call.flow.alwaysRuns,
        message,
        fix: (names) => `Move it to ${names.podField('containers')}, or give it restartPolicy: Always.`,
      };
    }
  },
};
