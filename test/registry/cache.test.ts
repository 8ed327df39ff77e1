import { randomBytes } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, statSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DiskCache } from '../../src/sources/registry/disk-cache.ts';
import type { ReadProgress } from '../../src/sources/registry/reader.ts';
import { fileWriter, scratchFolder } from '../support/processes.ts';
import { causeOf, newRegistry, readerOf, readImage } from './readers.ts';
import { archive, file, symlink, whiteout } from './tar.ts';

async function twoImages() {
  const registry = await newRegistry();
  const many = Array.from({ length: 3000 }, (_, number) => file(`lib/ö\n${number}.sh`, `echo 😀 ${number}`));
  const base = registry.layer(archive([...many, symlink('link', 'lib')]));
  const [first, second] = ['a', 'b'].map((name) => registry.layer(archive([file(name), whiteout('link/ö\n7.sh')])));
  const { digest } = registry.image([base, first!]);
  registry.image([base, second!], 'other');
  return { registry, digest, base, first: first!, second: second!, cacheDirectory: scratchFolder() };
}

const filesIn = (directory: string) =>
  readdirSync(join(directory, 'images')).map((name) => join(directory, 'images', name));

test('a second run fetches no layer, and an image that shares layers fetches only its own', async () => {
  const { registry, base, second, cacheDirectory } = await twoImages();
  const fresh = await readImage(readerOf(registry, { cacheDirectory }));
  expect(fresh.entries.size).toBe(3003);
  expect(fresh.entries.get('/lib/ö\n2999.sh')?.text).toBe('echo 😀 2999');
  registry.requests.length = 0;
  expect(await readImage(readerOf(registry, { cacheDirectory }))).toEqual(fresh);
  expect(registry.requests.map(({ method }) => method)).toEqual(['HEAD']);
  await readImage(readerOf(registry, { cacheDirectory }), 'app:other');
  expect([registry.fetches(base), registry.fetches(second)]).toEqual([0, 1]);
});

test('a digest is answered with no request, but not for a host that is not allowed', async () => {
  const { registry, digest, cacheDirectory } = await twoImages();
  await readImage(readerOf(registry, { cacheDirectory }));
  registry.requests.length = 0;
  expect((await readImage(readerOf(registry, { cacheDirectory }), `app@${digest}`)).entries.has('/a')).toBe(true);
  const strict = readerOf(registry, { cacheDirectory, allowedHosts: [] });
  expect(await causeOf(readImage(strict, `app@${digest}`))).toMatch(/is not in images.registries$/);
  expect(registry.requests).toEqual([]);
});

test('progress counts up to the size of all layers', async () => {
  const { registry, base, first } = await twoImages();
  const steps: ReadProgress[] = [];
  await readImage(readerOf(registry, { onProgress: (step) => steps.push(step) }));
  const bytesTotal = base.size + first.size;
  expect(steps.at(-1)).toEqual({ reference: 'app', bytesRead: bytesTotal, bytesTotal });
  expect(steps).toEqual(steps.toSorted((a, b) => a.bytesRead - b.bytesRead));
});

test.each<[string, (path: string, next: string) => void]>([
  ['empty', (path) => truncateSync(path)],
  ['cut', (path) => truncateSync(path, statSync(path).size - 1)],
  ['changed', (path) => writeFileSync(path, readFileSync(path).fill('~', 40, 41))],
  ['that of another key', (path, next) => copyFileSync(next, path)],
])('an entry that is %s is read again, and mended', async (_name, damage) => {
  const { registry, base, cacheDirectory } = await twoImages();
  const read = () => readImage(readerOf(registry, { cacheDirectory }));
  const fresh = await read();
  const elsewhere = scratchFolder();
  await new DiskCache(elsewhere, 2 ** 20).set('other', Buffer.from('{}'));
  for (const path of filesIn(cacheDirectory)) damage(path, filesIn(elsewhere)[0]!);
  expect(await read()).toEqual(fresh);
  await read();
  expect(registry.fetches(base)).toBe(2);
});

test('runs at once leave whole entries that only the user can read', async () => {
  const { registry, cacheDirectory } = await twoImages();
  const [one, ...others] = await Promise.all([1, 2, 3, 4].map(() => readImage(readerOf(registry, { cacheDirectory }))));
  for (const other of others) expect(other).toEqual(one);
  expect(filesIn(cacheDirectory).map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600, 0o600, 0o600]);
  expect(statSync(join(cacheDirectory, 'images')).mode & 0o777).toBe(0o700);
  registry.requests.length = 0;
  await readImage(readerOf(registry, { cacheDirectory }));
  expect(registry.requests).toHaveLength(1);
});

test.each(['no folder', 'a folder that cannot be made'])('with %s, memory is the cache', async (kind) => {
  const { registry, base } = await twoImages();
  const reader = readerOf(
    registry,
    kind === 'no folder' ? {} : { cacheDirectory: fileWriter(scratchFolder())('a', '') },
  );
  for (const reference of ['app', 'app:other']) expect((await readImage(reader, reference)).entries.size).toBe(3003);
  expect(registry.fetches(base)).toBe(1);
});

test('memory keeps nothing past its bound', async () => {
  const { registry, base } = await twoImages();
  const reader = readerOf(registry, { limits: { memoryCacheBytes: 8000 } });
  await readImage(reader);
  await readImage(reader);
  expect(registry.fetches(base)).toBe(2);
});

test('the disk drops what was used least lately, and no file but its own', async () => {
  const folder = scratchFolder();
  const cache = new DiskCache(folder, 100_000);
  const value = randomBytes(20_000);
  await cache.set('used', value);
  const foreign = fileWriter(join(folder, 'images'))('notes.txt', 'mine');
  for (let number = 0; number < 20; number++) {
    for (const path of filesIn(folder)) utimesSync(path, 0, statSync(path).mtimeMs / 1000 - 10);
    expect(await cache.get('used')).toEqual(value);
    await cache.set(`key ${number}`, value);
    expect(filesIn(folder).reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThan(100_000);
  }
  expect([await cache.get('key 0'), await cache.get('key 19')]).toEqual([undefined, value]);
  expect(filesIn(folder)).toContain(foreign);
  expect(await cache.set('too large', randomBytes(100_001))).toBe(false);
});
