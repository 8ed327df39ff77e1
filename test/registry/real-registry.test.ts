// Debian's docker-registry, with images that buildah builds and pushes.
import { cpSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import bcrypt from 'bcryptjs';
import { beforeAll, describe, expect, test } from 'vitest';
import { dockerLogins } from '../../src/sources/registry/credentials.ts';
import { MANIFEST_TYPES } from '../../src/sources/registry/manifest.ts';
import { eventually } from '../support/eventually.ts';
import { fileWriter, freePorts, run, scratchFolder, start, succeed } from '../support/processes.ts';
import { toolPath } from '../support/tools.ts';
import { IS_ROOT, type Lines, linesOf, linesOnDisk } from './on-disk.ts';
import { causeOf, newReader, readImage } from './readers.ts';

const LONG = `opt/${'long-name-'.repeat(15)}`;
const DOCKERFILE = `FROM scratch
COPY root/ /
RUN mkdir -p /old/sub /swapped /${LONG} && echo >/old/sub/a && echo >/swapped/a && ln /bin/ln /${LONG}/hard
RUN rm -r /old /swapped /bin/mkdir && ln -s /${LONG} /swapped
COPY --chown=999:998 --chmod=750 entry.sh plugin.yaml /home/argocd/cmp-server/config/
ENV TOOL=ytt
USER 999
WORKDIR /home/argocd
VOLUME /data
ENTRYPOINT ["/home/argocd/cmp-server/config/entry.sh"]
`;
const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;

describe.runIf(IS_ROOT && toolPath('buildah') && toolPath('docker-registry'))('a real registry', () => {
  const folder = scratchFolder();
  const write = fileWriter(folder);
  const storage = ['--root', join(folder, 'storage'), '--runroot', join(folder, 'run'), '--storage-driver=vfs'];
  const buildah = async (...args: string[]) => (await succeed(run('buildah', [...storage, ...args]))).trim();
  const push = (target: string, ...flags: string[]) =>
    buildah('push', '--tls-verify=false', ...flags, 'localhost/built', `docker://${target}`);
  let open: string;
  let locked: string;
  let expected: Lines;

  async function startRegistry(name: string, auth?: object): Promise<string> {
    const host = `127.0.0.1:${(await freePorts(1))[0]}`;
    const config = { version: '0.1', storage: { filesystem: { rootdirectory: join(folder, name) } }, auth };
    const server = start('docker-registry', [
      'serve',
      write(`${name}.yaml`, JSON.stringify({ ...config, http: { addr: host } })),
    ]);
    await eventually(() => server.output().includes('listening on'));
    return host;
  }

  beforeAll(async () => {
    const programs = ['/bin/sh', '/bin/mkdir', '/bin/ln', '/bin/rm'];
    const libraries = (await succeed(run('ldd', programs))).match(/\/\S+(?= \(0x)/g)!;
    mkdirSync(join(folder, 'context'));
    for (const path of [...programs, ...new Set(libraries)])
      cpSync(realpathSync(path), join(folder, 'context/root', path));
    writeFileSync(join(folder, 'context/Dockerfile'), DOCKERFILE);
    write('context/entry.sh', '#!/bin/sh\nexec "$@"\n');
    write('context/plugin.yaml', 'kind: ConfigManagementPlugin\n');
    await buildah('bud', '--layers', '--pull-never', '--isolation=chroot', '-t', 'built', join(folder, 'context'));
    expected = linesOnDisk(await buildah('mount', await buildah('from', '--pull-never', 'localhost/built')));

    const path = write('htpasswd', `ann:${bcrypt.hashSync('secret', 4)}\n`);
    [open, locked] = [await startRegistry('open'), await startRegistry('locked', { htpasswd: { realm: 'x', path } })];
  });

  test.each([
    ['zstd', 'tar+zstd', '--format=oci', '--compression-format=zstd'],
    ['chunked', 'zstd-chunked', '--format=oci', '--compression-format=zstd:chunked'],
    ['gzip', 'tar+gzip', '--format=oci', '--compression-format=gzip'],
    ['docker', 'diff.tar.gzip', '--format=v2s2', '--compression-format=gzip'],
  ])('an image pushed as %s has the files that buildah has', async (name, layerType, ...flags) => {
    // In a registry that has the layers already, buildah would keep their compression.
    const host = await startRegistry(name);
    const reference = `${host}/team/app:1`;
    await push(reference, ...flags);
    const accept = MANIFEST_TYPES.join();
    const manifest = await fetch(`http://${host}/v2/team/app/manifests/1`, { headers: { accept } });
    expect(await manifest.text()).toContain(layerType);
    const image = await readImage(newReader(), reference, ARCHITECTURE);
    expect(linesOf(image)).toEqual(expected);
    expect([image.entries.has('/old'), image.entries.get('/swapped')?.type]).toEqual([false, 'symlink']);
    expect(image.entries.get(`/${LONG}/hard`)?.header).toMatchObject({
      architecture: ARCHITECTURE,
      loader: expect.stringMatching(/ld-/),
    });
    expect(image.entries.get('/home/argocd/cmp-server/config/plugin.yaml')?.text).toBe(
      'kind: ConfigManagementPlugin\n',
    );
    expect(image.config).toEqual({
      user: '999',
      env: expect.arrayContaining(['TOOL=ytt']),
      entrypoint: ['/home/argocd/cmp-server/config/entry.sh'],
      cmd: [],
      workingDirectory: '/home/argocd',
      volumes: ['/data'],
    });
  });

  test.each(['oci', 'v2s2'])('an index pushed as %s', async (format) => {
    await buildah('manifest', 'create', format);
    await buildah('manifest', 'add', '--arch=s390x', format, 'containers-storage:localhost/built');
    await buildah(
      'manifest',
      'push',
      '--all',
      '--tls-verify=false',
      `--format=${format}`,
      format,
      `docker://${open}/${format}`,
    );
    const reader = newReader();
    const resolved = await reader.resolve(`${open}/${format}`);
    expect(resolved).toMatchObject({ isIndex: true, architectures: ['s390x'] });
    expect(linesOf(await reader.read(resolved, 's390x'))).toEqual(expected);
    expect(await causeOf(reader.resolve(`${open}/${format}:none`))).toMatch(/answered 404 for the tag none of/);
  });

  test('with a password, the login is the one that buildah stored', async () => {
    const read = () =>
      readImage(newReader({ credentials: dockerLogins({ DOCKER_CONFIG: folder }) }), `${locked}/app`, ARCHITECTURE);
    await push(`${locked}/app`, '--creds=ann:secret');
    expect(await causeOf(read())).toBe(`${locked} answered 401, and no login for it was found`);
    const authfile = write('config.json', JSON.stringify({ auths: { [locked]: { auth: btoa('ann:wrong') } } }));
    expect(await causeOf(read())).toBe(`${locked} answered 401, and refused the login`);
    await buildah('login', '--tls-verify=false', `--authfile=${authfile}`, '-u', 'ann', '-p', 'secret', locked);
    expect(linesOf(await read())).toEqual(expected);
  });
});
