// Real programs that unpack an image of the test's registry to disk.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { type Result, run, scratchFolder, start } from '../support/processes.ts';
import { requireTool } from '../support/tools.ts';
import { IS_ROOT } from './on-disk.ts';
import { type Descriptor, type Registry } from './registry.ts';

/** Resolves to how the program ended, and to where the files are. */
export type Unpack = (registry: Registry, image: Descriptor) => Promise<Result & { root: string }>;

export async function umoci(): Promise<Unpack> {
  return async (registry, image) => {
    const folder = scratchFolder();
    const layout = join(folder, 'layout');
    mkdirSync(join(layout, 'blobs/sha256'), { recursive: true });
    for (const [id, bytes] of registry.contents) writeFileSync(join(layout, 'blobs', id.replace(':', '/')), bytes);
    const manifests = [{ ...image, annotations: { 'org.opencontainers.image.ref.name': 'image' } }];
    writeFileSync(join(layout, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests }));
    writeFileSync(join(layout, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
    const root = join(folder, 'root');
    const args = ['raw', 'unpack', ...(IS_ROOT ? [] : ['--rootless']), '--image', `${layout}:image`, root];
    return { ...(await run(requireTool('umoci'), args)), root };
  };
}

/** A daemon of the test's own, with the snapshotter that keeps each layer as a whole folder. It needs root. */
export async function containerd(): Promise<Unpack> {
  const folder = scratchFolder();
  const socket = join(folder, 'socket');
  const config = `version = 2
    root = "${folder}/root"
    state = "${folder}/state"
    disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
    grpc.address = "${socket}"`;
  writeFileSync(join(folder, 'config.toml'), config);
  start(requireTool('containerd'), ['--config', join(folder, 'config.toml')]);
  await eventually(() => existsSync(socket));

  const snapshots = join(folder, 'root/io.containerd.snapshotter.v1.native/snapshots');
  return async ({ host }, { digest }) => {
    const pull = ['images', 'pull', '--plain-http', '--snapshotter=native', '--platform=linux/amd64'];
    const result = await run(requireTool('ctr'), ['--address', socket, ...pull, `${host}/app@${digest}`]);
    const newest = Math.max(...readdirSync(snapshots).map(Number).filter(Number.isInteger));
    return { ...result, root: join(snapshots, String(newest)) };
  };
}
