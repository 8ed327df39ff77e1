// Builds images and pushes them to the node's registry, by the OCI distribution API.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { run, succeed } from '../../support/processes.ts';
import { REGISTRY, STORE } from '../node/layout.ts';
import { Root } from './root.ts';

const OCI = 'application/vnd.oci.image';
/** Each blob is uploaded once to this repository, and mounted from there into the others. */
const BLOBS = 'blobs';

export interface Layer {
  name: string;
  fill(root: Root): void;
}

export interface Image {
  layers: Layer[];
  /** The `config` of an OCI image. */
  config: {
    User?: string;
    WorkingDir?: string;
    Entrypoint?: string[];
    Cmd?: string[];
    Env?: string[];
    Volumes?: object;
  };
  /** It is listed in an index, under this architecture. */
  indexedAs?: string;
}

interface Blob {
  digest: string;
  size: number;
}

/** The repository and tag that containerd asks a mirror for. */
export function parseReference(reference: string): { repository: string; tag: string } {
  const [, host, name, tag = 'latest'] = /^([^/]*[.:][^/]*\/)?([^:]*)(?::(.*))?$/.exec(reference) ?? [];
  const isOfficial = (!host || host === 'docker.io/') && !name?.includes('/');
  return { repository: `${isOfficial ? 'library/' : ''}${name}`, tag };
}

let lastPush: Promise<unknown> = Promise.resolve();

/** Pushes take turns, so that a layer that two images share is built once. */
export function pushImage(reference: string, image: Image): Promise<void> {
  const push = lastPush.then(() => pushNow(reference, image));
  lastPush = push.catch(() => undefined);
  return push;
}

async function pushNow(reference: string, { layers, config, indexedAs }: Image): Promise<void> {
  const { repository, tag } = parseReference(reference);
  const blobs: Blob[] = [];
  for (const layer of layers) blobs.push(await layerBlob(layer));

  // The layers are not compressed, so their digests are also their diff ids.
  const rootfs = { type: 'layers', diff_ids: blobs.map(({ digest }) => digest) };
  writeFileSync(
    `${STORE}/config.json`,
    JSON.stringify({ os: 'linux', architecture: indexedAs ?? 'amd64', config, rootfs }),
  );
  const configBlob = await upload(`${STORE}/config.json`);
  for (const { digest } of [configBlob, ...blobs]) {
    await call('POST', `${repository}/blobs/uploads/?mount=${digest}&from=${BLOBS}`);
  }

  const mediaType = `${OCI}.manifest.v1+json`;
  const body = JSON.stringify({
    schemaVersion: 2,
    mediaType,
    config: { mediaType: `${OCI}.config.v1+json`, ...configBlob },
    layers: blobs.map((blob) => ({ mediaType: `${OCI}.layer.v1.tar`, ...blob })),
  });
  await call('PUT', `${repository}/manifests/${tag}`, { body, headers: { 'content-type': mediaType } });
  if (!indexedAs) return;

  const digest = `sha256:${createHash('sha256').update(body).digest('hex')}`;
  const manifests = [{ mediaType, digest, size: body.length, platform: { os: 'linux', architecture: indexedAs } }];
  const index = { schemaVersion: 2, mediaType: `${OCI}.index.v1+json`, manifests };
  const headers = { 'content-type': index.mediaType };
  await call('PUT', `${repository}/manifests/${tag}`, { body: JSON.stringify(index), headers });
}

/** The record on disk serves the later test files, which run in other processes. */
async function layerBlob(layer: Layer): Promise<Blob> {
  const folder = `${STORE}/layers/${layer.name}`;
  const [archive, record] = [`${folder}.tar`, `${folder}.json`];
  if (!existsSync(record)) {
    mkdirSync(folder, { recursive: true });
    const root = new Root(folder);
    layer.fill(root);
    root.libraries();
    await succeed(run('tar', ['--numeric-owner', '-C', folder, '-cf', archive, '.']));
    writeFileSync(record, JSON.stringify(await upload(archive)));
    for (const path of [folder, archive]) rmSync(path, { recursive: true });
  }
  return JSON.parse(readFileSync(record, 'utf8'));
}

async function upload(file: string): Promise<Blob> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  const digest = `sha256:${hash.digest('hex')}`;
  const { headers } = await call('POST', `${BLOBS}/blobs/uploads/`);
  await succeed(run('curl', ['-fsS', '--upload-file', file, `${headers.get('location')}&digest=${digest}`]));
  return { digest, size: statSync(file).size };
}

async function call(method: string, path: string, options?: RequestInit): Promise<Response> {
  const response = await fetch(`http://${REGISTRY}/v2/${path}`, { method, ...options });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
  return response;
}
