// Private images, each with one thing that only reading the image shows, and a sidecar that meets it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_DIRECTORY } from '../../../src/model/paths.ts';
import { definitionText, type Fixture } from '../../../src/rules/examples/fixture.ts';
import { onNodes } from '../../../src/rules/examples/images.ts';
import type { Image, Layer } from './registry.ts';
import type { Root } from './root.ts';
import { ALPINE, DEBIAN } from './stand-ins.ts';

export interface PrivateImage extends Partial<Pick<Image, 'config' | 'indexedAs'>> {
  base?: Layer[];
  fill?: Layer['fill'];
  /** Gets the image's name. The sidecar runs that image unless the fixture names another. */
  fixture: Fixture | ((image: string) => Fixture);
  /** The finding that says why it fails, as `error some-rule`. Without one, it works. */
  verdict?: string;
}

const SERVER = '/var/run/argocd/argocd-cmp-server';
const RENDER = '/usr/local/bin/render';
const MANIFEST = '{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}';
const PRINT = `echo '${MANIFEST}'`;

const sh = (script: string): Fixture => ({ generate: ['sh', '-ec', script] });
const RUNS_RENDER: Fixture = { generate: ['render', MANIFEST] };
const NON_ROOT: Fixture = { ...sh(PRINT), sidecar: { securityContext: { runAsNonRoot: true } } };
const NO_COMMAND: Fixture = { ...sh(PRINT), sidecar: { command: undefined } };
const USES_CACHE = sh(`${PRINT} >/cache/all.yaml; cat /cache/all.yaml`);
const READ_ONLY = { sidecar: { securityContext: { runAsUser: 999, readOnlyRootFilesystem: true } } };

/** A compiled program that prints its arguments, after a change to its bytes. */
function echoAt(root: Root, path: string, change: (bytes: Buffer) => void = () => {}): void {
  root.copy('/usr/bin/echo', path);
  const bytes = readFileSync(join(root.folder, path));
  change(bytes);
  writeFileSync(join(root.folder, path), bytes);
}

const forMusl = (bytes: Buffer) => bytes.write('/lib/ld-musl-x86_64.so.1\0', bytes.indexOf('/lib64/ld-linux'));
const forRiscv = (bytes: Buffer) => bytes.writeUInt16LE(243, 18);

const installs = (install: string) => (image: string) => ({
  ...RUNS_RENDER,
  image: undefined,
  tools: ['render'],
  install,
  installer: { image, securityContext: { runAsUser: 999 } },
});
const baked = (root: Root, spec: object) =>
  root.file(`${CONFIG_DIRECTORY}/plugin.yaml`, definitionText('render', { ...spec }));
const named = (root: Root) => root.file('/etc/passwd', 'root:x:0:0::/root:/bin/sh\nrender:x:999:999::/tmp:/bin/sh\n');
const cache = (uid: number) => (root: Root) => root.directories(['/cache'], { uid });
const withGopath = (root: Root) => echoAt(root, '/go/bin/render');

export const PRIVATE_IMAGES: Record<string, PrivateImage> = {
  'has-tool': { fill: (root) => echoAt(root, RENDER), fixture: RUNS_RENDER },
  'lacks-tool': { fixture: RUNS_RENDER, verdict: 'error program-not-found' },
  'tool-whited-out': {
    fill: (root) => root.file('/usr/bin/.wh.echo', ''),
    fixture: { generate: ['echo', MANIFEST] },
    verdict: 'error program-not-found',
  },
  'tool-on-own-path': {
    fill(root) {
      echoAt(root, '/opt/v1/bin/render');
      root.link('/opt/current', 'v1');
    },
    config: { Env: ['PATH=/opt/current/bin'] },
    fixture: RUNS_RENDER,
  },
  'no-path-variable': { fill: (root) => echoAt(root, RENDER), config: { Env: [] }, fixture: RUNS_RENDER },
  'mount-through-link': {
    fill: (root) => echoAt(root, '/opt/render'),
    config: { Env: ['PATH=/usr/bin'] },
    fixture: (image) => ({
      ...installs('cp /opt/render /tools/')(image),
      image,
      tools: [],
      mounts: [{ name: 'tools', mountPath: '/bin/render', subPath: 'render' }],
    }),
  },
  'tool-in-closed-home': {
    fill(root) {
      echoAt(root, '/root/bin/render');
      root.directories(['/root'], { mode: 0o700 });
    },
    fixture: { generate: ['/root/bin/render', MANIFEST] },
    verdict: 'error program-not-executable',
  },
  'script-not-executable': {
    fill: (root) => root.file(RENDER, `#!/bin/sh\n${PRINT}\n`),
    fixture: { generate: [RENDER] },
    verdict: 'error program-not-executable',
  },
  'no-interpreter': {
    base: ALPINE,
    fill: (root) => root.script(RENDER, `#!/usr/bin/env bash\n${PRINT}\n`),
    fixture: RUNS_RENDER,
    verdict: 'error program-not-found',
  },
  'musl-tool': {
    fill: (root) => echoAt(root, RENDER, forMusl),
    fixture: RUNS_RENDER,
    verdict: 'error program-loader-missing',
  },
  'musl-tool-copied': {
    fill: (root) => echoAt(root, RENDER, forMusl),
    fixture: installs(`cp ${RENDER} /tools/`),
    verdict: 'error program-loader-missing',
  },
  'glibc-tool-copied': { fill: (root) => echoAt(root, RENDER), fixture: installs(`cp ${RENDER} /tools/`) },
  'tool-moved': {
    fill: (root) => echoAt(root, RENDER),
    fixture: installs(`mv ${RENDER} /tools/`),
    verdict: 'error path-not-writable',
  },
  'foreign-tool': {
    fill: (root) => echoAt(root, RENDER, forRiscv),
    fixture: RUNS_RENDER,
    verdict: 'warning program-wrong-architecture',
  },
  'index-for-arm64': {
    indexedAs: 'arm64',
    fixture: { ...sh(PRINT), pod: onNodes('amd64') },
    verdict: 'error image-wrong-architecture',
  },
  'index-for-amd64': { indexedAs: 'amd64', fixture: { ...sh(PRINT), pod: onNodes('amd64') } },
  'named-user': { fill: named, config: { User: 'render' }, fixture: NON_ROOT, verdict: 'error root-image-refused' },
  'numeric-user': { fill: named, config: { User: '999:999' }, fixture: NON_ROOT },
  'baked-definition': {
    fill: (root) => baked(root, { generate: { command: ['echo', MANIFEST] } }),
    fixture: { without: ['config'] },
  },
  'baked-definition-unloadable': {
    fill: (root) => baked(root, { version: 2, generate: { command: ['echo', MANIFEST] } }),
    fixture: { without: ['config'] },
    verdict: 'error plugin-unloadable',
  },
  'no-definition': { fixture: { without: ['config'] }, verdict: 'error plugin-file-missing' },
  'entrypoint-starts-cmd': {
    fill: (root) => root.script('/start.sh', '#!/bin/sh\nexec "$@"\n'),
    config: { Entrypoint: ['/start.sh'], Cmd: [SERVER] },
    fixture: NO_COMMAND,
  },
  'entrypoint-lacks-tool': {
    fill: (root) => root.script('/start.sh', `#!/bin/sh -e\nprepare\nexec ${SERVER}\n`),
    config: { Entrypoint: ['/start.sh'] },
    fixture: NO_COMMAND,
    verdict: 'error program-not-found',
  },
  'own-directory': { fill: cache(999), fixture: USES_CACHE },
  'directory-of-root': { fill: cache(0), fixture: USES_CACHE, verdict: 'error path-not-writable' },
  'volume-in-read-only-root': {
    fill: cache(999),
    config: { Volumes: { '/cache': {} } },
    fixture: { ...USES_CACHE, ...READ_ONLY },
  },
  'sets-variable': {
    fill: withGopath,
    config: { Env: ['GOPATH=/go'] },
    fixture: installs('cp "$GOPATH/bin/render" /tools/'),
  },
  'lacks-variable': {
    fill: withGopath,
    fixture: installs('cp "$GOPATH/bin/render" /tools/'),
    verdict: 'error file-not-found',
  },
};

export function imageOf(name: string): Image {
  const { base = DEBIAN, fill, config = {}, indexedAs } = PRIVATE_IMAGES[name]!;
  return { layers: [...base, ...(fill ? [{ name, fill }] : [])], config, indexedAs };
}

export function fixtureOf(name: string, image: string): Fixture {
  const { fixture } = PRIVATE_IMAGES[name]!;
  return { image, ...(typeof fixture === 'function' ? fixture(image) : fixture) };
}
