import { CONFIG_DIRECTORY } from '../../model/paths.ts';
import { PROVED } from '../../text/evidence.ts';
import { manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

// Argo CD v3.5.1, cmpserver/plugin/config.go (ReadPluginConfig).
export const pluginAppliedAsResource: Rule = {
  id: 'plugin-applied-as-resource',
  severity: 'error',
  summary: 'A plugin definition is applied as a Kubernetes object, but it is only a file that a sidecar reads.',
  symptom: 'no matches for kind "ConfigManagementPlugin" in version "argoproj.io/v1alpha1"',
  errors: {
    usual: [/no matches for kind "?ConfigManagementPlugin/, /could not find argoproj\.io\/ConfigManagementPlugin/],
    fix: 'Put the definition into a ConfigMap, and mount it in a sidecar as plugin.yaml.',
  },
  example: {
    failing: {
      objects: [
        manifest('ConfigManagementPlugin', 'extra', { spec: { generate: { command: ['kustomize', 'build'] } } }),
      ],
    },
    passing: {},
  },
  *object(object) {
    if (object.kind !== 'ConfigManagementPlugin') return;
    yield {
      at: { object, path: ['kind'] },
      evidence: PROVED,
      message: 'ConfigManagementPlugin is not a Kubernetes kind, so applying this fails with "no matches for kind".',
      fix: `Put the document into a key of a ConfigMap, and mount that in a repo-server sidecar at ${CONFIG_DIRECTORY}/plugin.yaml.`,
    };
  },
};
