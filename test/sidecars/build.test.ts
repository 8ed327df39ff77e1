// From a definition to its sidecar.
import { describe, expect, test } from 'vitest';
import { definitionText, manifest, officialImage, variables } from '../../src/rules/examples/fixture.ts';
import { KUBERNETES_LOGIN } from '../../src/rules/examples/vault.ts';
import { checked } from '../support/cli.ts';
import { judge, verdicts } from '../support/judge.ts';
import { configMap, TOKEN_DIRECTORY } from '../support/manifests.ts';
import { readerOf, webhookOver } from '../support/review.ts';
import { containerOf, mutated, plugin, podOf, repoServer, SUM, variablesOf } from './support.ts';

const download = (name: string, more = {}) => ({ name, url: `https://example.com/${name}`, sha256: SUM, ...more });
const AVP = { command: ['argocd-vault-plugin', 'generate', '.'] };
const VAULT = {
  tools: [download('argocd-vault-plugin')],
  env: variables({ AVP_TYPE: 'vault', VAULT_ADDR: 'https://vault.example.com', ...KUBERNETES_LOGIN }),
};
const mountAt = (container: any, path: string) =>
  container.volumeMounts.find(({ mountPath }: any) => mountPath === path);
const volumeAt = (workload: any, path: string, container = 'cmp-demo') =>
  podOf(workload).volumes.find(({ name }: any) => name === mountAt(containerOf(workload, container), path)?.name);
const namesOf = (items: any[]) => items.map(({ name }) => name);

const WORKING = {
  'helm and kustomize': plugin(
    {},
    { command: ['sh', '-ec', 'helm dependency build >&2; helm template demo . >all.yaml; kustomize build'] },
  ),
  'a download': plugin({ tools: [download('ytt')] }, { command: ['ytt', '-f', '.'] }),
  'an archive for each architecture': plugin(
    {
      tools: [
        download('helm', {
          url: 'https://example.com/helm-{arch}.tar.gz',
          path: 'linux-{arch}/helm',
          sha256: { amd64: SUM, arm64: SUM },
        }),
      ],
    },
    { command: ['helm', 'template', 'demo', '.'] },
  ),
  'a tool from an image': plugin(
    { tools: [{ name: 'jq', image: 'example.com/jq:1', path: '/bin/jq' }] },
    { command: ['jq', '.', 'all.json'] },
  ),
  'a script beside the definition': plugin(
    {},
    { command: ['/home/argocd/cmp-server/config/run.sh'], files: { 'run.sh': '#!/bin/sh\nkustomize build\n' } },
  ),
  'a login to Vault': plugin(VAULT, AVP),
  'variables from the Pod': plugin({
    imagePullPolicy: 'Always',
    resources: { requests: { cpu: '.5' } },
    env: [
      { name: 'GOMEMLIMIT', valueFrom: { resourceFieldRef: { resource: 'limits.memory' } } },
      {
        name: 'PART_OF',
        value: '',
        valueFrom: { fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/part-of']" } },
      },
    ],
  }),
  'a token on request': plugin({ ...VAULT, token: true }, AVP),
  'another image': plugin({ image: 'alpine/k8s:1.34.1' }, { command: ['helm', 'template', 'demo', '.'] }),
  'volumes and a /tmp of its own choice': plugin({
    volumes: [{ name: 'tmp', emptyDir: { sizeLimit: '1Gi' } }],
    volumeMounts: [{ name: 'tmp', mountPath: '/tmp/' }],
    resources: { limits: { memory: '1Gi' } },
  }),
};

describe.each(Object.entries(WORKING))('%s', (_, definition) => {
  test.each([
    ['the usual repo-server', {}],
    ['one with no copy of the server', { without: ['sidecar', 'copyutil'] }],
    ['Argo CD 3.5', { version: 'v3.5.1' }],
    [
      'a private image',
      { main: { image: 'example.com/argocd:v3.1.5', command: undefined, args: ['/usr/local/bin/argocd-repo-server'] } },
    ],
  ] as const)('no rule has anything to say, on %s', async (_, fixture) => {
    const declared = repoServer(fixture as object);
    const stored = await mutated(declared, [definition]);
    expect(namesOf(podOf(stored).containers)).toEqual(['repo-server', 'cmp-demo']);
    // Without the record it is ordinary YAML.
    const plain = { ...stored, metadata: declared.metadata };
    for (const workload of [declared, stored, plain])
      expect(judge([definition, workload]).map(({ message }) => message)).toEqual([]);

    const review = webhookOver(readerOf([definition, declared]), { sidecars: true });
    const replies = [
      await review('mutate', declared),
      await review('validate', stored),
      await review('validate', definition),
    ];
    expect(replies.map(({ response }) => response.warnings ?? response.status)).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(await mutated(stored, [definition])).toEqual(stored);
  });
});

describe('the rules judge what is generated', () => {
  const lacksTool = plugin({ tools: [download('ytt')] }, { command: ['helmfile', 'template'] });

  test('a tool that the definition forgets', () => {
    expect(verdicts([lacksTool, repoServer()])).toEqual(['error program-not-found']);
  });

  test("another plugin's tool is not borrowed", () => {
    const other = plugin({ tools: [download('helmfile')] }, { name: 'other' });
    expect(verdicts([lacksTool, other, repoServer()])).toEqual(['error program-not-found']);
  });

  test('a definition that is checked alone is built on the stock repo-server', async () => {
    expect((await checked({ 'plugin.yaml': JSON.stringify(lacksTool) })).faults).toMatchObject([
      { rule: 'program-not-found', severity: 'warning', assumes: [expect.stringContaining("Argo CD's own manifests")] },
    ]);
  });

  test('a finding in a generated field points to the definition', () => {
    expect(judge([plugin({ ...VAULT, token: false }, AVP), repoServer()])).toMatchObject([
      { rule: 'token-missing', object: { kind: 'ConfigMap' }, path: 'data["plugin.yaml"].spec.x-sidecar' },
    ]);
  });

  test('such a fault is a warning on the ConfigMap, and never holds up the repo-server', async () => {
    const review = webhookOver(readerOf([lacksTool, repoServer()]), { sidecars: true });
    for (const object of [lacksTool, await mutated(repoServer(), [lacksTool])]) {
      const { allowed, warnings } = (await review('validate', object)).response;
      expect([allowed, warnings?.[0]]).toEqual([true, expect.stringContaining('[program-not-found]')]);
    }
  });

  test('an Application may name the plugin before its sidecar is there', async () => {
    const application = (name: string) =>
      manifest('Application', 'shop', { spec: { source: { path: '.', plugin: { name } } } });
    const review = webhookOver(readerOf([plugin({}), repoServer()]), { sidecars: true });
    expect((await review('validate', application('demo'))).response.warnings).toBeUndefined();
    expect((await review('validate', application('dmeo'))).response.warnings?.[0]).toContain('plugin-name-unknown');
  });
});

describe('from the repo-server it takes', () => {
  const definition = plugin({ tools: [download('ytt')] });

  test('the image, the resources and the proxy, but no other variable', async () => {
    const resources = { requests: { cpu: '50m' } };
    const env = variables({ HTTP_PROXY: 'http://proxy:3128', no_proxy: '.svc', REDIS_PASSWORD: 'x' });
    const stored = await mutated(repoServer({ version: 'v3.2.0', main: { env, resources } }), [definition]);
    expect(containerOf(stored)).toMatchObject({ image: officialImage('v3.2.0'), resources });
    expect(Object.keys(variablesOf(containerOf(stored)))).toEqual([
      'HOME',
      'HTTP_PROXY',
      'no_proxy',
      'CMP_GUARD_CHECKSUM',
    ]);
    expect(variablesOf(containerOf(stored, 'cmp-demo-ytt'))).toMatchObject({
      http_proxy: 'http://proxy:3128',
      no_proxy: '.svc',
    });
    expect(containerOf(stored, 'cmp-demo-ytt').resources).toEqual(resources);
  });

  test('no resources, where the Pod has them as a whole', async () => {
    const resources = { requests: { memory: '400Mi' } };
    const stored = await mutated(repoServer({ main: { resources }, pod: { resources } }), [definition]);
    expect(containerOf(stored)).not.toHaveProperty('resources');
  });

  test.each([
    ['no user', {}, [], [999, 999]],
    ['a user of the Pod', { pod: { securityContext: { runAsUser: 1234 } } }, [], [1234, 1234]],
    ['root', { main: { securityContext: { runAsUser: 0 } } }, [], [999, 999]],
    ["the image's user", { main: { securityContext: { runAsNonRoot: true } } }, [], [undefined, 999]],
    ['a user from OpenShift', {}, [configMap('openshift-service-ca.crt')], [undefined, undefined]],
  ])('the user, with %s', async (_, fixture, others, users) => {
    const stored = await mutated(repoServer(fixture), [definition, ...others]);
    expect(['cmp-demo', 'cmp-demo-ytt'].map((name) => containerOf(stored, name).securityContext.runAsUser)).toEqual(
      users,
    );
  });
});

test.each([
  ['a plugin that needs it', plugin(VAULT, AVP), 'projected'],
  ['a plugin that does not', plugin({}), undefined],
  ['token: true', plugin({ token: true }), 'projected'],
  ['token: false', plugin({ ...VAULT, token: false }, AVP), 'emptyDir'],
])('the token, for %s', async (_, definition, source) => {
  const volume = volumeAt(await mutated(repoServer(), [definition]), TOKEN_DIRECTORY);
  expect(volume && Object.keys(volume)[1]).toBe(source);
});

test('a download gets a CA bundle, and no other variable or volume of the sidecar', async () => {
  const definition = plugin({
    tools: [download('ytt')],
    env: variables({ SSL_CERT_FILE: '/ca/bundle.crt', PASSWORD: 'x' }),
    volumes: ['ca', 'keys'].map((name) => ({ name, secret: { secretName: name } })),
    volumeMounts: ['ca', 'keys'].map((name) => ({ name, mountPath: `/${name}` })),
  });
  const init = containerOf(await mutated(repoServer(), [definition]), 'cmp-demo-ytt');
  expect(namesOf(init.env).slice(7)).toEqual(['SSL_CERT_FILE']);
  expect(namesOf(init.volumeMounts)).toEqual(['cmp-demo-ytt', 'cmp-demo-ca']);
});

describe('several definitions', () => {
  const text = (name: string, spec = {}) =>
    definitionText(name, { generate: { command: ['kustomize', 'build'] }, 'x-sidecar': {}, ...spec });
  const sidecarsOf = async (objects: object[], fixture = {}) =>
    namesOf(podOf(await mutated(repoServer(fixture), objects)).containers).slice(1);

  test("in the chart's ConfigMap, each sees its own plugin.yaml and the scripts", async () => {
    const shared = (b: string) => configMap('argocd-cmp-cm', { 'a.yaml': text('a'), 'b.yaml': b, 'lib.sh': 'true' });
    const [first, second] = await Promise.all(
      [text('b'), `${text('b')}# edited`].map((b) => mutated(repoServer(), [shared(b)])),
    );
    expect(volumeAt(first, '/home/argocd/cmp-server/config', 'cmp-a').configMap.items).toEqual([
      { key: 'a.yaml', path: 'plugin.yaml' },
      { key: 'lib.sh', path: 'lib.sh' },
    ]);
    expect(containerOf(second, 'cmp-a')).toEqual(containerOf(first, 'cmp-a'));
    expect(containerOf(second, 'cmp-b')).not.toEqual(containerOf(first, 'cmp-b'));
  });

  test('names are valid and distinct', async () => {
    const names = ['My_Plugin', 'my.plugin', 'x'.repeat(70), `${'x'.repeat(70)}y`];
    const data = Object.fromEntries(names.map((name, index) => [`${index}.yaml`, text(name)]));
    const { containers, volumes } = podOf(await mutated(repoServer(), [configMap('all', data)]));
    expect(containers).toHaveLength(5);
    for (const list of [namesOf(containers), namesOf(volumes)]) {
      expect(new Set(list).size).toBe(list.length);
      for (const name of list) expect(name).toMatch(/^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/);
    }
  });

  test('two versions of a plugin get a sidecar each', async () => {
    const data = { '1.yaml': text('a', { version: 'v1' }), '2.yaml': text('a', { version: 'v2' }) };
    expect(await sidecarsOf([configMap('all', data)])).toEqual(['cmp-a-v1', 'cmp-a-v2']);
  });

  test('of two ConfigMaps with one plugin, the newer is served', async () => {
    const made = (name: string, day: number) => ({
      ...configMap(name, { 'plugin.yaml': text('demo') }),
      metadata: { name, namespace: 'argocd', creationTimestamp: `2026-01-0${day}T00:00:00Z` },
    });
    const stored = await mutated(repoServer(), [made('demo-a1', 2), made('demo-z9', 1)]);
    expect(volumeAt(stored, '/home/argocd/cmp-server/config').configMap.name).toBe('demo-a1');
  });

  test('one that a hand-written sidecar serves gets none', async () => {
    const shared = configMap('plugins', { 'render.yaml': text('render'), 'more.yaml': text('more') });
    expect(await sidecarsOf([shared], { without: [] })).toEqual(['render', 'cmp-more']);
  });

  test('one that asks for its own is not mounted in a sidecar that lacks its plugin.yaml', async () => {
    const shared = configMap('plugins', {
      'render.yaml': text('render', { 'x-sidecar': undefined }),
      'more.yaml': text('more'),
    });
    const stored = await mutated(repoServer({ without: ['config'] }), [shared]);
    expect(mountAt(containerOf(stored, 'render'), '/home/argocd/cmp-server/config/plugin.yaml').subPath).toBe(
      'render.yaml',
    );
    expect(containerOf(stored, 'cmp-more')).toBeDefined();
  });

  test('workload chooses among repo-servers', async () => {
    const data = {
      'a.yaml': text('a', { 'x-sidecar': { workload: 'argocd-repo-server' } }),
      'b.yaml': text('b', { 'x-sidecar': { workload: 'other' } }),
    };
    expect(await sidecarsOf([configMap('all', data)])).toEqual(['cmp-a']);
  });
});

describe('Pods', () => {
  const owner = { kind: 'ReplicaSet', name: 'argocd-repo-server-5d8' };
  const pod = {
    ...manifest('Pod', 'pod', { spec: podOf(repoServer()) }),
    metadata: { name: 'pod', namespace: 'argocd', labels: { 'pod-template-hash': '5d8' }, ownerReferences: [owner] },
  };
  const operators = repoServer();
  operators.metadata.ownerReferences = [{ kind: 'ArgoCD', name: 'argocd' }];

  test("the operator's get the sidecar, and its template does not", async () => {
    expect(namesOf((await mutated(pod, [plugin({}), operators])).spec.containers)).toEqual(['repo-server', 'cmp-demo']);
    expect(await mutated(operators, [plugin({})])).toEqual(operators);
  });

  test('any other has only what its template has', async () => {
    expect(await mutated(pod, [plugin({}), repoServer()])).toEqual(pod);
  });
});
