// What breaks nothing in a repository is advice. Each test has the near miss that stays a fault.
import { describe, expect, test } from 'vitest';
import {
  configMount,
  definitionText,
  type Fixture,
  manifest,
  officialImage,
  render,
  sidecarOf,
  variables,
} from '../../src/rules/examples/fixture.ts';
import { secretFixture, SETTINGS_SECRET, vaultFixture } from '../../src/rules/examples/vault.ts';
import { toYaml } from '../../src/yaml/write.ts';
import { checked, type Files } from '../support/cli.ts';
import { configMap as settings } from '../support/manifests.ts';
import { configMap, definition, deployment, FORMS, mergePatch, nested, UPSTREAM, values, WORKING } from './forms.ts';

const WRONG_KEY = { ...WORKING, subPath: 'wrong.yaml' };
const BROKEN = `${configMap(WORKING)}---\n${deployment(WRONG_KEY)}`;

async function severities(rule: string, files: Files, paths?: string[]) {
  const { findings } = await checked(files, paths);
  return findings.filter((finding) => finding.rule === rule).map(({ severity }) => severity);
}

function install(fixture: Fixture): string {
  const objects = render(fixture).filter((object: any) => object.kind !== 'Application');
  return objects.map((object) => toYaml(object)).join('---\n');
}

function application(source: object): string {
  const metadata = { name: 'shop', namespace: 'argocd' };
  return toYaml({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata, spec: { source } });
}

describe('a retired file', () => {
  const found = (files: Files, paths?: string[]) => severities('plugin-file-missing', files, paths);

  // Alpine is only assumed to lack the tool, so this is a warning.
  const LIKELY_BROKEN = install({ image: 'alpine:3.22', generate: ['ytt'] });
  const likely = (files: Files, paths?: string[]) => severities('program-not-found', files, paths);

  test.each(Object.entries(FORMS))('keeps its errors in an archive, and gets no warning, as %s', async (_, form) => {
    const under = (folder: string) =>
      Object.fromEntries(Object.entries(form.files(WRONG_KEY)).map(([name, text]) => [`${folder}/${name}`, text]));
    const [inUse] = await found(under('archive-server/cd'));
    expect(inUse).toMatch(/error|warning/);
    expect(await found(under('_archive/cd'))).toEqual([inUse === 'error' ? 'error' : 'info']);
  });

  test('says why its finding is advice', async () => {
    const { findings } = await checked({ 'old/all.yaml': LIKELY_BROKEN });
    expect(findings).toMatchObject([{ severity: 'info', assumes: ['the folder old is still applied'] }]);
  });

  test('is in use if its archive is named, deployed or built from outside', async () => {
    const files = { 'old/all.yaml': LIKELY_BROKEN };
    expect(await likely(files, ['old'])).toEqual(['warning']);
    expect(await likely({ ...files, 'app.yaml': application({ path: './old' }) })).toEqual(['warning']);
    expect(await likely({ ...files, 'kustomization.yaml': 'resources: [old/all.yaml]\n' })).toEqual(['warning']);
  });

  test.each([
    ['old-install', 'info'],
    ['cd_deprecated', 'info'],
    ['.legacy', 'info'],
    ['gitops-archive', 'info'],
    ['archivebox', 'warning'],
    ['legacy', 'warning'],
    ['golden', 'warning'],
  ])('in %s gets the severity %s', async (folder, severity) => {
    expect(await likely({ [`${folder}/all.yaml`]: LIKELY_BROKEN })).toEqual([severity]);
  });

  test('is an unlisted one in a folder that is deployed from elsewhere as a kustomization', async () => {
    const files = { 'cd/all.yaml': BROKEN, 'cd/kustomization.yaml': 'resources: []\n' };
    expect(await found({ ...files, 'apps/cd.yaml': application({ path: 'cd' }) })).toEqual(['info']);
    expect(await found({ ...files, 'cd/app.yaml': application({ path: 'cd' }) })).toEqual(['warning']);
    expect(await found({ 'cd/all.yaml': BROKEN, 'apps/cd.yaml': application({ path: 'cd' }) })).toEqual(['error']);
  });

  test('is an earlier copy of an object from the cluster', async () => {
    const [plugins, workload = ''] = LIKELY_BROKEN.split('---\n');
    const saved = (version: number) => workload.replace('metadata:\n', `metadata:\n  resourceVersion: "${version}"\n`);
    const beside = (earlier: string) => ({
      'plugins/cm.yaml': plugins!,
      'a.yaml': earlier,
      'b.yaml': saved(100).replace('alpine:3.22', officialImage()),
    });
    const onAlpine = async (files: Files) =>
      (await checked(files)).findings
        .filter(({ message }) => message.includes('alpine'))
        .map(({ severity }) => severity);
    expect(await onAlpine(beside(saved(99)))).toEqual(['info']);
    expect(await onAlpine(beside(saved(101)))).toEqual(['warning']);
    expect(await onAlpine(beside(workload))).toEqual(['warning']);
  });

  test('is one that a kustomization has commented out', async () => {
    const listing = (line: string) => ({ 'all.yaml': BROKEN, 'kustomization.yaml': `resources:\n${line}\n` });
    expect(await found(listing('  # - ./all.yaml'))).toEqual(['info']);
    expect(await found(listing('  # - all.yaml'), ['all.yaml', 'kustomization.yaml'])).toEqual(['error']);
    expect(await found(listing('  # Apply all.yaml by hand.'))).toEqual(['warning']);
  });

  test('is in a folder that a kustomization above it has commented out', async () => {
    const files = { 'cd/all.yaml': LIKELY_BROKEN, 'cd/kustomization.yaml': 'resources: [all.yaml]\n' };
    const commented = { ...files, 'kustomization.yaml': 'resources:\n  # - ./cd\n' };
    expect(await likely(commented)).toEqual(['info']);
    expect(await likely({ ...commented, 'app.yaml': application({ path: 'cd' }) })).toEqual(['warning']);
    expect(await likely({ ...commented, 'live/kustomization.yaml': 'resources: [../cd]\n' })).toEqual(['warning']);
    expect(await likely({ ...files, 'test/kustomization.yaml': 'resources:\n  # - ../cd\n' })).toEqual(['warning']);
  });

  test('is a copy from the cluster beside the written object, unless a patch builds on it', async () => {
    const [plugins = '', workload = ''] = LIKELY_BROKEN.split('---\n');
    const files = {
      'plugins.yaml': plugins,
      'saved.yaml': workload.replace('metadata:\n', 'metadata:\n  resourceVersion: "7"\n'),
    };
    const onAlpine = async (more: Files) =>
      (await checked({ ...files, ...more })).findings
        .filter(({ message }) => message.includes('alpine'))
        .map(({ severity }) => severity);
    const patch = toYaml(manifest('Deployment', 'argocd-repo-server', { spec: { replicas: 2 } }));
    expect(await onAlpine({ 'written.yaml': workload.replace('alpine:3.22', officialImage()) })).toEqual(['info']);
    expect(await onAlpine({})).toEqual(['warning']);
    expect(await onAlpine({ 'patch.yaml': patch })).toEqual(['warning']);
  });

  test('is an unlisted patch of an object that a listed one patches', async () => {
    const files = { 'cm.yaml': configMap(WORKING), 'draft.yaml': mergePatch(WRONG_KEY) };
    const base = `resources: ['${UPSTREAM}', cm.yaml]\n`;
    const listed = {
      'patch.yaml': mergePatch(WORKING),
      'kustomization.yaml': `${base}patches: [{path: patch.yaml}]\n`,
    };
    expect(await found({ ...files, ...listed })).toEqual(['info']);
    expect(await found({ ...files, 'kustomization.yaml': base })).toEqual(['warning']);
  });
});

test.each(['a folder of manifests', 'an ArgoCD resource'])(
  'a remote base may hold the ConfigMap of %s',
  async (name) => {
    const over = (base: string) => ({
      'a.yaml': FORMS[name]!.files(WORKING)['a.yaml']!,
      'kustomization.yaml': `resources: ['${base}', a.yaml]\n`,
    });
    expect(await severities('neighbour-absent', over('https://git.example.com/team/base//cd'))).toEqual(['info']);
    expect(await severities('neighbour-absent', over(UPSTREAM))).toEqual(['warning']);
  },
);

describe('a flag of kustomize build', () => {
  const withOptions = (options: string, more: Fixture = {}) =>
    install({ ...more, objects: [settings('argocd-cm', { 'kustomize.buildOptions': options })] });
  const discovered = { spec: { discover: { fileName: 'kustomization.yaml' } } };

  test.each([
    ['--enable-helm', 'helmCharts: [{name: shop}]'],
    ['--enable-alpha-plugins', 'generators: [secrets.yaml]'],
    ['--load-restrictor LoadRestrictionsNone', 'configMapGenerator: [{name: a, files: [key=../shared.txt]}]'],
  ])('is missed only where a kustomization may need it: %s', async (flag, needing) => {
    const found = (more: Files) =>
      severities('build-options-not-inherited', { 'cd/all.yaml': withOptions(flag, discovered), ...more });
    const plain = { 'base/kustomization.yaml': 'resources: []\n', 'shop/kustomization.yaml': 'resources: [../base]\n' };
    expect(await found(plain)).toEqual(['info']);
    expect(await found({ ...plain, 'other/kustomization.yaml': needing })).toEqual(['warning']);
    expect(await found({ 'cd/kustomization.yaml': 'resources: [all.yaml]\n' })).toEqual(['warning']);
  });

  test.each([
    ['helm-command-unused', '--helm-command helm'],
    ['helm-command-unusable', '--enable-helm --helm-command /usr/local/bin/helm.sh'],
  ])('gives %s only where a kustomization may have a chart', async (rule, options) => {
    const beside = (text: string) => ({ 'cd/all.yaml': withOptions(options), 'shop/kustomization.yaml': text });
    expect(await severities(rule, beside('resources: []'))).toEqual(['info']);
    expect(await severities(rule, beside('helmCharts: [{name: shop}]'))).toEqual(['warning']);
  });
});

test("Helm is not missed in Argo CD's own Kustomize, where a discovered plugin builds the charts", async () => {
  const objects = [settings('argocd-cm', { 'kustomize.buildOptions': '--helm-command helm' })];
  const generate = ['kustomize', 'build', '--enable-helm'];
  const found = (spec: object) =>
    severities('helm-command-unused', { 'cd.yaml': install({ objects, generate, spec }) });
  expect(await found({ discover: { fileName: 'kustomization.yaml' } })).toEqual(['info']);
  expect(await found({})).toEqual(['warning']);
});

test('helm dependency build needs a home only if a chart may have dependencies', async () => {
  const found = (script: string, more: Files) => {
    const fixture = { image: 'alpine/k8s:1.31.4', spec: { init: { command: ['sh', '-c', script] } } };
    return severities('helm-home-not-writable', { 'cd.yaml': install(fixture), ...more });
  };
  const [build, plain] = ['helm dependency build', { 'shop/Chart.yaml': 'name: shop\n' }];
  expect(await found(build, plain)).toEqual(['info']);
  expect(await found(build, { ...plain, 'db/Chart.yaml': 'dependencies: [{name: db}]\n' })).toEqual(['warning']);
  expect(await found(build, {})).toEqual(['warning']);
  expect(await found(`${build} && helm repo add a https://charts.example.com`, plain)).toEqual(['warning']);
});

test('a stub of a definition is advice, unless a sidecar reads it', async () => {
  const stub = 'apiVersion: argoproj.io/v1alpha1\nkind: ConfigManagementPlugin\n';
  const files = { 'cm.yaml': toYaml(settings('argocd-cmp-cm', { 'render.yaml': stub }, '')) };
  expect(await severities('plugin-unloadable', files)).toEqual(['info']);
  expect(await severities('plugin-unloadable', { ...files, 'cd.yaml': deployment(WORKING) })).toEqual(['error']);
});

test('the debugging flag in the plugins of one ConfigMap is one finding', async () => {
  const text = definition({ ...WORKING, script: 'argocd-vault-plugin generate --verbose-sensitive-output .' });
  const found = (...maps: object[]) =>
    severities('avp-logs-secrets', { 'cm.yaml': maps.map((map) => toYaml(map)).join('---\n') });
  expect(await found(settings('a', { 'a.yaml': text, 'b.yaml': text }))).toEqual(['warning']);
  expect(await found(settings('a', { 'a.yaml': text }), settings('b', { 'b.yaml': text }))).toEqual([
    'warning',
    'warning',
  ]);
});

describe('a plugin that no Application names', () => {
  const naming = (name: string) => ({ 'app.yaml': application({ path: 'shop', plugin: { name } }) });

  test('is advice in argocd-cm, once there are sidecars', async () => {
    const legacy = settings('argocd-cm', { configManagementPlugins: '- name: former' });
    const found = (more: Files) =>
      severities('plugin-left-in-argocd-cm', { 'cd.yaml': install({ objects: [legacy] }), ...more });
    expect(await found(naming('render'))).toEqual(['info']);
    expect(await found(naming('former'))).toEqual(['warning']);
    expect(await found(naming('{{ plugin }}'))).toEqual(['warning']);
    expect(await found({})).toEqual(['warning']);
    expect(await found({ ...naming('render'), 'cd.yaml': `${toYaml(legacy)}---\n${deployment()}` })).toEqual([
      'warning',
    ]);
  });

  test('may lack a vault setting, unless discovery reaches it', async () => {
    const fixture = vaultFixture({ AVP_SECRET_ID: undefined });
    const found = (name: string, spec = {}) =>
      severities('avp-setting-missing', { 'cd.yaml': install({ ...fixture, spec }), ...naming(name) });
    expect(await found('other')).toEqual(['info']);
    expect(await found('render')).toEqual(['warning']);
    expect(await found('other', { discover: { fileName: 'secret.yaml' } })).toEqual(['warning']);
  });

  /** Adds a sidecar for the plugin "other". */
  const besideOther = (fixture: Fixture, other: Fixture = {}): Fixture => ({
    ...fixture,
    files: {
      'other.yaml': definitionText('other', {
        generate: { command: other.generate ?? ['kustomize', 'build'] },
        ...other.spec,
      }),
    },
    containers: [
      sidecarOf({ ...other, without: ['config'], mounts: [configMount('other.yaml')], sidecar: { name: 'other' } }),
    ],
  });

  describe('beside one that they name', () => {
    const spare = (spec: object = {}) => ({
      'cd.yaml': install(besideOther({ image: 'alpine:3.22', generate: ['ytt'], spec: { ...spec } })),
    });
    const found = (files: Files) => severities('program-not-found', files);

    test('gets advice in place of a warning, which says why', async () => {
      const { findings } = await checked({ ...spare(), ...naming('other') });
      expect(findings.find(({ rule }) => rule === 'program-not-found')).toMatchObject({
        severity: 'info',
        assumes: ['an Application outside the input names this plugin'],
      });
    });

    test.each<[string, Files]>([
      ['the input has no Application', spare()],
      ['the Applications name no plugin at all', { ...spare(), 'app.yaml': application({ path: 'shop' }) }],
      [
        'one names it too',
        { ...spare(), ...naming('other'), 'more.yaml': naming('render')['app.yaml'].replace('shop', 'till') },
      ],
      [
        'one may have misspelt its name',
        { ...spare(), ...naming('other'), 'more.yaml': naming('rendre')['app.yaml'].replace('shop', 'till') },
      ],
      ['it has a discovery rule', { ...spare({ discover: { fileName: 'Chart.yaml' } }), ...naming('other') }],
      ['its discovery rule is misspelt', { ...spare({ discovery: { fileName: 'Chart.yaml' } }), ...naming('other') }],
    ])('keeps its warning if %s', async (_, files) => {
      expect(await found(files)).toEqual(['warning']);
    });

    test('keeps its errors, and the warnings that stop the Pod', async () => {
      const broken = besideOther({
        generate: ['kustomise', 'build'],
        sidecar: { envFrom: [{ configMapRef: { name: 'gone' } }] },
      });
      const files = { 'cd.yaml': install(broken), ...naming('other') };
      expect(await severities('program-not-found', files)).toEqual(['error']);
      expect(await severities('neighbour-absent', files)).toEqual(['warning']);
    });

    test('is found by Applications of any namespace, if the files give it none', async () => {
      const elsewhere = (name: string) => ({ 'app.yaml': naming(name)['app.yaml'].replace('argocd\n', 'gitops\n') });
      const unplaced = { 'cd.yaml': spare()['cd.yaml'].replaceAll('  namespace: argocd\n', '') };
      expect(await found({ ...unplaced, ...elsewhere('other') })).toEqual(['info']);
      expect(await found({ ...unplaced, ...elsewhere('render') })).toEqual(['warning']);
      expect(await found({ ...spare(), ...elsewhere('other') })).toEqual(['warning']);
    });
  });

  test("is never chosen if another plugin's rule comes first, which is advice once it is named", async () => {
    const spec = { discover: { fileName: 'Chart.yaml' } };
    const found = (name: string) =>
      severities('discovery-rule-shadowed', { 'cd.yaml': install(besideOther({ spec }, { spec })), ...naming(name) });
    expect(await found('other')).toEqual(['warning']);
    expect(await found('render')).toEqual(['info']);
  });

  test('may have no vault backend at all, where another sidecar has one', async () => {
    const spec = { discover: { fileName: 'Chart.yaml' } };
    const found = (unset: Record<string, undefined>, other: Fixture, more: Files = naming('other')) =>
      severities('avp-setting-missing', {
        'cd.yaml': install(besideOther(vaultFixture(unset, { spec }), other)),
        ...more,
      });
    expect(await found({ AVP_TYPE: undefined }, vaultFixture({}))).toEqual(['info']);
    expect(await found({ AVP_TYPE: undefined }, {})).toEqual(['warning']);
    expect(await found({ AVP_TYPE: undefined }, vaultFixture({}), {})).toEqual(['warning']);
    expect(await found({ AVP_TYPE: undefined }, vaultFixture({}), naming('render'))).toEqual(['warning']);
    expect(await found({ AVP_SECRET_ID: undefined }, vaultFixture({}))).toEqual(['warning']);
  });
});

test('a Secret that names no namespace may be applied to the one that -s names', async () => {
  const found = (namespace: string) =>
    severities('avp-secret-missing', {
      'cd.yaml': install(secretFixture('vault:avp', [])),
      'secret.yaml': toYaml(SETTINGS_SECRET).replace('  namespace: argocd\n', namespace),
    });
  expect(await found('')).toEqual([]);
  expect(await found('  namespace: argocd\n')).toEqual(['warning']);
});

test('a plugin.yaml by itself may match everything on purpose', async () => {
  const found = (script: string) =>
    severities('discovery-matches-everything', {
      'plugin.yaml': `${definition(WORKING)}  discover: {find: {command: [sh, -c, '${script}']}}\n`,
    });
  expect(await found('echo always')).toEqual(['info']);
  expect(await found('test -f render.cue && echo yes || echo no')).toEqual(['warning']);
});

describe('a plugin that echoes to match everything', () => {
  const [plugins = '', workload = ''] = install({ spec: { discover: { find: { command: ['echo', 'yes'] } } } }).split(
    '---\n',
  );
  const named = { 'cm.yaml': plugins, 'app.yaml': application({ path: 'shop', plugin: { name: 'render' } }) };
  const found = (files: Files) => severities('discovery-matches-everything', files);

  test('is advice while every Application names its tool', async () => {
    const beside = (source: object) => ({
      ...named,
      'cd.yaml': workload,
      'till.yaml': application(source).replace('shop', 'till'),
    });
    expect(await found(beside({ path: 'till', helm: { releaseName: 'till' } }))).toEqual(['info']);
    expect(await found(beside({ path: 'till' }))).toEqual(['warning']);
    expect(await found({ 'cm.yaml': plugins, 'cd.yaml': workload })).toEqual(['warning']);
  });

  test('is not judged again by itself, where the repo-servers are in other folders', async () => {
    expect(await found({ ...named, 'a/cd.yaml': workload, 'b/cd.yaml': workload })).toEqual(['info']);
  });
});

test('a ConfigMap in another namespace may be the one of a workload that names none', async () => {
  const [plugins = '', workload = ''] = install({}).split('---\n');
  const beside = (text: string) => ({
    'cm.yaml': plugins.replace('namespace: argocd', 'namespace: cd'),
    'cd.yaml': text,
  });
  const { findings } = await checked(beside(workload.replace('  namespace: argocd\n', '')));
  expect(findings.filter(({ rule }) => rule === 'neighbour-absent')).toMatchObject([
    { severity: 'info', fix: expect.stringContaining('check with -n cd') },
  ]);
  expect(await severities('neighbour-absent', beside(workload))).toEqual(['warning']);
});

test.each([
  [['echo', 'Starting', 'now...'], 'info'],
  [['echo', 'x', '>', 'values.yaml'], 'warning'],
  [['helm', 'dependency', 'build'], 'warning'],
])('the split init script %j gets the severity %s', async (args, severity) => {
  const files = { 'cd.yaml': install({ spec: { init: { command: ['sh', '-c'], args } } }) };
  expect((await checked(files)).findings.filter(({ rule }) => /shell/.test(rule))).toMatchObject([{ severity }]);
});

test('an ignored field of a static parameter is advice, as only the UI would read it', async () => {
  const found = (parameters: object) =>
    severities('plugin-field-ignored', { 'cd.yaml': install({ spec: { parameters } }) });
  expect(await found({ static: [{ name: 'stage', default: 'live' }] })).toEqual(['info']);
  expect(await found({ statik: [{ name: 'stage' }] })).toEqual(['warning']);
});

describe("an Application's variables", () => {
  const passing = (env: Record<string, string>, more: object = {}) =>
    application({ path: 'shop', plugin: { name: 'render', env: variables(env) }, ...more });
  const found = (files: Files) => severities('variable-reference-empty', files);

  test('may be filled in by another tool, if the file is a template or a plugin renders it', async () => {
    const app = passing({ STAGE: '${STAGE}' });
    const parent = application({ path: 'apps', plugin: { name: 'envsubst' } }).replace('shop', 'root');
    expect(await found({ 'apps/shop.yaml': app })).toEqual(['warning']);
    expect(await found({ 'apps/shop.yaml': app, 'root.yaml': parent })).toEqual(['info']);
    expect(
      await found({ 'apps/shop.yaml': app, 'root.yaml': application({ path: 'apps' }).replace('shop', 'root') }),
    ).toEqual(['warning']);
    expect(await found({ 'other/shop.yaml': app, 'root.yaml': parent })).toEqual(['warning']);
    expect(await found({ 'shop.yaml': passing({ STAGE: '${STAGE}' }, { repoURL: '${REPOSITORY}' }) })).toEqual([]);
    expect(await found({ 'shop.yaml': passing({ WORD: 'pa$word' }, { repoURL: '${REPOSITORY}' }) })).toEqual([
      'warning',
    ]);
  });

  test.each([
    ['variable-reference-empty', { A: '$ONE', B: '$TWO' }],
    ['variable-prefix-mismatch', { ARGOCD_ENV_A: 'one', ARGOCD_ENV_B: 'two' }],
  ])('share one finding of %s', async (rule, env) => {
    const { findings } = await checked({ 'a.yaml': passing(env), 'b.yaml': passing(env).replace('shop', 'till') });
    expect(findings.filter((finding) => finding.rule === rule).map(({ alsoAt }) => alsoAt?.length)).toEqual([1, 1]);
  });

  test('give one finding, where their plugin reads one without its prefix', async () => {
    const app = passing({ RELEASE: 'a' });
    const files = {
      'cd.yaml': install({ generate: 'helm template "$RELEASE" .' }),
      'a.yaml': app,
      'b.yaml': app.replace('shop', 'till'),
    };
    const { findings } = await checked(files);
    expect(findings.filter(({ rule }) => rule === 'variable-prefix-mismatch')).toMatchObject([
      { file: 'a.yaml', alsoAt: [{ object: { name: 'till' } }] },
    ]);
  });
});

test.each([
  ['kubectl create configmap plugins --from-file=plugin.yaml', []],
  ['NAME="plugins"\noc create cm "$NAME" --from-file=plugin.yaml', []],
  ['kubectl create configmap settings --from-literal=a=b', ['warning']],
  ['kubectl create configmap settings\nkubectl rollout status deploy/plugins', ['warning']],
  ['kubectl get configmap plugins', ['warning']],
])('the ConfigMap of a sidecar, beside the script %j, gives %j', async (script, expected) => {
  const [, workload = ''] = install({}).split('---\n');
  expect(await severities('neighbour-absent', { 'cd.yaml': workload, 'install.sh': script })).toEqual(expected);
});

test.each([
  ['/home/argocd/.config/sops/age', []],
  ['/keys', ['warning']],
])('the key of sops at %s gives %j for its variable on the repo-server', async (mountPath, expected) => {
  const fixture = {
    generate: ['sops', '-d', 'all.yaml'],
    tools: ['sops'],
    main: { env: variables({ SOPS_AGE_KEY_FILE: '/keys/keys.txt' }) },
    mounts: [{ name: 'keys', mountPath }],
    volumes: [{ name: 'keys', secret: { secretName: 'keys' } }],
  };
  expect(await severities('variable-on-other-container', { 'cd.yaml': install(fixture) })).toEqual(expected);
});

test('several API servers in Helm values are advice', async () => {
  const files = { 'values.yaml': `${values(WORKING)}server: {replicas: 2}\n` };
  expect(await severities('admin-password-race', files)).toEqual(['info']);
});

test('a loose patch is stacked on the one that declares its volumes', async () => {
  const second = mergePatch({ ...WORKING, declared: false });
  const beside = (first: string) => ({ 'cm.yaml': configMap(WORKING), 'more.yaml': second, 'sidecar.yaml': first });
  expect((await checked(beside(mergePatch(WORKING)))).rules).toEqual([]);
  expect((await checked(beside(second))).rules).toEqual(['volume-undeclared', 'volume-undeclared']);
});

test('volumes that are indented into a container are one finding', async () => {
  const [head, list = ''] = mergePatch(WORKING).split(/(?= {6}volumes:)/);
  const { faults } = await checked({ 'patch.yaml': `${head}    ${nested(list, 4)}\n` });
  expect(faults).toMatchObject([{ rule: 'volume-undeclared', alsoAt: [{}], fix: expect.stringContaining('indented') }]);
  expect((await checked({ 'patch.yaml': head! })).rules).toEqual(['volume-undeclared', 'volume-undeclared']);
});

test('sidecars that run as the same wrong user are one finding', async () => {
  const found = (users: number[]) => {
    const [workload] = render({}).filter((object: any) => object.kind === 'Deployment') as any[];
    const { containers } = workload.spec.template.spec;
    const sidecar = containers.pop();
    for (const [index, runAsUser] of users.entries())
      containers.push({ ...structuredClone(sidecar), name: `render-${index}`, securityContext: { runAsUser } });
    return severities('socket-user-mismatch', { 'cd.yaml': toYaml(workload) });
  };
  expect(await found([1000, 1000])).toEqual(['error']);
  expect(await found([1000, 1001])).toEqual(['error', 'error']);
});

test('before 2.6, the fix for an unknown name offers only what the installation has', async () => {
  const fixBeside = async (workload: string, name: string, data: object) => {
    const { faults } = await checked({
      'cd.yaml': `${toYaml(settings('argocd-cm', data))}---\n${workload.replaceAll('v3.1.5', 'v2.4.9')}`,
      'app.yaml': application({ path: 'shop', plugin: { name } }),
    });
    return faults.find(({ rule }) => rule === 'plugin-name-unknown')?.fix;
  };
  const legacy = { configManagementPlugins: '- name: team-render' };
  expect(await fixBeside(deployment(), 'render', legacy)).toContain('team-render');
  expect(await fixBeside(deployment(), 'render', {})).toContain('Declare it under configManagementPlugins');
  expect(await fixBeside(`${configMap(WORKING)}---\n${deployment(WORKING)}`, 'render', legacy)).toContain('plugin: {}');
});

test('repoServer under another key of the values is named', async () => {
  const [head, repoServer = ''] = values(WORKING).split(/(?=^repoServer:)/m);
  const omissions = async (text: string) => [...(await checked({ 'values.yaml': text })).bundle.sourceMap.omissions];
  expect(await omissions(`${head}  ${nested(repoServer, 2)}\n`)).toEqual([
    expect.stringContaining('the chart ignores repoServer under configs'),
  ]);
  expect(await omissions(values(WORKING))).toEqual([]);
});
