// The commands that read images, against a registry on loopback.
import { describe, expect, onTestFinished, test } from 'vitest';
import { CONFIG_DIRECTORY } from '../../src/model/paths.ts';
import { definitionText, type Fixture, renderYaml } from '../../src/rules/examples/fixture.ts';
import { TEAM_IMAGE } from '../../src/rules/examples/images.ts';
import { IMAGE_FAULTS, IMAGE_VALID } from '../rules/corpus.ts';
import { serve } from '../support/case-registry.cjs';
import { cli, folderOf } from '../support/cli.ts';
import { succeed } from '../support/processes.ts';

async function registryWith(images: object) {
  const registry = await serve(images);
  onTestFinished(registry.close);
  const flags = [`--registry-mirror=*=${registry.url}`, `--cache-dir=${folderOf({})}`];
  return { ...registry, flags, reading: ['--read-images', ...flags] };
}

async function report(input: string, flags: string[]) {
  const { stdout, stderr } = await cli(['check', '--format=json', ...flags, '-'], { input });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

const hasError = ({ findings }) => findings.some(({ severity }) => severity === 'error');

/** A config file with what `cmp-guard image` prints for each image. */
async function declarationsOf(images: object, flags: string[]): Promise<string> {
  const printed = await Promise.all(Object.keys(images).map((image) => succeed(cli(['image', image, ...flags]))));
  const entries = printed.map((text) => text.slice(text.indexOf('  - match:')));
  return `--config=${folderOf({ 'config.yaml': `images:\n${entries.join('')}` })}/config.yaml`;
}

test.each(IMAGE_FAULTS)('$name is diagnosed as $level, from the registry and from a declaration', async (fault) => {
  const { flags, reading } = await registryWith(fault.images);
  const [broken, fixed] = await Promise.all([report(fault.broken, reading), report(fault.fixed, reading)]);
  expect(fixed).toMatchObject({ findings: [], notChecked: [] });
  const [finding, ...others] = broken.findings;
  expect({ severity: finding.severity, others }).toEqual({ severity: fault.level, others: [] });
  const text = `${finding.message} ${finding.fix}`.toLowerCase();
  expect(fault.mentions.filter((word) => text.includes(word.toLowerCase()))).not.toEqual([]);
  expect(await report(fault.broken, [await declarationsOf(fault.images, flags)])).toEqual(broken);
});

test.each(IMAGE_VALID)('$name gets no finding', async ({ text, images }) => {
  const { flags, reading } = await registryWith(images);
  expect((await report(text, reading)).findings).toEqual([]);
  expect((await report(text, [await declarationsOf(images, flags)])).findings).toEqual([]);
});

const imageOf = (files: object, more: object = {}) => ({
  [TEAM_IMAGE]: { base: 'debian-like', layers: [files], ...more },
});
const RUNS_YTT: Fixture = { image: TEAM_IMAGE, generate: ['ytt'] };
const LACKS_YTT = renderYaml(RUNS_YTT);

describe('without --read-images', () => {
  test('nothing is contacted, and the report names the flag once', async () => {
    const { flags, requests } = await registryWith(imageOf({}));
    const { findings, notChecked } = await report(LACKS_YTT, flags);
    expect({ findings, requests }).toEqual({ findings: [], requests: [] });
    expect(notChecked).toEqual([expect.stringMatching(/team\/render:1: add --read-images/)]);
  });

  test('the flag is not named where the image would settle nothing', async () => {
    expect((await report(renderYaml({ ...RUNS_YTT, tools: ['ytt'] }), [])).notChecked).toEqual([]);
    expect((await report(renderYaml({}), [])).notChecked).toEqual([]);
  });
});

describe('with --read-images', () => {
  test('the official image is not read, and a second run fetches no blob', async () => {
    const { reading, requests } = await registryWith(imageOf({}));
    expect(hasError(await report(LACKS_YTT, reading))).toBe(true);
    expect(requests.filter(({ path }) => !path.includes('/team/render/'))).toEqual([]);
    requests.length = 0;
    expect(hasError(await report(LACKS_YTT, reading))).toBe(true);
    expect(requests.map(({ path }) => path)).toEqual(['/v2/team/render/manifests/1']);
  });

  test('a declaration wins over the registry', async () => {
    const { reading, requests } = await registryWith(imageOf({}));
    const folder = folderOf({ 'config.yaml': `images: [{match: "${TEAM_IMAGE}", programs: [ytt]}]` });
    expect((await report(LACKS_YTT, [...reading, `--config=${folder}/config.yaml`])).findings).toEqual([]);
    expect(requests).toEqual([]);
  });

  test('an image that cannot be read is listed with the cause, and fails nothing', async () => {
    const registry = await registryWith({});
    await registry.close();
    const { status, stdout } = await cli(['check', ...registry.reading, '-'], { input: LACKS_YTT });
    expect(status).toBe(0);
    expect(stdout).toMatch(/Not checked:\n {2}image registry.example.com\/team\/render:1: .*127\.0\.0\.1/);
  });

  test('a public image that cannot be read keeps the usual facts', async () => {
    const { reading } = await registryWith({});
    const input = renderYaml({ ...RUNS_YTT, image: 'alpine:3.22' });
    expect((await report(input, reading)).findings).toEqual((await report(input, [])).findings);
  });

  const definition = definitionText('baked', { generate: { command: ['cat', 'all.yaml'] } });

  test('plugins lists a baked definition', async () => {
    const { reading } = await registryWith(imageOf({ [`${CONFIG_DIRECTORY}/plugin.yaml`]: { text: definition } }));
    const input = renderYaml({ image: TEAM_IMAGE, without: ['config'] });
    const { plugins } = JSON.parse(await succeed(cli(['plugins', '--format=json', ...reading, '-'], { input })));
    expect(plugins).toMatchObject([{ name: 'baked', programs: [{ name: 'cat', source: `image ${TEAM_IMAGE}` }] }]);
  });

  test('fix mounts the definition once the image is known to have none', async () => {
    const { reading } = await registryWith(imageOf({}));
    const input = renderYaml({ image: TEAM_IMAGE, generate: ['cat', 'all.yaml'], without: ['config'] });
    expect(await succeed(cli(['fix', '-'], { input }))).toBe(input);
    expect(await succeed(cli(['fix', ...reading, '-'], { input }))).toContain(`${CONFIG_DIRECTORY}/plugin.yaml`);
  });
});

describe('cmp-guard image', () => {
  test('prints no credential', async () => {
    const files = {
      '/etc/passwd': { text: ['root:CANARY:0:0::/root:/bin/sh'] },
      '/home/argocd/cmp-server/login': { text: 'CANARY' },
      [`${CONFIG_DIRECTORY}/plugin.yaml`]: {
        text: definitionText('render', { parameters: { static: [{ name: 'password', string: 'CANARY' }] } }),
      },
      '/usr/local/bin/login.sh': { text: ['#!/bin/sh', 'export VAULT_TOKEN=CANARY'], mode: '0755' },
    };
    const config = {
      Env: ['GITHUB_TOKEN=CANARY', 'MIRROR=https://me:CANARY@example.com'],
      Entrypoint: ['login', '--password', 'CANARY'],
    };
    const { flags } = await registryWith(imageOf(files, { config }));
    const printed = await succeed(cli(['image', TEAM_IMAGE, ...flags]));
    expect(printed).toContain('GITHUB_TOKEN');
    expect(printed).not.toContain('CANARY');
  });

  test('cuts a large tree, and what it cuts is unknown', async () => {
    const modules = Array.from({ length: 5000 }, (_, n) => [`/app/modules/m${n}/index.sh`, { text: 'cat all.yaml' }]);
    const images = imageOf(Object.fromEntries(modules));
    const { flags } = await registryWith(images);
    expect((await succeed(cli(['image', TEAM_IMAGE, ...flags]))).length).toBeLessThan(10_000);
    const config = await declarationsOf(images, flags);
    const running = (path: string) => report(renderYaml({ image: TEAM_IMAGE, generate: ['sh', path] }), [config]);
    expect(hasError(await running('/app/modules/m4000/index.sh'))).toBe(false);
    expect(hasError(await running('/app/module/m4000/index.sh'))).toBe(true);
  });

  test('says nothing of another digest under the same tag', async () => {
    const images = imageOf({});
    const { flags } = await registryWith(images);
    const [digest] = /sha256:\w+/.exec(await succeed(cli(['image', TEAM_IMAGE, ...flags])))!;
    const config = await declarationsOf(images, flags);
    const at = (pinned: string) => report(renderYaml({ ...RUNS_YTT, image: `${TEAM_IMAGE}@${pinned}` }), [config]);
    expect([hasError(await at(digest)), hasError(await at(`sha256:${'0'.repeat(64)}`))]).toEqual([true, false]);
  });

  test('says nothing of a platform that it did not read', async () => {
    const images = imageOf({}, { platforms: ['linux/amd64', 'linux/arm64'] });
    const { flags } = await registryWith(images);
    const config = await declarationsOf(images, [...flags, '--architecture=amd64']);
    const on = (architecture: string) =>
      report(renderYaml({ ...RUNS_YTT, pod: { nodeSelector: { 'kubernetes.io/arch': architecture } } }), [config]);
    expect([hasError(await on('amd64')), hasError(await on('arm64'))]).toEqual([true, false]);
  });

  test.each([
    [['registry.example.com/team/render:2'], /cannot read image .*render:2.*: .*(?:404|not|no )/],
    [[TEAM_IMAGE, '--architecture=arm64'], /it is built for amd64/],
    [[TEAM_IMAGE, '--registry-mirror=docker.io'], /takes HOST=URL/],
    [[TEAM_IMAGE, '--registry-mirror=*=http://me:CANARY@127.0.0.1:1'], /^cmp-guard: --registry-mirror takes no login/],
  ])('refuses %j', async (args, message) => {
    const { flags } = await registryWith(imageOf({}));
    const result = await cli(['image', ...flags, ...args]);
    expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(result.stderr).not.toContain('CANARY');
  });
});
