import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { programHeader } from '../../src/sources/registry/program-header.ts';
import { scratchFolder } from '../support/processes.ts';
import { requireTool, toolPath } from '../support/tools.ts';
import { causeOf, entriesOf, newRegistry, readerOf, readImage } from './readers.ts';
import { archive, directory, file, hardlink, type Member, opaque, symlink, TYPE, whiteout } from './tar.ts';

const pathsOf = async (...layers: (Member[] | Buffer)[]) => [...(await entriesOf(layers)).keys()].sort();

describe('applying layers', () => {
  test('an image with no layer, or an empty one, has only the root', async () => {
    expect([...(await entriesOf([]))]).toEqual([['/', { type: 'directory', mode: 0o755, owner: 0, group: 0 }]]);
    expect(await pathsOf([], Buffer.alloc(0))).toEqual(['/']);
  });

  test('a whiteout and an opaque directory hide only what lower layers have', async () => {
    const lower = [file('a/old'), file('a/sub/old'), file('b/old'), file('c')];
    const upper = [file('a/sub/new'), opaque('a'), whiteout('b'), file('c'), whiteout('c'), whiteout('none')];
    expect(await pathsOf(lower, upper)).toEqual(['/', '/a', '/a/sub', '/a/sub/new', '/c']);
  });

  test('a member goes through a symlinked parent, and never out of the image', async () => {
    const lower = [file('usr/bin/old'), symlink('bin', 'usr/bin'), symlink('up', '../../..')];
    const upper = [file('bin/new'), whiteout('bin/old'), file('up/x'), file('../../y')];
    expect(await pathsOf(lower, upper)).toEqual(['/', '/bin', '/up', '/usr', '/usr/bin', '/usr/bin/new', '/x', '/y']);
  });

  test('an opaque directory that replaces a symlink leaves its old target alone', async () => {
    const paths = await pathsOf([file('real/kept'), symlink('a', 'real')], [directory('a'), opaque('a')]);
    expect(paths).toEqual(['/', '/a', '/real', '/real/kept']);
  });

  test('a hard link keeps the facts of a target that is then removed', async () => {
    const layers = [[file('a', '#!/bin/sh\n', { mode: 0o755, owner: 7 })], [hardlink('b', './a')], [whiteout('a')]];
    expect((await entriesOf(layers)).get('/b')).toMatchObject({
      type: 'file',
      mode: 0o755,
      owner: 7,
      text: '#!/bin/sh\n',
    });
  });

  test.each([
    [[hardlink('a', 'none')], 'the hard link "/a" of a layer points to no file'],
    [[file('a'), file('a/b')], 'a layer writes below "/a", which is no directory'],
    [[symlink('a', 'a'), file('a/b')], 'the path "/a" of a layer has too many symlinks'],
    [[file('a/'.repeat(1500) + 'b')], /of a layer is too long$/],
    [[file('a'.repeat(5000))], /has a name that is too long for Linux$/],
    [[file('a/.wh...')], 'the entry "/a/.wh..." of a layer is a whiteout with no name'],
    [[{ name: 'a\x1b[2J\n', type: 'V' }], 'the entry "/a\\u001b[2J\\n" of a layer has an unsupported type'],
    [[{ ...symlink('a', 'b'), body: 'x' }], 'the entry "/a" of a layer is not a plain file, but has content'],
    [[file('a', '', { pax: { uid: '-1' } })], 'the entry "/a" of a layer has an invalid owner'],
  ])('a layer that cannot be unpacked makes the image unknown: %#', async (members, cause) => {
    expect(await causeOf(entriesOf([members]))).toMatch(cause);
  });
});

describe('archives', () => {
  test.each(['pax', 'gnu'] as const)('long names and large ids in the %s format', async (format) => {
    const name = `${'ö'.repeat(90)}\n/${'b'.repeat(200)}`;
    const members = [file(name, '', { owner: 1_000_690_000, group: 3_000_000 }), symlink('link', name)];
    const entries = await entriesOf([archive(members, format)]);
    expect(entries.get(`/${name}`)).toEqual({ type: 'file', mode: 0o644, owner: 1_000_690_000, group: 3_000_000 });
    expect(entries.get('/link')?.linksTo).toBe(name);
  });

  const hasGnuTar = process.platform === 'linux' && toolPath('tar');
  test.runIf(hasGnuTar).each(['v7', 'ustar', 'oldgnu', 'gnu', 'posix'])('what tar writes as %s', async (format) => {
    const folder = scratchFolder();
    const deep = format === 'v7' ? 'deep' : `${'d'.repeat(80)}/${'e'.repeat(60)}`;
    mkdirSync(join(folder, deep), { recursive: true });
    writeFileSync(join(folder, 'a.sh'), 'echo\n');
    linkSync(join(folder, 'a.sh'), join(folder, deep, 'hard'));
    symlinkSync('a.sh', join(folder, 'soft'));
    const entries = await entriesOf([
      execFileSync('tar', ['-c', `--format=${format}`, '--sort=name', '-C', folder, '.']),
    ]);
    expect(entries.get(`/${deep}/hard`)).toMatchObject({ type: 'file', text: 'echo\n' });
    expect(entries.get('/soft')?.linksTo).toBe('a.sh');
  });

  test.runIf(hasGnuTar)('a sparse file has its own name, and no content', async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'a.sh'), '#!/bin/sh\n');
    truncateSync(join(folder, 'a.sh'), 2 ** 20);
    const entries = await entriesOf([execFileSync('tar', ['-cS', '--format=posix', '-C', folder, 'a.sh'])]);
    expect([...entries.keys()]).toEqual(['/', '/a.sh']);
    expect(entries.get('/a.sh')?.text).toBeUndefined();
  });

  test('a global PAX header changes nothing', async () => {
    const global = { name: 'global', type: 'g', body: '10 uid=77\n' };
    const entries = await entriesOf([
      [global, file('a', '', { pax: { comment: 'x' } }), { name: 'b', type: TYPE.device }],
    ]);
    expect([entries.get('/a')?.owner, entries.get('/b')?.type]).toEqual([0, 'special']);
  });

  test('an archive may end right after its last file, but not within it', async () => {
    const tar = archive([file('a.sh', 'echo\n')]);
    expect((await entriesOf([tar.subarray(0, 517)])).get('/a.sh')?.text).toBe('echo\n');
    expect(await causeOf(entriesOf([tar.subarray(0, 516)]))).toMatch(/is damaged \(the last file is cut short\)$/);
    const long = archive([file('a', randomBytes(5000))]).subarray(0, 2048);
    expect(await causeOf(entriesOf([long]))).toMatch(/is damaged/);
    expect(await causeOf(entriesOf([Buffer.alloc(300_000, 'no archive')]))).toMatch(/is damaged/);
  });
});

describe('compression', () => {
  const zstd = (input: Buffer, ...args: string[]) =>
    execFileSync(requireTool('zstd'), args, { input, maxBuffer: 2 ** 26 });
  const SKIPPABLE = Buffer.from('502a4d180300000078797a', 'hex');
  const TAR = archive([file('noise', randomBytes(700_000)), file('zeros', Buffer.alloc(9e6)), file('last.sh', 'end')]);
  const halves = (pack: (part: Buffer) => Buffer) => [pack(TAR.subarray(0, 999)), pack(TAR.subarray(999))];

  async function read(blob: Buffer, type = 'tar+gzip', pieces = 1) {
    const registry = await newRegistry();
    const layer = registry.layer(TAR, () => blob, `application/vnd.oci.image.layer.v1.${type}`);
    registry.image([layer]);
    registry.hook = ({ url }, response) => {
      if (!url!.endsWith(layer.digest)) return false;
      for (let at = 0; at < pieces - 1; at++) response.write(blob.subarray(at, at + 1));
      return response.end(blob.subarray(pieces - 1));
    };
    return (await readImage(readerOf(registry))).entries.get('/last.sh')?.text;
  }

  test('plain, gzip in several members, and a media type that is wrong', async () => {
    expect(await read(TAR, 'tar')).toBe('end');
    expect(await read(Buffer.concat(halves(gzipSync)), 'tar+gzip', 9)).toBe('end');
    expect(await read(gzipSync(TAR), 'tar')).toBe('end');
  });

  test('damaged gzip', async () => {
    const blob = gzipSync(TAR);
    expect(await causeOf(read(blob.subarray(0, -20)))).toMatch(/is damaged \(unexpected end of file\)$/);
    expect(await causeOf(read(Buffer.from(blob).fill(7, 5000, 5100)))).toMatch(/is damaged/);
    expect(await causeOf(read(Buffer.concat([blob, Buffer.alloc(3e6, 'more')])))).toMatch(/is damaged|after its end/);
  });

  test.runIf(toolPath('zstd'))('zstd, also in several frames and with a long window', async () => {
    expect(await read(zstd(TAR), 'tar+zstd', 9)).toBe('end');
    expect(await read(Buffer.concat([SKIPPABLE, ...halves((part) => zstd(part)), SKIPPABLE]), 'tar+zstd')).toBe('end');
    expect(await read(zstd(TAR, '--long=27'), 'tar+zstd')).toBe('end');
  });

  test.runIf(toolPath('zstd'))('damaged zstd, and a window of 1 GiB', async () => {
    const blob = zstd(TAR);
    for (const damaged of [blob.subarray(0, -9), Buffer.from(blob).fill(7, 5, 99), zstd(TAR, '--long=30')])
      expect(await causeOf(read(damaged, 'tar+zstd'))).toMatch(/is damaged \(.*zstd/);
  });

  test('an encrypted layer is named as such', async () => {
    expect(await causeOf(read(TAR, 'tar+gzip+encrypted'))).toMatch(/^a layer has the unsupported type ".*encrypted"$/);
  });
});

describe('the first bytes of programs', () => {
  /** An ELF file with one program header, which is PT_INTERP if there is a loader. */
  function elf({ bits = 64, little = true, machine = 62, loader = '', at = 200, table = 64, type = 2 }) {
    const bytes = Buffer.alloc(Math.max(at, table) + 100);
    const view = new DataView(bytes.buffer, bytes.byteOffset);
    const wide = bits === 64;
    const address = (where: number, value: number) =>
      wide ? view.setBigUint64(where, BigInt(value), little) : view.setUint32(where, value, little);
    bytes.set([0x7f, 0x45, 0x4c, 0x46, wide ? 2 : 1, little ? 1 : 2]);
    view.setUint16(16, type, little);
    view.setUint16(18, machine, little);
    address(wide ? 32 : 28, table);
    view.setUint16(wide ? 54 : 42, wide ? 56 : 32, little);
    view.setUint16(wide ? 56 : 44, 1, little);
    view.setUint32(table, loader ? 3 : 1, little);
    address(table + (wide ? 8 : 4), at);
    address(table + (wide ? 32 : 16), loader.length + 1);
    bytes.write(loader, at);
    return bytes;
  }

  test.each([
    ['a static program', elf({}), { architecture: 'amd64', loader: false }],
    ['32 bits', elf({ bits: 32, machine: 40, loader: '/ld' }), { architecture: 'arm', loader: '/ld' }],
    ['big-endian', elf({ little: false, machine: 22, loader: '/ld' }), { architecture: 's390x', loader: '/ld' }],
    ['a machine with no name', elf({ machine: 247 }), { loader: false }],
    ['a loader late in the start', elf({ loader: '/ld', at: 60_000 }), { architecture: 'amd64', loader: '/ld' }],
    ['a loader that was moved', elf({ loader: '/ld', at: 70_000 }), { architecture: 'amd64' }],
    ['program headers that were moved', elf({ table: 70_000 }), { architecture: 'amd64' }],
    ['an object file', elf({ type: 1 }), { architecture: 'amd64' }],
    ['a header that is cut', elf({}).subarray(0, 30), {}],
  ])('ELF: %s', async (_name, body, expected) => {
    expect((await entriesOf([[file('a', body)]])).get('/a')?.header).toEqual({ format: 'elf', ...expected });
  });

  test('no damage to an ELF header throws', () => {
    const whole = elf({ loader: '/ld' });
    for (let at = 4; at < whole.length; at++) {
      for (const start of [whole.subarray(0, at), Buffer.from(whole).fill(0xff, at, at + 1)])
        expect(programHeader(start)?.format).toBe('elf');
    }
  });

  test.runIf(process.platform === 'linux' && process.arch === 'x64')("this machine's ls", () => {
    const loader = expect.stringMatching(/^\/.*ld-.*x86.64\.so/);
    expect(programHeader(readFileSync('/bin/ls'))).toEqual({ format: 'elf', architecture: 'amd64', loader });
  });

  test.each([
    ['#! /usr/bin/env python3 -u\nprint()', ' /usr/bin/env python3 -u'],
    ['#!/bin/sh\r\n', '/bin/sh\r'],
    ['#!', ''],
    [`#!/${'a'.repeat(999)}\n`, `/${'a'.repeat(253)}`],
    ['\ufeff#!/bin/sh\n', undefined],
  ])('the #! line of %j', async (body, line) => {
    const { header } = (await entriesOf([[file('a', body, { mode: 0o755 })]])).get('/a')!;
    expect(header).toEqual(line === undefined ? undefined : { format: 'script', line });
  });
});

describe('the text that is kept', () => {
  test.each([
    ['opt/x/plugin.yaml', 'kind: x', true],
    ['etc/passwd', 'root:x:0:0', true],
    ['etc/group', '', true],
    ['home/argocd/cmp-server/config/render', 'helm template', true],
    ['a.sh', '\ufeffecho ö', true],
    ['a', '#!/usr/bin/env bash\necho', true],
    ['a', '#!/bin/busybox sh\necho', true],
    ['a.sh', 'x'.repeat(65_536), true],
    ['a.sh', 'x'.repeat(65_537), false],
    ['a.sh', Buffer.from([0x65, 0xff]), false],
    ['a.sh', 'a\0b', false],
    ['a', '#!/usr/bin/fish\necho', false],
    ['a', '#!/usr/bin/python3\nprint()', false],
    ['etc/shadow', 'root:hash', false],
  ])('%s, case %#', async (name, body, kept) => {
    expect((await entriesOf([[file(name, body)]])).get(`/${name}`)?.text).toBe(kept ? body : undefined);
  });

  test('past the total, the upper layers keep theirs, and scripts do not crowd out plugin.yaml', async () => {
    const scripts = (folder: string) => ['1', '2'].map((name) => file(`${folder}/${name}.sh`, 'x'.repeat(100)));
    const layers = [[...scripts('low'), file('plugin.yaml', 'kind: x')], scripts('top')];
    const entries = await entriesOf(layers, { limits: { scriptsText: 350 } });
    const withText = [...entries].filter(([, { text }]) => text).map(([path]) => path);
    expect(withText).toEqual(['/low/1.sh', '/plugin.yaml', '/top/1.sh', '/top/2.sh']);
    expect(entries.has('/low/2.sh')).toBe(true);
  });
});

test.each([
  [{ layers: 1 }, '1 layers'],
  [{ bytes: 100 }, '100 bytes'],
  [{ bytes: 50_000 }, '50,000 bytes'],
  [{ bytes: 150_000 }, '150,000 bytes'],
  [{ entries: 1 }, '1 entries'],
  [{ entries: 3 }, '3 entries'],
  [{ entries: 6 }, '6 entries'],
  [{ nameText: 20 }, '20 characters of file names'],
])('past the limit %j, in one layer or in all, the image is unknown', async (limits, text) => {
  const layers = ['a', 'b'].map((name) => [file(name, Buffer.alloc(100_000)), file(`d/e/f/g/${name}`)]);
  expect(await causeOf(entriesOf(layers, { limits }))).toBe(`the image exceeds the limit of ${text}`);
});
