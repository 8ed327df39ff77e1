import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { makeCertificates } from '../support/https.ts';
import { causeOf, newReader, newRegistry, readerOf, readImage } from './readers.ts';
import { archive, file } from './tar.ts';

/** A registry that sends the first half of its layer, and leaves the rest to the test. */
async function halfway() {
  const registry = await newRegistry();
  const layer = registry.layer(archive([file('a', randomBytes(200_000))]));
  const bytes = registry.contents.get(layer.digest)!;
  registry.image([layer]);
  const paused = new Promise<ServerResponse>((resolve) => {
    registry.hook = ({ url }, response) => {
      if (!url!.endsWith(layer.digest)) return false;
      registry.hook = () => false;
      response
        .writeHead(200, { 'content-length': bytes.length })
        .write(bytes.subarray(0, 99_999), () => resolve(response));
      return true;
    };
  });
  return { registry, layer, paused, rest: bytes.subarray(99_999) };
}

test.each([
  [429, '0'],
  [429, new Date(0).toUTCString()],
  [503, undefined],
])('tries again after %i with Retry-After %s', async (status, wait) => {
  const registry = await newRegistry();
  registry.image([]);
  registry.hook = (_request, response) =>
    registry.requests.length <= 2 && response.writeHead(status, wait ? { 'retry-after': wait } : {}).end();
  expect((await readerOf(registry).resolve('app')).architectures).toEqual(['amd64']);
});

test.each([
  [429, '0', 'answered 429', 4],
  [429, '3600', 'answered 429, and asked to wait 3,600 s', 1],
  [500, '0', 'answered 500', 1],
  [403, '0', 'answered 403, and offered no way to log in', 1],
])('gives up on %i with Retry-After %s', async (status, wait, cause, attempts) => {
  const registry = await newRegistry();
  registry.hook = (_request, response) => response.writeHead(status, { 'retry-after': wait }).end();
  expect(await causeOf(readerOf(registry).resolve('app'))).toBe(`${registry.host} ${cause}`);
  expect(registry.requests).toHaveLength(attempts);
});

test('sends nothing before Retry-After has passed', async () => {
  const registry = await newRegistry();
  registry.hook = (_request, response) => response.writeHead(429, { 'retry-after': '25' }).end();
  const reader = readerOf(registry, { limits: { resolveMs: 1000 } });
  expect(await causeOf(reader.resolve('app'))).toBe('looking the image up exceeded the limit of 1 s');
  expect(registry.requests.length).toBeLessThan(2);
});

test('a registry that drops the connection, or is silent', async () => {
  const registry = await newRegistry();
  registry.hook = ({ socket }) => socket.destroy();
  expect(await causeOf(readerOf(registry).resolve('app'))).toBe(`${registry.host} could not be reached (ECONNRESET)`);
  registry.hook = () => true;
  const reader = readerOf(registry, { limits: { silenceMs: 100 } });
  expect(await causeOf(reader.resolve('app'))).toBe(`${registry.host} did not answer within 0.1 s`);
});

test('a connection that is dropped as it is used again is replaced', async () => {
  const registry = await newRegistry();
  registry.image([]);
  const used = new WeakSet();
  registry.hook = ({ socket }) => (used.has(socket) ? socket.destroy() : !used.add(socket));
  expect((await readerOf(registry).resolve('app')).architectures).toEqual(['amd64']);
});

test('a loopback registry may speak plain http, but a certificate that is not trusted is never passed over', async () => {
  const plain = await newRegistry();
  plain.image([]);
  expect((await newReader().resolve(`${plain.host}/app`)).architectures).toEqual(['amd64']);
  const secure = await newRegistry((await makeCertificates()).leaf);
  expect(await causeOf(newReader().resolve(`${secure.host}/app`))).toBe(
    `the certificate of ${secure.host} is not trusted (UNABLE_TO_VERIFY_LEAF_SIGNATURE)`,
  );
});

test('a stream that is cut makes the image unknown, and is not cached', async () => {
  const { registry, paused } = await halfway();
  const reader = readerOf(registry);
  const cause = causeOf(readImage(reader));
  (await paused).destroy();
  expect(await cause).toBe(`the answer of ${registry.host} was cut short`);
  expect((await readImage(reader)).entries.has('/a')).toBe(true);
});

test.each([
  [{ silenceMs: 2000 }, /sent nothing for 2 s$/],
  [{ readMs: 2000 }, /^reading the image exceeded the limit of 2 s$/],
])('a stream that stalls is closed at %j', async (limits, cause) => {
  const { registry, paused } = await halfway();
  const closed = paused.then((response) => once(response, 'close'));
  expect(await causeOf(readImage(readerOf(registry, { limits })))).toMatch(cause);
  await closed;
});

test('one caller that gives up does not stop the download for another', async () => {
  const { registry, layer, paused, rest } = await halfway();
  const reader = readerOf(registry);
  const resolved = await reader.resolve('app');
  const impatient = new AbortController();
  const [first, second] = [causeOf(reader.read(resolved, 'amd64', impatient.signal)), reader.read(resolved, 'amd64')];
  const response = await paused;
  impatient.abort();
  expect(await first).toBe('the read was cancelled');
  response.end(rest);
  expect((await second).entries.has('/a')).toBe(true);
  expect(registry.fetches(layer)).toBe(1);
});

test.each(['abort', 'close'])('%s ends the download, and the calls that wait their turn', async (how) => {
  const { registry, paused } = await halfway();
  registry.image([], 'other');
  const reader = readerOf(registry, { limits: { imagesAtOnce: 1 } });
  const images = [await reader.resolve('app'), await reader.resolve('app:other')];
  const caller = new AbortController();
  const causes = images.map((image) => causeOf(reader.read(image, 'amd64', caller.signal)));
  const closed = once(await paused, 'close');
  if (how === 'abort') caller.abort();
  else await reader.close();
  expect(await Promise.all(causes)).toEqual(['the read was cancelled', 'the read was cancelled']);
  await closed;
  if (how === 'abort') expect((await readImage(reader)).entries.has('/a')).toBe(true);
  else expect(await causeOf(reader.resolve('app'))).toBe('the read was cancelled');
});

test('two images share the download of a layer, and the second goes on alone if that fails', async () => {
  for (const fails of [false, true]) {
    const { registry, layer, paused, rest } = await halfway();
    const own = registry.layer(archive([file('b')]));
    registry.image([layer, own], 'other');
    let onOwnLayer = (): void => {};
    const reader = readerOf(registry, { onProgress: ({ reference }) => reference === 'app:other' && onOwnLayer() });
    const first = readImage(reader).then(({ entries }) => entries.size, String);
    const response = await paused;
    const second = readImage(reader, 'app:other');
    await new Promise<void>((resolve) => (onOwnLayer = resolve));
    if (fails) response.destroy();
    else response.end(rest);
    expect(await first).toEqual(fails ? expect.stringContaining('cut short') : 2);
    expect((await second).entries.size).toBe(3);
    expect(registry.fetches(layer)).toBe(fails ? 2 : 1);
  }
});
