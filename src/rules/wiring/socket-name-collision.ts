import { socketLink } from '../../model/argocd/socket.ts';
import { type Plugin, refIn } from '../../model/plugin/plugin.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { configMount, definitionText, type Fixture, sidecarOf } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

function secondSidecar(name: string): Fixture {
  const sidecar = sidecarOf({
    without: ['config', 'tmp'],
    mounts: [configMount('charts.yaml')],
    sidecar: { name: 'charts' },
  });
  return {
    files: { 'charts.yaml': definitionText(name, { generate: { command: ['helm', 'template', '.'] } }) },
    containers: [sidecar],
  };
}

function behaviour({ spec }: Plugin): string {
  return JSON.stringify([spec.commands, spec.fileName, spec.glob]);
}

// The server deletes an existing socket before it listens. Argo CD v3.5.1, cmpserver/server.go.
export const socketNameCollision: Rule = {
  id: 'socket-name-collision',
  severity: 'error',
  summary: 'Two sidecars serve plugins of the same name and version, so one replaces the socket of the other.',
  symptom: 'Applications are rendered by the wrong plugin, and which one changes with each restart.',
  example: { failing: secondSidecar('render'), passing: secondSidecar('charts') },
  *workload({ sidecars }) {
    const owners = new Map<string, Plugin>();
    const plugins = sidecars.flatMap((sidecar) =>
      sidecar.plugin && socketLink(sidecar)?.shared ? [sidecar.plugin] : [],
    );
    // Sorted, so that the finding does not depend on the order of the containers.
    for (const plugin of plugins.sort((a, b) => (a.container.name < b.container.name ? -1 : 1))) {
      const { spec, container, definition } = plugin;
      const first = owners.get(spec.fullName);
      if (!first) {
        owners.set(spec.fullName, plugin);
        continue;
      }
      yield {
        at: first.definition.text === definition.text ? container.ref : refIn(plugin, 'metadata', 'name'),
        container,
        subject: spec.fullName,
        // If both plugins have the same commands and discovery rule, rendering still works.
        evidence: assumedUnless(behaviour(first) !== behaviour(plugin), 'the two are meant to differ'),
        message: `Containers ${quote(first.container.name)} and ${quote(container.name)} both serve plugin ${quote(spec.fullName)}. They share one socket, so the last to start takes all requests.`,
        fix: 'Give each definition its own metadata.name, and mount a different one in each sidecar.',
      };
    }
  },
};
