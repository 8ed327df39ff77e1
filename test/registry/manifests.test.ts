import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { causeOf, newRegistry, readerOf, readImage } from './readers.ts';
import { OCI, type Registry } from './registry.ts';
import { archive, file } from './tar.ts';

/** An image whose user is the name of its platform. */
function member(registry: Registry, name: string) {
  const [os, architecture, variant] = name.split('/');
  const platform = { os, architecture, variant };
  return { ...registry.image([], '', { ...platform, config: { User: name } }), platform };
}

test('takes the variant that a usual node runs, and no other system or attestation', async () => {
  const registry = await newRegistry();
  const names = 'windows/amd64 linux/amd64/v3 linux/x86_64 linux/arm/v6 linux/arm/v7 linux/arm64/v9 unknown/unknown';
  const attestation = { annotations: { 'vnd.docker.reference.type': 'attestation-manifest' } };
  registry.index([
    { ...member(registry, 'linux/s390x'), ...attestation },
    { ...member(registry, 'linux/riscv64'), artifactType: 'application/spdx+json' },
    ...names.split(' ').map((name) => member(registry, name)),
  ]);
  const reader = readerOf(registry);
  const resolved = await reader.resolve('app');
  expect(resolved).toMatchObject({ isIndex: true, architectures: ['amd64', 'arm', 'arm64'] });
  const images = await Promise.all(resolved.architectures.map((each) => reader.read(resolved, each)));
  expect(images.map(({ config }) => config.user)).toEqual(['linux/x86_64', 'linux/arm/v7', 'linux/arm64/v9']);
  expect(await causeOf(reader.read(resolved, 's390x'))).toBe('the image is not built for linux/s390x');
});

test('opens a nested index, and a member that states no platform', async () => {
  const registry = await newRegistry();
  const bare = { ...member(registry, 'linux/arm64'), platform: undefined };
  registry.index([registry.index([member(registry, 'linux/amd64')], ''), bare]);
  expect((await readerOf(registry).resolve('app')).architectures).toEqual(['amd64', 'arm64']);
  registry.index(Array.from({ length: 33 }, () => bare));
  expect(await causeOf(readerOf(registry).resolve('app'))).toMatch(/limit of 32 members with no platform$/);
});

test('a lone manifest has the architecture of its config, whose fields may be null', async () => {
  const registry = await newRegistry();
  const { digest } = registry.image([], 'latest', { architecture: 'arm64', config: { Env: null, Cmd: null } });
  const reader = readerOf(registry);
  expect(await reader.resolve('app')).toEqual({ reference: 'app', digest, isIndex: false, architectures: ['arm64'] });
  expect((await readImage(reader, 'app', 'arm64')).config).toMatchObject({ user: '', env: [], cmd: [], volumes: [] });
});

test('a tag that moved is seen at once, and an earlier answer still reads the earlier image', async () => {
  const registry = await newRegistry();
  const reader = readerOf(registry);
  registry.image([archive([file('old')])]);
  const earlier = await reader.resolve('app');
  registry.image([archive([file('new')])]);
  expect((await readImage(reader)).entries.has('/new')).toBe(true);
  expect((await reader.read(earlier, 'amd64')).entries.has('/old')).toBe(true);
  registry.contents.delete('latest');
  expect(await causeOf(reader.resolve('app'))).toBe(`${registry.host} answered 404 for the tag latest of library/app`);
});

test('a digest wins over the tag, and is asked for only once', async () => {
  const registry = await newRegistry();
  const { digest } = registry.image([], '');
  const long = `sha512:${createHash('sha512').update(registry.contents.get(digest)!).digest('hex')}`;
  registry.contents.set(long, registry.contents.get(digest)!);
  const reader = readerOf(registry);
  for (const each of [digest, long, digest, long]) expect((await reader.resolve(`app:none@${each}`)).digest).toBe(each);
  expect(registry.requests).toHaveLength(3);
});

test.each([200, 405])('gets the manifest by its tag when HEAD gives %i and no digest', async (status) => {
  const registry = await newRegistry();
  const { digest } = registry.image([]);
  registry.hook = ({ method, url }, response) =>
    url!.endsWith('latest') &&
    response.writeHead(method === 'HEAD' ? status : 200).end(registry.contents.get('latest'));
  expect((await readerOf(registry).resolve('app')).digest).toBe(digest);
});

test('a mirror is chosen by host, and may have a path', async () => {
  const [hub, rest] = [await newRegistry(), await newRegistry()];
  for (const each of [hub, rest]) each.image([]);
  const mirrors = new Map([
    ['index.docker.io', new URL(`${hub.url}/proxy/`)],
    ['*', new URL(`${rest.url}/v2/`)],
  ]);
  const reader = readerOf(rest, { mirrors });
  await reader.resolve('busybox');
  await reader.resolve(`${hub.host}/team/app`);
  expect(hub.requests[0]?.path).toBe('/proxy/v2/library/busybox/manifests/latest');
  expect(rest.requests[0]?.path).toBe('/v2/team/app/manifests/latest');
});

const manifest = (fields: object) => (registry: Registry) =>
  registry.put(OCI.manifest, { schemaVersion: 2, ...fields }, 'latest');

test.each<[string | RegExp, (registry: Registry) => unknown]>([
  ['the manifest is not a JSON object', (registry) => registry.put(OCI.manifest, Buffer.from('<html>'), 'latest')],
  ['the manifest does not have schema version 2', manifest({ schemaVersion: 1 })],
  [
    /^it is not a container image.*helm/,
    manifest({ config: { mediaType: 'application/vnd.cncf.helm.config.v1+json' } }),
  ],
  ['the manifest has the invalid digest "../x"', manifest({ config: { mediaType: OCI.config, digest: '../x' } })],
  [/exceeds the limit of 4,194,304 bytes$/, manifest({ padding: 'x'.repeat(2 ** 22) })],
  ['the image is not built for Linux', (registry) => registry.image([], 'latest', { os: 'windows' })],
  ['the image is not built for Linux', (registry) => registry.index([])],
  [/one digest for each layer$/, (registry) => registry.image([archive([])], 'latest', { rootfs: {} })],
  [/a layer with no valid size$/, (registry) => registry.image([{ ...registry.layer(archive([])), size: -1 }])],
])('says why it is unknown: %s', async (cause, fill) => {
  const registry = await newRegistry();
  fill(registry);
  expect(await causeOf(readImage(readerOf(registry)))).toMatch(cause);
});

test.each(['index', 'manifest', 'config', 'layer'])('verifies the digest of the %s', async (part) => {
  const registry = await newRegistry();
  const layer = registry.layer(archive([file('a')]), (tar) => tar);
  const image = registry.image([layer], '');
  const index = registry.index([{ ...image, platform: { os: 'linux', architecture: 'amd64' } }]);
  const { config } = JSON.parse(String(registry.contents.get(image.digest)));
  const { digest } = { index, manifest: image, config, layer }[part]!;
  const right = registry.contents.get(digest)!;
  const wrong = part === 'layer' ? archive([file('b')]) : Buffer.from(` ${String(right)}`);
  const reader = readerOf(registry);

  registry.contents.set(digest, wrong);
  const cause = await causeOf(readImage(reader));
  expect(cause).toMatch(/does not have th(e|at) digest/);
  expect(cause).toContain(digest.slice(0, 19));
  registry.contents.set(digest, right);
  expect((await readImage(reader)).entries.has('/a')).toBe(true);
});

test('verifies the size of a layer and its digest as unpacked, also when the layer is in the cache', async () => {
  const registry = await newRegistry();
  const reader = readerOf(registry);
  const layer = registry.layer(archive([file('a')]));
  registry.image([layer]);
  await readImage(reader);
  for (const [change, cause] of [
    [{ size: layer.size - 1 }, /is longer than its manifest says$/],
    [{ size: layer.size + 1 }, /was cut short$/],
    [{ diffId: layer.digest }, /does not unpack to the digest in the image config$/],
  ] as const) {
    registry.image([{ ...layer, ...change }]);
    expect(await causeOf(readImage(reader))).toMatch(cause);
  }
});
