import { describe, expect, test } from 'vitest';
import { compile } from '../../src/diagnosis/pattern.ts';
import { RUNTIME_CAUSES } from '../../src/diagnosis/runtime-causes.ts';
import { declaredPatterns, patternsOf, signsIn } from '../../src/diagnosis/signs.ts';
import { CATALOG } from '../../src/engine/catalog.ts';
import { type Fixture, renderYaml } from '../../src/rules/examples/fixture.ts';
import { folderOf } from '../support/cli.ts';
import { why, wrapped } from './support.ts';

const filesOf = (fixture: Fixture): string => folderOf({ 'argocd.yaml': renderYaml(fixture) });
const exampleOf = (id: string): Fixture => CATALOG.find((rule) => rule.id === id)!.example.failing;
const notFound = (name: string) =>
  `couldn't find cmp-server plugin with name "${name}" supporting the given repository`;

test('RE2 accepts every pattern, and none matches an empty text', () => {
  const patterns = [...CATALOG.flatMap(patternsOf), ...RUNTIME_CAUSES.flatMap(declaredPatterns)];
  expect(patterns.filter(({ source }) => compile(source).test(''))).toEqual([]);
});

test('a rule with no patterns of its own is known by the quotes of its symptom', () => {
  const rule = { ...CATALOG[0]!, errors: {}, symptom: 'sh: 1: x: is [sad]; permission denied' };
  const strengthsIn = (text: string) => signsIn(text, patternsOf(rule)).map(({ strength }) => strength);
  expect(strengthsIn('sh: 12: helm: is [sad]')).toEqual(['quoted']);
  expect(strengthsIn('Permission denied')).toEqual(['vague']);
  expect(strengthsIn('sh: 12: helm: is glad')).toEqual([]);
});

describe('a finding confirms only the error that it fits', () => {
  const lacksYtt: Fixture = { generate: 'helm template . | ytt -f -' };
  const readOnly: Fixture = { generate: 'mkdir /opt/out && kustomize build .' };
  const asksForOld: Fixture = { source: { plugin: { name: 'old' } } };
  const fromApplication = (name: string) => `CMP processing failed for application "${name}": ${notFound('old')}`;
  const noSocket = 'listen unix /home/argocd/cmp-server/plugins/render.sock: bind: no such file or directory';

  test.each<[string, Fixture, string, string, string]>([
    [
      'program',
      lacksYtt,
      'program-not-found',
      'bash: line 1: ytt: command not found',
      'bash: line 1: helm: command not found',
    ],
    ['program, not a part of its name', lacksYtt, 'program-not-found', 'sh: 1: ytt: not found', 'sh: 1: yt: not found'],
    [
      'command',
      lacksYtt,
      'program-not-found',
      wrapped('`bash -c "helm template . | ytt -f -"` failed exit status 127: bash: line 1: ytt: command not found'),
      wrapped('`kapp-render` failed exit status 127: bash: line 1: ytt: command not found'),
    ],
    [
      'file',
      readOnly,
      'path-not-writable',
      "mkdir: cannot create directory '/opt/out': Permission denied",
      "mkdir: cannot create directory '/srv/cache': Permission denied",
    ],
    [
      'setting',
      { generate: 'argocd-vault-plugin generate .', tools: ['argocd-vault-plugin'] },
      'avp-setting-missing',
      'Must provide a supported Vault Type, received',
      'AVP_K8S_ROLE cannot be empty when using Kubernetes Auth',
    ],
    [
      'way of choosing a plugin',
      asksForOld,
      'plugin-name-unknown',
      notFound('old'),
      'could not find plugin supporting the given repository',
    ],
    ['plugin', asksForOld, 'plugin-name-unknown', notFound('old'), notFound('older')],
    ['Application', asksForOld, 'plugin-name-unknown', fromApplication('shop'), fromApplication('blog')],
    ['socket', { without: ['socket'] }, 'socket-not-shared', noSocket, noSocket.replace('render', 'other')],
    [
      'container',
      exampleOf('root-image-refused'),
      'root-image-refused',
      'container "render": container has runAsNonRoot and image will run as root',
      'container "other": container has runAsNonRoot and image will run as root',
    ],
  ])('the same %s', async (_, fixture, rule, fitting, other) => {
    const files = filesOf(fixture);
    expect((await why(fitting, files)).confirmed).toEqual([rule]);
    expect((await why(other, files)).confirmed).toEqual([]);
  });

  test.each(['discovery-matches-everything', 'script-ends-with-test', 'program-not-found', 'path-not-writable'])(
    'a refused login is not put down to %s',
    async (id) => {
      const error = 'URL: PUT https://vault.example/v1/auth/kubernetes/login Code: 403. Errors: * permission denied';
      const { causes, confirmed } = await why(
        wrapped(`\`helm\` failed exit status 1: ${error}`),
        filesOf(exampleOf(id)),
      );
      expect([causes[0]?.message, confirmed]).toEqual(['Vault refuses the login.', []]);
    },
  );

  test('a command that fails in silence is explained by a finding in that very command', async () => {
    const script = 'test -f Chart.lock && helm dependency build';
    const files = filesOf({ spec: { init: { command: ['sh', '-c', script] } } });
    expect((await why(wrapped(`\`sh -c "${script}"\` failed exit status 1`), files)).confirmed).toEqual([
      'script-ends-with-test',
    ]);
    expect((await why(wrapped('`sh -c "helm lint"` failed exit status 1'), files)).confirmed).toEqual([]);
  });

  test('a finding in a generated sidecar counts', async () => {
    const files = filesOf({ without: ['sidecar'], generate: ['ytt', '-f', '.'], spec: { 'x-sidecar': {} } });
    const { confirmed } = await why(wrapped('exec: "ytt": executable file not found in $PATH'), files);
    expect(confirmed).toEqual(['program-not-found']);
  });
});

test.each([
  ['Code: 400. Errors: * invalid role name "web"', 'Vault refuses the login', 'platform'],
  ['Error: Could not find secrets at path kv/data/web', 'nothing at that path', 'application'],
  ['User: arn:aws:sts::1:assumed-role/a is not authorized to perform: kms:Decrypt', 'denies this identity', 'platform'],
  ['rpc error: code = DeadlineExceeded desc = context deadline exceeded', 'takes longer', 'platform'],
  ['rpc error: code = Unavailable desc = error reading from server: EOF', 'was killed', 'platform'],
  [
    'Cannot install helmfile: the download has the sha256 0a, but its definition says 0b.',
    'could not download',
    'platform',
  ],
  ['invalid value "<path:kv/data/web#port>"', 'applied as it stands', 'application'],
])('%s has a cause that no rule covers', async (text, words, owner) => {
  const { causes } = await why(text);
  expect(causes[0]).toMatchObject({ rule: null, confirmed: false, owner, message: expect.stringContaining(words) });
});

test.each(['the moon is in the wrong phase', 'exit status 1', 'open x: permission denied', 'CrashLoopBackOff'])(
  'it does not know %j',
  async (message) => {
    expect(await why(wrapped(message))).toMatchObject({ recognised: false, causes: [], errors: [{ message }] });
  },
);

test('a plugin that is served and yet not found has a discover rule that does not match', async () => {
  const files = filesOf({ spec: { discover: { fileName: 'helmfile.yaml' } } });
  const cause = { rule: null, confirmed: false, message: expect.stringContaining('discover rule of "render"') };
  expect((await why(notFound('render'), files)).causes[0]).toMatchObject(cause);
  expect((await why('could not find plugin supporting the given repository', files)).causes[0]).toMatchObject(cause);
  expect((await why(notFound('other'), files)).rules[0]).toBe('plugin-name-unknown');
});

test('the words of a script are not taken for its error', async () => {
  const { causes } = await why(wrapped('`sh -c "render || echo helm: command not found"` failed exit status 3: odd'));
  expect(causes).toEqual([]);
});

test('that an error is cached comes last, and explains nothing', async () => {
  const cached = 'Manifest generation error (cached): ';
  expect((await why(`${cached}sh: 1: tk: not found`)).causes.at(-1)?.fix).toContain('--hard-refresh');
  expect(await why(`${cached}odd`)).toMatchObject({ recognised: false, rules: [null] });
});
