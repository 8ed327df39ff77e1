// The patch reader against the real kustomize.
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { checked } from '../support/cli.ts';
import { run, succeed } from '../support/processes.ts';
import { toolPath } from '../support/tools.ts';
import { configMap, definition, deployment, jsonPatch, mergePatch, nested, WORKING } from './forms.ts';

const kustomize = toolPath('kustomize');

const BASE = {
  'base/kustomization.yaml': 'resources: [install.yaml, cm.yaml]\n',
  'base/install.yaml': deployment(),
  'base/cm.yaml': configMap(WORKING),
};
const FAULTY = { ...WORKING, subPath: 'other.yaml' };

function fragment(podSpec: string, name = 'argocd-repo-server'): string {
  return `apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: ${name}}\nspec:\n  template:\n    spec:\n      ${nested(podSpec, 6)}\n`;
}

function overlay(fields: string, files: Record<string, string> = {}) {
  const own = { ...files, 'kustomization.yaml': `resources: [../base]\n${fields}\n` };
  return Object.fromEntries(Object.entries(own).map(([name, text]) => [`prod/${name}`, text]));
}

/** The sidecar's patch, and then a second one. */
function after(patch: string, target = '{kind: Deployment}', first = WORKING, more = '') {
  return overlay(`patches:\n- path: a.yaml\n- {path: b.yaml, target: ${target}}\n${more}`, {
    'a.yaml': mergePatch(first),
    'b.yaml': patch,
  });
}

const operations = (...each: string[]) =>
  each.map((text) => `- {${text.replaceAll('@', '/spec/template/spec')}}\n`).join('');
const NO_SOCKET = fragment(
  'containers:\n- name: render\n  volumeMounts:\n  - {mountPath: /home/argocd/cmp-server/plugins, $patch: delete}',
);
const OTHER_KEY = `data:\n  other.yaml: |\n    ${nested(definition(WORKING), 4)}\n`;

const OVERLAYS: Record<string, [files: Record<string, string>, errors: string[]]> = {
  'a merge patch': [overlay('patches: [{path: a.yaml}]', { 'a.yaml': mergePatch(WORKING) }), []],
  patchesStrategicMerge: [
    overlay('patchesStrategicMerge: [a.yaml]', { 'a.yaml': mergePatch(FAULTY) }),
    ['plugin-file-missing'],
  ],
  patchesJson6902: [
    overlay(
      'patchesJson6902:\n- {path: a.yaml, target: {group: apps, version: v1, kind: Deployment, name: argocd-repo-server}}',
      {
        'a.yaml': jsonPatch({ ...WORKING, declared: false }),
      },
    ),
    ['volume-undeclared'],
  ],
  'an inline patch': [
    overlay(`patches:\n- target: {name: .*-repo-server}\n  patch: |\n    ${nested(jsonPatch(WORKING), 4)}`),
    [],
  ],
  'a mount merged by its path': [
    after(
      fragment(
        'containers:\n- name: render\n  volumeMounts:\n  - {mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: render.yaml}',
      ),
      undefined,
      FAULTY,
    ),
    [],
  ],
  'a deleted mount': [after(NO_SOCKET), ['socket-not-shared']],
  'a deleted container': [after(fragment('containers:\n- {name: render, $patch: delete}'), undefined, FAULTY), []],
  'a replaced list': [
    after(
      fragment(
        'volumes:\n- $patch: replace\n- {name: var-files, emptyDir: {}}\n- {name: plugins, emptyDir: {}}\n- {name: tmp, emptyDir: {}}',
      ),
    ),
    ['volume-undeclared', 'volume-undeclared'],
  ],
  'an empty list': [after(fragment('volumes: []')), []],
  'a field removed by null': [
    after(
      fragment(
        'volumes:\n- {name: scratch, emptyDir: null, persistentVolumeClaim: {claimName: big}}\nautomountServiceAccountToken: null',
      ),
    ),
    [],
  ],
  'variables and init containers': [
    after(
      fragment(
        'initContainers:\n- {name: first, image: busybox, command: ["true"]}\ncontainers:\n- {name: argocd-repo-server, env: [{name: A, value: b}]}\n- {name: render, env: [{name: C, value: d}], args: [--loglevel=debug]}',
      ),
    ),
    [],
  ],
  'a dummy name with a label selector': [
    after(NO_SOCKET.replace('argocd-repo-server', 'any'), '{labelSelector: "app in (repo, web),!tier"}'),
    ['socket-not-shared'],
  ],
  'a target that selects another workload': [
    after(fragment('volumes: [{name: scratch, $patch: delete}]', 'web'), '{name: "(web|shop)"}'),
    [],
  ],
  'every operation': [
    after(
      operations(
        'op: test, path: @/containers/0/name, value: render',
        'op: replace, path: @/containers/0/volumeMounts/2/subPath, value: render.yaml',
        'op: add, path: @/volumes/0, value: {name: first, emptyDir: {}}',
        'op: copy, from: @/containers/0/image, path: @/initContainers/0/image',
        'op: move, from: @/volumes/0, path: @/volumes/2',
        'op: remove, path: @/automountServiceAccountToken',
      ),
      undefined,
      FAULTY,
    ),
    [],
  ],
  'a removed init container': [after(operations('op: remove, path: @/initContainers/0')), ['server-binary-missing']],
  'a key that a patch adds to the ConfigMap': [
    after(
      `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cmp-cm}\n${OTHER_KEY}`,
      '{kind: ConfigMap}',
      FAULTY,
    ),
    [],
  ],
  'a key that an operation removes': [
    after('- {op: move, from: /data/render.yaml, path: /data/other.yaml}', '{kind: ConfigMap}'),
    ['plugin-file-missing'],
  ],
  'a key that a generator merges in': [
    overlay(
      'patches: [{path: a.yaml}]\nconfigMapGenerator:\n- {name: argocd-cmp-cm, behavior: merge, files: [other.yaml], literals: ["A=b=c"], envs: [settings.env]}',
      {
        'a.yaml': mergePatch(FAULTY),
        'other.yaml': definition(WORKING),
        'settings.env': '# a comment\nD=e\n',
      },
    ),
    [],
  ],
  'an image that is swapped for one with the tool': [
    {
      ...overlay(
        'patches: [{path: a.yaml}]\nimages:\n- {name: quay.io/argoproj/argocd, newName: example.com/tools, newTag: "2"}',
        { 'a.yaml': mergePatch(WORKING) },
      ),
      'base/cm.yaml': configMap({ ...WORKING, script: 'envsubst <all.yaml' }),
    },
    [],
  ],
  'a component and a namespace': [
    {
      ...overlay('namespace: cd\ncomponents: [../sidecar]\npatches: [{path: b.yaml}]', {
        'b.yaml': fragment('volumes: [{name: scratch, emptyDir: {}}]'),
      }),
      'sidecar/kustomization.yaml':
        'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: a.yaml}]\n',
      'sidecar/a.yaml': mergePatch(
        { ...FAULTY, declared: false },
        deployment().split('spec:')[0]!.replace('labels: {app: repo}', 'labels: {}'),
      ),
    },
    ['plugin-file-missing'],
  ],
};

function essence(kind: string, namespace: string, body: any) {
  return { kind, namespace, content: body.spec?.template.spec ?? body.data };
}

test.skipIf(!kustomize).each(Object.entries(OVERLAYS))('builds %s as kustomize does', async (_, [files, rules]) => {
  const { folder, bundle, errors } = await checked({ ...BASE, ...files }, ['prod']);
  const built = await succeed(run(kustomize!, ['build', join(folder, 'prod')]));
  const byKind = (a: { kind: string }, b: { kind: string }) => a.kind.localeCompare(b.kind);
  const theirs = loadAll(built).map((body: any) => essence(body.kind, body.metadata.namespace ?? 'argocd', body));
  const ours = bundle.objects.map(({ kind, namespace, body }) => essence(kind, namespace, body));
  expect(ours.sort(byKind)).toEqual(theirs.sort(byKind));
  expect(errors.map(({ rule }) => rule)).toEqual(rules);
  expect((await checked({ 'built.yaml': built })).errors.map(({ rule }) => rule)).toEqual(rules);
});
