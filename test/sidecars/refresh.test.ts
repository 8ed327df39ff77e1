// What a change of a ConfigMap does to a stored workload. test/cluster has the same with real clients.
import { readFileSync } from 'node:fs';
import { applyPatch } from 'rfc6902';
import { describe, expect, test } from 'vitest';
import { refreshSidecars } from '../../src/admission/refresh.ts';
import { DEFAULT_CONFIG } from '../../src/engine/config.ts';
import { Engine } from '../../src/engine/engine.ts';
import { ObjectLoader } from '../../src/engine/object-loader.ts';
import { toObject } from '../../src/model/object.ts';
import type { ObjectSource } from '../../src/model/source.ts';
import { definitionText, render } from '../../src/rules/examples/fixture.ts';
import { configMap } from '../support/manifests.ts';
import { patched, readerOf, webhookOver } from '../support/review.ts';
import { containerOf, mutated, plugin, podOf, repoServer, SUM, variablesOf } from './support.ts';

const engine = new Engine({ config: DEFAULT_CONFIG });
const RECORD = 'cmp-guard/repairs';
const YTT = { tools: [{ name: 'ytt', url: 'https://example.com/ytt', sha256: SUM }] };
const fail = () => ({ state: 'unknown', reason: 'forbidden' }) as const;
const FAILING: ObjectSource = { get: fail, list: fail, can: fail };

async function refreshed(stored: any, around: object[] | ObjectSource, settings = {}) {
  const loader = new ObjectLoader(Array.isArray(around) ? readerOf(around) : around);
  const all = { mode: 'enforce', mutate: true, mutateToken: true, sidecars: true, ...settings } as const;
  const { patch, changes } = await loader.settle(() =>
    refreshSidecars(engine, toObject(stored, 'argocd')!, loader, all),
  );
  const object = JSON.parse(JSON.stringify(stored));
  expect(applyPatch(object, JSON.parse(JSON.stringify(patch))).filter(Boolean)).toEqual([]);
  expect(patch.length > 0).toBe(changes.length > 0);
  return { object, changes: changes.map(({ action, container }) => `${action} ${container}`) };
}

/** A change of the template that has nothing to do with plugins. */
async function restarted(
  stored: any,
  around: object[] | ObjectSource,
  settings = {},
  edit: (object: any) => unknown = () => 0,
) {
  const object = structuredClone(stored);
  object.spec.template.metadata.annotations = { ...object.spec.template.metadata.annotations, restarted: 'now' };
  edit(object);
  const review = webhookOver(Array.isArray(around) ? readerOf(around) : around, { sidecars: true, ...settings });
  return patched(object, await review('mutate', object, { operation: 'UPDATE', oldObject: stored }));
}

const withSidecar = () => mutated(repoServer(), [plugin(YTT)]);

test('apply, edit and delete each change the template once, and leave it as it was at first', async () => {
  const added = await refreshed(repoServer(), [plugin(YTT)]);
  expect(added).toEqual({ object: await withSidecar(), changes: ['added cmp-demo'] });
  expect((await refreshed(added.object, [plugin(YTT)])).changes).toEqual([]);

  const next = plugin({ image: 'example.com/tools:1', env: [{ name: 'A', value: 'b' }] });
  const edited = await refreshed(added.object, [next]);
  expect(edited.changes).toEqual(['updated cmp-demo']);
  expect(podOf(edited.object)).toEqual(podOf(await mutated(repoServer(), [next])));

  const removed = await refreshed(edited.object, []);
  expect(removed.changes).toEqual(['removed cmp-demo']);
  expect([removed.object.spec, removed.object.metadata.annotations]).toEqual([repoServer().spec, {}]);
});

test.each([
  ['a command', plugin(YTT, { command: ['ytt', '-f', '.'] })],
  ['a script', plugin(YTT, { files: { 'lib.sh': 'true' } })],
])('a change of %s changes only the checksum', async (_, next) => {
  const stored = await withSidecar();
  const { object, changes } = await refreshed(stored, [next]);
  const [before, after] = [stored, object].map((each) => variablesOf(containerOf(each)).CMP_GUARD_CHECKSUM);
  expect([changes, before === after]).toEqual([['updated cmp-demo'], false]);
  expect(JSON.stringify(object.spec).replace(after, before)).toBe(JSON.stringify(stored.spec));
});

test('the sidecar follows the image of the repo-server', async () => {
  const image = 'quay.io/argoproj/argocd:v3.2.0';
  const next = await restarted(
    await withSidecar(),
    [plugin(YTT)],
    {},
    (object) => (podOf(object).containers[0].image = image),
  );
  expect(containerOf(next).image).toBe(image);
});

test('what "kubectl set" or another webhook changed in the sidecar survives an update', async () => {
  const stored = await withSidecar();
  containerOf(stored).env.push({ name: 'TZ', value: 'UTC' });
  containerOf(stored).image = 'mirror.example.com/argoproj/argocd:v3.1.5';
  expect((await refreshed(stored, [plugin(YTT)])).changes).toEqual([]);
  const { object } = await refreshed(stored, [plugin({ ...YTT, env: [{ name: 'A', value: 'b' }] })]);
  expect(variablesOf(containerOf(object))).toMatchObject({ TZ: 'UTC', A: 'b' });
  expect(containerOf(object).image).toMatch(/^mirror/);
});

describe('the sidecar stays as it was', () => {
  const text = plugin(YTT).data['plugin.yaml'];
  test.each<[string, object[] | ObjectSource, object?]>([
    ['when the definition is not YAML', [configMap('demo', { 'plugin.yaml': `${text}: [` })]],
    ['when it is empty', [configMap('demo', { 'plugin.yaml': '' })]],
    ['when Argo CD could not load it', [plugin(YTT, { spec: { version: 2 } })]],
    ['when x-sidecar has a mistake', [plugin({ tool: [] })]],
    ['when x-sidecar has no value', [plugin(null)]],
    [
      'when it asks for a volume that the Pod lacks',
      [plugin({ volumeMounts: [{ name: 'data', mountPath: '/data' }] })],
    ],
    ['when lookups fail', FAILING],
    ['in warn mode', [plugin({})], { mode: 'warn' }],
    ['with sidecars off', [plugin({})], { sidecars: false }],
  ])('%s', async (_, around, settings) => {
    const stored = await withSidecar();
    expect((await refreshed(stored, around, settings)).changes).toEqual([]);
    const dropsAll = (object: any) => {
      object.spec.template.spec = podOf(repoServer());
      delete object.metadata.annotations;
    };
    for (const next of [
      await restarted(stored, around, settings),
      await restarted(stored, around, settings, dropsAll),
    ]) {
      expect(podOf(next)).toEqual(podOf(stored));
      expect(JSON.parse(next.metadata.annotations[RECORD])).toEqual(JSON.parse(stored.metadata.annotations[RECORD]));
    }
  });
});

describe('it goes', () => {
  test('when the definition no longer asks for it', async () => {
    expect((await refreshed(await withSidecar(), [plugin(undefined)])).changes).toEqual(['removed cmp-demo']);
  });

  test('with sidecars off, once its ConfigMap has gone', async () => {
    expect(podOf(await restarted(await withSidecar(), [], { sidecars: false }))).toEqual(podOf(repoServer()));
  });

  test('when someone deletes the container under the emergency bypass', async () => {
    const next = await restarted(await withSidecar(), [plugin(YTT)], {}, (object) => {
      object.metadata.annotations['cmp-guard/ignore'] = '*';
      podOf(object).containers.pop();
    });
    expect(podOf(next)).toEqual(podOf(repoServer()));
  });

  test('when the template loses a volume that it mounts, as Kubernetes would refuse the write', async () => {
    const definition = plugin({ volumeMounts: [{ name: 'data', mountPath: '/data' }] });
    const stored = await mutated(repoServer({ volumes: [{ name: 'data', emptyDir: {} }] }), [definition]);
    const next = await restarted(stored, [definition], {}, (object) => {
      podOf(object).volumes = podOf(object).volumes.filter(({ name }: any) => name !== 'data');
    });
    expect(podOf(next)).toEqual(podOf(repoServer()));
  });
});

test('a user who declares only the container keeps its volumes and its download', async () => {
  const stored = await withSidecar();
  const fieldsV1 = {
    'f:spec': {
      'f:template': { 'f:spec': { 'f:containers': { 'k:{"name":"cmp-demo"}': { '.': {}, 'f:name': {} } } } },
    },
  };
  stored.metadata.managedFields = [{ manager: 'kubectl', operation: 'Apply', fieldsV1 }];
  expect((await refreshed(stored, [plugin({})])).changes).toEqual([]);
  const { containers, initContainers, volumes } = podOf(await restarted(stored, [plugin({})]));
  expect([containers.length, initContainers, volumes]).toEqual([
    2,
    podOf(stored).initContainers,
    podOf(stored).volumes,
  ]);
});

test('a dump that is written back leaves the sidecar managed, and a manifest that declares it is told', async () => {
  const stored = await withSidecar();
  const appliedAs = async (manifest: object) => {
    const object = structuredClone(stored);
    object.metadata.annotations['kubectl.kubernetes.io/last-applied-configuration'] = JSON.stringify(manifest);
    const decision = await webhookOver(readerOf([plugin(YTT)]), { sidecars: true })('mutate', object, {
      operation: 'UPDATE',
      oldObject: stored,
    });
    return [(await refreshed(patched(object, decision), [])).changes, decision.response.warnings];
  };
  expect(await appliedAs(stored)).toEqual([['removed cmp-demo'], undefined]);
  expect(await appliedAs({ spec: stored.spec })).toEqual([
    [],
    [expect.stringContaining('handed sidecar "cmp-demo" over to you')],
  ]);
});

test('a repair alone starts no rollout', async () => {
  const [definition, workload] = render({ without: ['socket'] });
  expect((await refreshed(workload, [definition!])).changes).toEqual([]);
});

test('the record is of version 2 only while it lists a sidecar', async () => {
  const [definition, workload] = render({ without: ['socket'] });
  const versionOf = ({ metadata }: any) => JSON.parse(metadata.annotations[RECORD]).version;
  const stored = await mutated(workload!, [definition!, plugin({})]);
  expect([versionOf(stored), versionOf((await refreshed(stored, [definition!])).object)]).toEqual([2, 1]);
});

// Every later release must read this record, so never write the fixture again.
test('a stored record of version 2 opens whole', async () => {
  const { declared, stored } = JSON.parse(readFileSync('test/fixtures/record-2.json', 'utf8'));
  const { object } = await refreshed(stored, []);
  expect([object.spec, object.metadata.annotations]).toEqual([declared.spec, {}]);
});

describe('cmp-guard/reload', () => {
  const text = (...command: string[]) => definitionText('render', { generate: { command } });
  const around = (data = {}) => [
    configMap('plugins', { 'render.yaml': text('kustomize', 'build'), 'run.sh': 'true', ...data }),
  ];
  const annotated = () => {
    const workload = repoServer({
      without: [],
      mounts: [{ name: 'definitions', mountPath: '/run.sh', subPath: 'run.sh' }],
    });
    workload.metadata.annotations = { 'cmp-guard/reload': 'true' };
    return workload;
  };

  test.each([
    ['its definition', { 'render.yaml': text('helm', 'template', '.') }, ['updated render']],
    ['a script that it mounts', { 'run.sh': 'false' }, ['updated render']],
    ['a key that it does not mount', { 'other.sh': 'true' }, []],
    ['its definition into one that does not load', { 'render.yaml': text() }, []],
  ])('on a change of %s', async (_, data, changes) => {
    expect((await refreshed(await mutated(annotated(), around()), around(data))).changes).toEqual(changes);
  });

  test('without it a hand-written sidecar is left alone', async () => {
    expect((await refreshed(repoServer({ without: [] }), around())).changes).toEqual([]);
  });

  test('to remove it starts no rollout, and the checksum goes with the next', async () => {
    const stored = await mutated(annotated(), around());
    delete stored.metadata.annotations['cmp-guard/reload'];
    expect((await refreshed(stored, around())).changes).toEqual([]);
    expect(containerOf(await restarted(stored, around()), 'render').env).toBeUndefined();
  });
});
