import { SERVER_PROGRAM } from '../../model/paths.ts';
import { before, since } from '../../model/version.ts';
import { isBundled } from '../../programs/build.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { PLUGIN_NOT_FOUND } from '../error-patterns.ts';
import { officialImage } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

const OWN_BINARY = { sidecar: { command: ['/usr/local/bin/argocd-cmp-server'] }, image: officialImage('v2.11.7') };

// Argo CD v2.13.0 calls CheckPluginConfiguration in util/app/discovery/discovery.go, and v2.12.0 does not.
export const serverTooOld: Rule = {
  id: 'server-too-old',
  severity: 'error',
  summary: 'The sidecar runs a plugin server that is too old for the repo-server to talk to.',
  symptom: 'unknown method CheckPluginConfiguration for service plugin.ConfigManagementPluginService',
  errors: {
    usual: [/unknown method CheckPluginConfiguration/],
    indirect: PLUGIN_NOT_FOUND,
    fix: 'Start /var/run/argocd/argocd-cmp-server, which copyutil takes from the image of the repo-server.',
  },
  versions: 'A repo-server of 2.13 or later, with a plugin server before 2.13.',
  example: { failing: OWN_BINARY, passing: { image: OWN_BINARY.image } },
  *sidecar({ server, serverVersion, workload, container }) {
    if (!server || !since(workload.version, '2.13') || !before(serverVersion, '2.13')) return;
    yield {
      at: server.command.ref,
      evidence: assumedUnless(
        isBundled(server) && workload.repoServer?.container.image.isOfficial === true,
        'both images hold the releases that their tags name',
      ),
      message: `${capitalised(containerLabel(container))} runs a plugin server from before 2.13, which lacks a call that this repo-server makes, so its plugin is never chosen.`,
      fix: `Start /var/run/argocd/${SERVER_PROGRAM}, copied from the repo-server's own image.`,
    };
  },
};
