import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../support/case-registry.cjs';
import { readerOf, readImage } from './readers.ts';

async function registryWith(image: object) {
  const registry = await serve({ 'registry.example.com/team/app:1': image });
  onTestFinished(registry.close);
  return registry;
}

test.each(['oci', 'docker'])('reads each platform of an index with %s media types', async (mediaTypes) => {
  const registry = await registryWith({
    base: 'debian-like',
    platforms: ['linux/amd64', 'linux/arm64/v8'],
    mediaTypes,
    token: true,
    redirect: true,
    config: { User: '999', Entrypoint: ['/entry.sh'], WorkingDir: '/home', Volumes: { '/data': {} } },
    layers: [
      {
        '/entry.sh': { text: ['#!/bin/sh', 'exec "$@"'], mode: '0755', owner: '999:7' },
        '/usr/local/bin/ytt': { program: 'musl' },
        '/usr/bin/sed': { whiteout: true },
      },
    ],
  });
  const reader = readerOf(registry);
  const resolved = await reader.resolve('registry.example.com/team/app:1');
  expect(resolved).toEqual({
    reference: 'registry.example.com/team/app:1',
    digest: expect.stringMatching(/^sha256:[a-f0-9]{64}$/),
    isIndex: true,
    architectures: ['amd64', 'arm64'],
  });

  const { architecture, config, entries } = await reader.read(resolved, 'arm64');
  expect(architecture).toBe('arm64');
  expect(config).toEqual({
    user: '999',
    env: [expect.stringMatching(/^PATH=/)],
    entrypoint: ['/entry.sh'],
    cmd: [],
    workingDirectory: '/home',
    volumes: ['/data'],
  });
  expect(entries.get('/entry.sh')).toEqual({
    type: 'file',
    mode: 0o755,
    owner: 999,
    group: 7,
    header: { format: 'script', line: '/bin/sh' },
    text: '#!/bin/sh\nexec "$@"\n',
  });
  expect(entries.get('/usr/local/bin/ytt')?.header).toEqual({
    format: 'elf',
    architecture: 'arm64',
    loader: '/lib/ld-musl-aarch64.so.1',
  });
  expect(entries.get('/bin')).toMatchObject({ type: 'symlink', linksTo: 'usr/bin' });
  expect(['/', '/usr/bin/grep', '/usr/bin/sed'].map((path) => entries.has(path))).toEqual([true, true, false]);
  expect((await reader.read(resolved, 'amd64')).entries.get('/usr/bin/grep')?.header).toEqual({
    format: 'elf',
    architecture: 'amd64',
    loader: '/lib64/ld-linux-x86-64.so.2',
  });
});

test('a known image costs one HEAD, with the same token', async () => {
  const registry = await registryWith({ base: 'alpine-like', token: true });
  const reader = readerOf(registry);
  const first = await readImage(reader, 'registry.example.com/team/app:1');
  registry.requests.length = 0;
  expect(await readImage(reader, 'registry.example.com/team/app:1')).toBe(first);
  expect(registry.requests).toEqual([{ method: 'HEAD', path: '/v2/team/app/manifests/1', status: 200 }]);
});
