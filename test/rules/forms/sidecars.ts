import { definitionText, SOCKET_MOUNT } from '../../../src/rules/examples/fixture.ts';
import { requesting } from '../../../src/rules/examples/sidecar-request.ts';
import { configMap, edited, type Forms } from './build.ts';

const YTT = { name: 'ytt', url: 'https://example.com/ytt', sha256: 'ab'.repeat(32) };
const GENERATE = { generate: { command: ['kustomize', 'build'] } };
const mounting = (name: string) => ({ volumeMounts: [{ name, mountPath: '/data' }] });
const MANY_TOOLS = Array.from({ length: 20 }, (_, index) => ({ ...YTT, name: `tool${index}` }));
const withManyTools = (name: string) => definitionText(name, { ...GENERATE, 'x-sidecar': { tools: MANY_TOOLS } });

// test/sidecars/request.test.ts has each kind of mistake.
export const SIDECARS: Forms = {
  'sidecar-request-invalid': {
    error: {
      'a misspelt field': requesting({ tool: [YTT] }),
      'a host path': requesting({ volumes: [{ name: 'host', hostPath: { path: '/' } }], ...mounting('host') }),
      'with an Application that names the plugin': requesting(
        { tools: 'ytt' },
        { source: { plugin: { name: 'render' } } },
      ),
    },
    warning: { 'no value': requesting(null) },
    info: { 'beside a hand-written sidecar': requesting({ tool: [YTT] }, { without: [] }) },
    silent: {
      'nothing more than the field': requesting({}),
      'no field': {},
      'a checksum in capitals, with its prefix': requesting({
        tools: [{ ...YTT, sha256: `sha256:${'AB'.repeat(32)}` }],
      }),
      'one architecture': requesting({ tools: [{ ...YTT, url: `${YTT.url}-{arch}`, sha256: { arm64: YTT.sha256 } }] }),
    },
  },
  'sidecar-not-built': {
    warning: {
      'a volume that the Pod lacks': requesting(mounting('data')),
      "the Pod's hostPath": requesting(mounting('host'), { volumes: [{ name: 'host', hostPath: { path: '/' } }] }),
      'resources, where the Pod has them as a whole': requesting(
        { resources: { limits: { cpu: 2 } } },
        { pod: { resources: { limits: { cpu: 1 } } } },
      ),
      'more bytes than the record can hold': requesting({
        env: Array.from({ length: 5 }, (_, index) => ({ name: `V${index}`, value: '字'.repeat(8000) })),
      }),
      'no volume for sockets': requesting({}, { main: { volumeMounts: [] } }),
      'the repo-server refuses repairs': edited(requesting({}), ({ metadata }) => {
        metadata.annotations = { 'cmp-guard/mutate': 'false' };
      }),
      'more than the record can hold': requesting(
        {},
        { files: Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [`${name}.yaml`, withManyTools(name)])) },
      ),
    },
    silent: {
      "one of the Pod's volumes": requesting(mounting('definitions')),
      'a hand-written sidecar serves it': requesting(mounting('data'), { without: [] }),
      'no repo-server yet': [
        configMap('plugins', { 'plugin.yaml': definitionText('a', { ...GENERATE, 'x-sidecar': {} }) }),
      ],
      'the sockets are in another directory': requesting(
        {},
        {
          main: {
            env: [{ name: 'ARGOCD_PLUGINSOCKFILEPATH', value: '/shared/sockets' }],
            volumeMounts: [{ ...SOCKET_MOUNT, mountPath: '/shared' }],
          },
        },
      ),
      'an older ConfigMap has the same plugin': requesting(
        {},
        { objects: [configMap('old', { 'plugin.yaml': definitionText('render', { ...GENERATE, 'x-sidecar': {} }) })] },
      ),
    },
  },
};
