import { quote } from '../../text/quote.ts';
import { type Fixture, manifest, SOCKET_MOUNT } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { buildOptionsOf, mayBeNeeded, OPTIONS_KEY, resolveInRepoServer } from './build-options.ts';

function wrapper(defaultMode: number): Fixture {
  return {
    objects: [
      manifest('ConfigMap', 'argocd-cm', { data: { [OPTIONS_KEY]: '--enable-helm --helm-command /scripts/helm.sh' } }),
    ],
    files: { 'helm.sh': '#!/bin/sh\nexec helm "$@"\n' },
    main: { volumeMounts: [SOCKET_MOUNT, { name: 'scripts', mountPath: '/scripts' }] },
    volumes: [{ name: 'scripts', configMap: { name: 'plugins', defaultMode } }],
  };
}

// kustomize runs in the repo-server with these options. Argo CD v3.5.1, util/kustomize/kustomize.go.
export const helmCommandUnusable: Rule = {
  id: 'helm-command-unusable',
  severity: 'warning',
  summary: `The --helm-command in ${OPTIONS_KEY} of argocd-cm is not in the repo-server, or is not executable there.`,
  symptom: "unable to run: 'helm.sh version': fork/exec: permission denied; no such file or directory",
  example: { failing: wrapper(0o644), passing: wrapper(0o755) },
  *object(object, context) {
    const command = buildOptionsOf(object)?.get('--helm-command');
    const state = command && resolveInRepoServer(command.text, object, context).state;
    if (!command || (state !== 'missing' && state !== 'blocked')) return;
    yield {
      at: command.ref,
      evidence: mayBeNeeded(['--enable-helm'], object) ? 'risk' : 'advice',
      message: `--helm-command ${quote(command.text)} is not ${state === 'blocked' ? 'executable ' : ''}in the repo-server, so a kustomization with helmCharts fails with "${state === 'blocked' ? 'permission denied' : 'no such file or directory'}".`,
      fix: "Mount it at that path in the repo-server's own container, from a volume with defaultMode: 0755.",
    };
  },
};
