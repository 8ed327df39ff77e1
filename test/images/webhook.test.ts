// Reviews that read images, from a registry on loopback.
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { type Fixture, render } from '../../src/rules/examples/fixture.ts';
import { ReviewImages } from '../../src/sources/registry/review-images.ts';
import { newReader } from '../registry/readers.ts';
import { serve } from '../support/case-registry.cjs';
import { eventually } from '../support/eventually.ts';
import { laterSource, patched, webhookOver } from '../support/review.ts';

const WITH_YTT = { base: 'debian-like', layers: [{ '/usr/local/bin/ytt': { program: 'static' } }] };
const WITHOUT_YTT = { base: 'debian-like' };
const SHORT_BUDGET_MS = 1000;

/** A registry whose tags can move, and whose answers can be held back. */
async function movableRegistry() {
  const state = { target: '', holds: (_path: string) => false, held: [] as (() => void)[], paths: [] as string[] };
  const server = createServer((incoming, response) => {
    const { url = '', method, headers } = incoming;
    state.paths.push(url);
    const forward = () =>
      request(state.target + url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      ).end();
    if (state.holds(url)) state.held.push(forward);
    else forward();
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const push = async (tags: Record<string, object>) => {
    const registry = await serve(
      Object.fromEntries(Object.entries(tags).map(([tag, image]) => [`${host}/render:${tag}`, image])),
    );
    onTestFinished(registry.close);
    state.target = registry.url;
  };
  const release = () => {
    state.holds = () => false;
    for (const forward of state.held.splice(0)) forward();
  };
  return { state, host, push, release };
}

async function setUp(tags: Record<string, object>, fixture: Fixture = {}, allowed?: string[]) {
  const registry = await movableRegistry();
  await registry.push(tags);
  const allowedHosts = allowed ?? [registry.host];
  const [reads, failures]: string[][] = [[], []];
  const images = new ReviewImages(newReader({ allowedHosts }), {
    read: ({ reference }) => reads.push(reference),
    failed: (_, cause) => failures.push(cause),
  });
  const objects = (tag: string, more: Fixture = {}): any[] =>
    render({
      image: `${registry.host}/render:${tag}`,
      generate: ['ytt'],
      source: { plugin: { name: 'render' } },
      ...fixture,
      ...more,
    });
  const source = laterSource(() => objects('1').slice(0, 2));
  const review = webhookOver(source, { images: (need) => images.forReview(need) });
  return {
    ...registry,
    review,
    reads,
    failures,
    objects,
    workload: (tag = '1', more?: Fixture) => objects(tag, more)[1],
  };
}

test('a sidecar whose image lacks its tool is denied, and the mended one is admitted', async () => {
  const { review, workload } = await setUp({ 1: WITHOUT_YTT, 2: WITH_YTT });
  const { response } = await review('validate', workload('1'));
  expect(response.status?.message).toMatch(/program-not-found.*does not have it/);
  expect((await review('validate', workload('2'))).result).toBe('allowed');
});

test('a fault that rests on an image and on no other object is denied in a dry run too', async () => {
  const { review, workload, host } = await setUp({ 1: WITHOUT_YTT, 2: WITH_YTT });
  const broken = workload('2', { install: 'ytt --version', installer: { image: `${host}/render:1` } });
  const { response } = await review('validate', broken, { dryRun: true });
  expect(response.status?.message).toContain('program-not-found');
  expect(response.status?.message).not.toContain('apply again');
});

test('the first review of a slow image says that it was not checked, and the read goes on', async () => {
  const { review, workload, state, release } = await setUp({ 1: WITHOUT_YTT });
  state.holds = (path) => path.includes('/blobs/') && state.paths.filter((each) => each.includes('/blobs/')).length > 1;
  await eventually(async () => {
    const { response } = await review('validate', workload(), {}, SHORT_BUDGET_MS);
    expect(response).toMatchObject({
      allowed: true,
      warnings: [expect.stringMatching(/did not check image .*still being read/)],
    });
  });
  release();
  expect((await review('validate', workload())).result).toBe('denied');
  const blobs = state.paths.filter((path) => path.includes('/blobs/'));
  expect(blobs).toEqual([...new Set(blobs)]);
});

test('a registry that does not answer leaves the other rules their verdict', async () => {
  const { review, workload, state } = await setUp({ 1: WITHOUT_YTT });
  state.holds = () => true;
  const { response } = await review('validate', workload('1', { without: ['socket'] }), {}, SHORT_BUDGET_MS);
  expect(response.status?.message).toContain('socket-not-shared');
  expect(response.warnings).toEqual([expect.stringContaining('its registry did not answer in time')]);
});

describe('a moved tag', () => {
  test('gives no denial from the old facts', async () => {
    const { review, workload, push } = await setUp({ 1: WITHOUT_YTT });
    expect((await review('validate', workload())).result).toBe('denied');
    await push({ 1: WITH_YTT });
    expect((await review('validate', workload())).result).toBe('allowed');
  });

  test('gives none either when the registry has stopped answering', async () => {
    const { review, workload, state } = await setUp({ 1: WITHOUT_YTT });
    expect((await review('validate', workload())).result).toBe('denied');
    state.holds = () => true;
    expect((await review('validate', workload(), {}, SHORT_BUDGET_MS)).result).toBe('warned');
  });
});

describe('an update', () => {
  const tags = { 1: WITHOUT_YTT, 2: { ...WITHOUT_YTT, config: { User: '999' } }, good: WITH_YTT };

  test.each([
    ['denied', 'from a working image', 'good'],
    ['warned', 'from an image with the same fault', '1'],
    ['warned', 'from an image that is gone, and may have had the same fault', 'gone'],
  ])('is %s %s', async (result, _, from) => {
    const { review, workload } = await setUp(tags);
    const decision = await review('validate', workload('2'), { operation: 'UPDATE', oldObject: workload(from) });
    expect(decision.result).toBe(result);
  });

  test('that mends the architecture is not denied for what the image could not show before', async () => {
    const { review, workload } = await setUp({ 1: { ...WITHOUT_YTT, index: true } });
    const oldObject = workload('1', { pod: { nodeSelector: { 'kubernetes.io/arch': 'arm64' } } });
    expect((await review('validate', workload(), { operation: 'UPDATE', oldObject })).result).toBe('warned');
  });

  test('from an image that is gone is still denied for a new fault in the manifest', async () => {
    const { review, workload } = await setUp(tags);
    const update = { operation: 'UPDATE', oldObject: workload('gone') };
    expect((await review('validate', workload('good', { without: ['socket'] }), update)).result).toBe('denied');
  });
});

test('a repair that rests on the image stays while the image cannot be read', async () => {
  const { review, workload, state } = await setUp({ 1: WITH_YTT }, { without: ['config'] });
  const mounts = (object) => object.spec.template.spec.containers[1].volumeMounts.map(({ mountPath }) => mountPath);
  const stored = patched(workload(), await review('mutate', workload()));
  expect(mounts(stored)).toContain('/home/argocd/cmp-server/config/plugin.yaml');
  state.holds = () => true;
  const changed = workload('1', { env: { A: 'b' } });
  const decision = await review('mutate', changed, { operation: 'UPDATE', oldObject: stored }, SHORT_BUDGET_MS);
  expect(mounts(patched(changed, decision))).toEqual(mounts(stored));
});

test('a denial for what the mutating webhook had no image to repair says to apply again', async () => {
  const { review, workload } = await setUp({ 1: WITH_YTT }, { without: ['config'] });
  expect((await review('validate', workload())).response.status?.message).toContain(
    'cmp-guard adds this once it has read',
  );
  const repaired = patched(workload(), await review('mutate', workload()));
  expect((await review('validate', repaired)).result).toBe('allowed');
});

describe('a host that is not listed', () => {
  test('is not contacted, and is named in the warning', async () => {
    const { review, workload, state, host, failures } = await setUp({ 1: WITHOUT_YTT }, {}, ['registry.example.com']);
    const { response } = await review('validate', workload());
    expect(response).toMatchObject({
      allowed: true,
      warnings: [expect.stringContaining(`${host} is not in images.registries`)],
    });
    expect((await review('mutate', workload())).response.warnings).toBeUndefined();
    expect({ paths: state.paths, failures }).toEqual({ paths: [], failures: [] });
  });

  test('is no warning for a public image whose usual contents are known', async () => {
    const { review, workload } = await setUp({ 1: WITH_YTT }, { install: 'true' });
    expect((await review('validate', workload())).result).toBe('allowed');
  });
});

test('reviews of Applications, which deny nothing, share one lookup of a tag', async () => {
  const { review, objects, state, workload, reads } = await setUp({ 1: WITH_YTT });
  await review('validate', workload());
  state.paths.length = 0;
  for (let count = 0; count < 5; count++) expect((await review('validate', objects('1')[2])).result).toBe('allowed');
  expect(state.paths).toEqual([]);
  expect(reads).toHaveLength(1);
});

test('an image that failed is reported once, and is not downloaded again for each review', async () => {
  const registry = await movableRegistry();
  await registry.push({ 1: WITH_YTT });
  const failures: string[] = [];
  const images = new ReviewImages(newReader({ limits: { entries: 10 } }), {
    read() {},
    failed: (_, cause) => failures.push(cause),
  });
  const [configMap, workload] = render({ image: `${registry.host}/render:1` });
  const review = webhookOver(
    laterSource(() => [configMap]),
    { images: (need) => images.forReview(need) },
  );
  for (let count = 0; count < 3; count++)
    expect((await review('validate', workload)).response.warnings).toEqual([
      expect.stringContaining('limit of 10 entries'),
    ]);
  expect(failures).toHaveLength(1);
});
