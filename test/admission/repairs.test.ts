import { describe, expect, test } from 'vitest';
import type { ReviewerSettings } from '../../src/admission/review.ts';
import type { ObjectSource } from '../../src/model/source.ts';
import {
  configMount,
  definitionText,
  type Fixture,
  manifest,
  render,
  sidecarOf,
} from '../../src/rules/examples/fixture.ts';
import { KUBERNETES_LOGIN, vaultFixture } from '../../src/rules/examples/vault.ts';
import { TOKEN_DIRECTORY } from '../support/manifests.ts';
import { laterSource, readerOf, patched, patchOf, webhookOver } from '../support/review.ts';

const CONFIG = '/home/argocd/cmp-server/config/plugin.yaml';
const STAGE = 'curl -fo /tools/ytt https://example.com/ytt && chmod +x /tools/ytt';

interface Options extends Partial<ReviewerSettings> {
  annotations?: object;
  dropVolume?: string;
}

/** What the mutating webhook adds, after showing that the result is sound and that a second pass adds nothing. */
async function additions(fixture: Fixture, { annotations, dropVolume, ...settings }: Options = {}): Promise<any[]> {
  const bundle: any[] = render(fixture);
  const workload = bundle.find(({ kind }) => kind === 'Deployment');
  workload.metadata.annotations = annotations;
  const { spec } = workload.spec.template;
  spec.volumes = spec.volumes.filter(({ name }: any) => name !== dropVolume);
  const review = webhookOver(readerOf(bundle), settings);
  const decision = await review('mutate', workload);
  const result = patched(workload, decision);
  expect(patchOf(await review('mutate', result))).toEqual([]);
  if (decision.result === 'patched') expect((await review('validate', result)).response.status).toBeUndefined();
  return patchOf(decision).flatMap(({ path, value }) => (path.startsWith('/spec') ? [value] : []));
}

const OTHER_PLUGIN = manifest('ConfigMap', 'more', {
  data: { 'render.yaml': definitionText('more', { generate: { command: ['cat', 'all.yaml'] } }) },
});

describe('each repair', () => {
  test.each([
    ['scratch space', {}, { dropVolume: 'render-tmp' }, [{ name: 'render-tmp', emptyDir: {} }]],
    [
      'a volume that an init container fills',
      { tools: ['ytt'] },
      { dropVolume: 'tools' },
      [{ name: 'tools', emptyDir: {} }],
    ],
    [
      'the only ConfigMap with that key',
      {},
      { dropVolume: 'definitions' },
      [{ name: 'definitions', configMap: { name: 'plugins', defaultMode: 420 } }],
    ],
    [
      'a ConfigMap of that name',
      { mounts: [{ name: 'more', mountPath: '/more' }], objects: [OTHER_PLUGIN] },
      {},
      [{ name: 'more', configMap: { name: 'more', defaultMode: 420 } }],
    ],
    ['the server binary', { without: ['server'] }, {}, [{ name: 'var-files', mountPath: '/var/run/argocd' }]],
    ['the sockets', { without: ['socket'] }, {}, [{ name: 'plugins', mountPath: '/home/argocd/cmp-server/plugins' }]],
    [
      'a work directory',
      { without: ['tmp'], sidecar: { securityContext: { runAsUser: 999, readOnlyRootFilesystem: true } } },
      {},
      [{ name: expect.stringMatching(/^cmp-guard-/), emptyDir: {} }, expect.objectContaining({ mountPath: '/tmp' })],
    ],
    ['plugin.yaml', { without: ['config'] }, {}, [configMount('render.yaml')]],
    [
      'a tool',
      { install: STAGE, generate: ['ytt', '-f', '.'] },
      {},
      [{ name: 'tools', mountPath: '/usr/local/bin/ytt', subPath: 'ytt', readOnly: true }],
    ],
    [
      'the token',
      vaultFixture(KUBERNETES_LOGIN),
      {},
      [
        expect.objectContaining({ projected: expect.anything() }),
        expect.objectContaining({ mountPath: TOKEN_DIRECTORY }),
      ],
    ],
    [
      'a token that an annotation asks for',
      {},
      { annotations: { 'cmp-guard/token': 'render' } },
      [
        expect.objectContaining({ projected: expect.anything() }),
        expect.objectContaining({ mountPath: TOKEN_DIRECTORY }),
      ],
    ],
  ] as [string, Fixture, Options, unknown[]][])('%s', async (_title, fixture, options, expected) => {
    expect(await additions(fixture, options)).toEqual(expected);
  });
});

describe('nothing is added', () => {
  const chosen = { plugin: { name: 'render', env: [{ name: 'AVP_AUTH_TYPE', value: 'k8s' }] } };
  const twin = sidecarOf({ without: ['config'], sidecar: { name: 'twin' } });
  const tool = { name: 'tools', mountPath: '/usr/local/bin/ytt', subPath: 'misspelt' };

  test.each([
    ['to what works', {}, {}],
    ['for a volume that could be anything', { mounts: [{ name: 'keys', mountPath: '/keys' }] }, {}],
    ['when two ConfigMaps have that key', { objects: [OTHER_PLUGIN] }, { dropVolume: 'definitions' }],
    ['when two definitions fit', { without: ['config'], objects: [OTHER_PLUGIN] }, {}],
    ['when two sidecars fit', { without: ['config'], containers: [twin] }, {}],
    ['when the image may hold a plugin.yaml', { without: ['config'], image: 'example.com/private:1' }, {}],
    ['when the image may hold the tool', { install: STAGE, generate: ['ytt'], image: 'example.com/private:1' }, {}],
    ["over the user's mount", { without: ['config'], mounts: [{ name: 'tmp', mountPath: CONFIG, subPath: 'a' }] }, {}],
    ["over the user's mount of a tool", { install: STAGE, generate: ['/usr/local/bin/ytt'], mounts: [tool] }, {}],
    [
      'when the token is automounted',
      vaultFixture(KUBERNETES_LOGIN, { pod: { automountServiceAccountToken: true } }),
      {},
    ],
    ['when only an Application asks for the login', vaultFixture({ AVP_K8S_ROLE: 'argocd' }, { source: chosen }), {}],
    ['with token repairs off', vaultFixture(KUBERNETES_LOGIN), { mutateToken: false }],
    ['with repairs off', { without: ['socket'] }, { mutate: false }],
    ['in warn mode', { without: ['socket'] }, { mode: 'warn' }],
    ['when the workload refuses repairs', { without: ['socket'] }, { annotations: { 'cmp-guard/mutate': 'false' } }],
    ['for an ignored error', { without: ['socket'] }, { annotations: { 'cmp-guard/ignore': 'socket-not-shared' } }],
    [
      "under a later release's record",
      { without: ['socket'] },
      { annotations: { 'cmp-guard/repairs': '{"version":3}' } },
    ],
  ] as [string, Fixture, Options][])('%s', async (_title, fixture, options) => {
    expect(await additions(fixture, options)).toEqual([]);
  });
});

describe('the record', () => {
  const [configMap, workload] = render(vaultFixture(KUBERNETES_LOGIN, { without: ['socket'] })) as any[];

  test('has the format that every later release must read', async () => {
    const [, lacking] = render({ without: ['socket'] });
    const { metadata } = patched(
      lacking,
      await webhookOver(readerOf([configMap]), { mutateToken: false })('mutate', lacking),
    );
    expect(metadata.annotations['cmp-guard/repairs']).toBe(
      '{"version":1,"added":[{"rule":"socket-not-shared","container":"render","mount":{"name":"plugins","mountPath":"/home/argocd/cmp-server/plugins"}}]}',
    );
  });

  test('keeps a token whose need cannot be judged', async () => {
    const oldObject = patched(workload, await webhookOver(readerOf([configMap]))('mutate', workload));
    const changed = structuredClone(oldObject);
    changed.spec.template.metadata.annotations = { restarted: 'now' };
    const decision = await webhookOver(readerOf([]))('mutate', changed, { operation: 'UPDATE', oldObject });
    expect(patchOf(decision)).toEqual([]);
  });
});

describe('the mutating route reads no Application', () => {
  const source = { plugin: { name: 'render', env: [{ name: 'AVP_TYPE', value: 'sops' }] } };

  test.each([
    ['for a repair', {}],
    ['to explain what Kubernetes will refuse', { mounts: [{ name: 'keys', mountPath: '/keys' }] }],
  ])('%s', async (_title, more) => {
    const bundle = render(vaultFixture(KUBERNETES_LOGIN, { source, ...more }));
    const cluster = laterSource(() => bundle);
    const decision = await webhookOver(cluster)('mutate', bundle[1]);
    expect(decision.repairs).toEqual(['token-missing', 'token-missing']);
    expect(cluster.reads.filter((read) => !read.startsWith('ConfigMap '))).toEqual([]);
  });
});

describe('on a change to the template, an earlier addition', () => {
  const fixture = vaultFixture(KUBERNETES_LOGIN, { without: ['config'] });
  const [configMap, workload] = render(fixture) as any[];
  const failing = () => ({ state: 'unknown', reason: 'the API server answered 429' }) as const;
  const FAILING = { get: failing, list: failing, can: failing };
  const readable = readerOf([configMap]);
  const NO_SECRETS: ObjectSource = {
    get: (kind, namespace, name) =>
      kind === 'Secret' ? { ...failing(), expected: true } : readable.get(kind, namespace, name),
    list: (kind, namespace) => readable.list(kind, namespace),
    can: failing,
  };

  interface Change extends Partial<ReviewerSettings> {
    source?: ObjectSource;
    edit?: (pod: any, metadata: any) => unknown;
  }

  /** The paths that are still mounted by an addition, whether the client sends it along or drops it. */
  async function stillMounted({ source = readable, edit, ...settings }: Change): Promise<string[]> {
    const oldObject = patched(workload, await webhookOver(readable)('mutate', workload));
    const results = [];
    for (const sent of [structuredClone(oldObject), structuredClone(workload)]) {
      sent.spec.template.metadata.annotations = { restarted: 'now' };
      edit?.(sent.spec.template.spec, sent.spec.template.metadata);
      const review = webhookOver(source, settings);
      const result = patched(sent, await review('mutate', sent, { operation: 'UPDATE', oldObject }));
      // A later webhook can have the result reviewed again.
      expect(patchOf(await review('mutate', result, { operation: 'UPDATE', oldObject }))).toEqual([]);
      const { added = [] } = JSON.parse(result.metadata.annotations?.['cmp-guard/repairs'] ?? '{}');
      results.push(added.flatMap(({ mount }: any) => mount?.mountPath ?? []).sort());
    }
    expect(results[0]).toEqual(results[1]);
    return results[0];
  }

  const annotated = (annotations: object) => (_pod: any, metadata: any) => (metadata.annotations = annotations);
  const inSecret = (pod: any) =>
    Object.assign(pod.containers[1], { env: [], envFrom: [{ secretRef: { name: 'avp' } }] });
  const tooLarge = (pod: any) =>
    pod.containers.push(...Array.from({ length: 200 }, (_, index) => ({ name: `c${index}` })));

  test.each([
    ['when lookups fail', { source: FAILING }],
    ['past a limit', { edit: tooLarge }],
    [
      'past a limit that is not to be reported',
      { edit: (pod, metadata) => tooLarge(pod) && annotated({ 'cmp-guard/ignore': 'too-large' })(pod, metadata) },
    ],
    [
      'when its reason moves into a Secret that may not be read',
      {
        edit: inSecret,
        source: NO_SECRETS,
      },
    ],
    ['when a create would be refused for the lack of it', { source: readerOf([configMap, OTHER_PLUGIN]) }],
    ['under the emergency bypass', { edit: annotated({ 'cmp-guard/ignore': '*' }) }],
    ['when the workload refuses new repairs', { edit: annotated({ 'cmp-guard/mutate': 'false' }) }],
    ['in warn mode', { mode: 'warn' }],
    ['with token repairs off', { mutateToken: false }],
  ] as [string, Change][])('stays %s', async (_title, change) => {
    expect(await stillMounted(change)).toEqual([CONFIG, TOKEN_DIRECTORY]);
  });

  test.each([
    ['when its rule is ignored', { edit: annotated({ 'cmp-guard/ignore': 'token-missing' }) }],
    [
      'when lookups fail, if its rule can do without them',
      { source: FAILING, edit: (pod) => (pod.automountServiceAccountToken = true) },
    ],
  ] as [string, Change][])('goes %s', async (_title, change) => {
    expect(await stillMounted(change)).toEqual([CONFIG]);
  });
});
