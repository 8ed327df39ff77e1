import type { ImageConfig } from '../../images/contents.ts';
import { dig, type Fields, isMap, listOf, mapOf, numberOf, textOf, textsOf } from '../../model/fields.ts';
import { quote } from '../../text/quote.ts';
import { isDigest } from './digest.ts';
import { ImageReadError } from './error.ts';
import { jsonIn } from './json.ts';

// The documents of OCI image-spec 1.1 (image-index.md, manifest.md, config.md), and their twins in Docker's schema 2.

const INDEX_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
];
const IMAGE_TYPES = [
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];
export const MANIFEST_TYPES = [...INDEX_TYPES, ...IMAGE_TYPES];
const CONFIG_TYPES = ['application/vnd.oci.image.config.v1+json', 'application/vnd.docker.container.image.v1+json'];
const LAYER_TYPE = /^application\/vnd\.(?:oci\.image\.layer|docker\.image\.rootfs)\.[\w.]*tar(?:[+.](?:gzip|zstd))?$/;

export interface Platform {
  os: string;
  architecture: string;
  variant: string;
}

export interface Index {
  kind: 'index';
  /** The platform is absent where only the member itself can tell. */
  members: readonly { digest: string; platform: Platform | undefined }[];
}

export interface ImageManifest {
  kind: 'image';
  config: string;
  layers: readonly { digest: string; size: number; mediaType: string }[];
}

/** Something else that a registry stores, such as a chart or a signature. */
export interface Artifact {
  kind: 'artifact';
  type: string;
}

export interface ConfigFile {
  platform: Platform;
  config: ImageConfig;
  diffIds: readonly string[];
}

export interface Layer {
  digest: string;
  size: number;
  /** The digest of the layer when it is unpacked. */
  diffId: string;
}

export function parseManifest(bytes: Buffer): Index | ImageManifest | Artifact {
  const fields = objectIn(bytes, 'manifest');
  if (fields.schemaVersion !== 2) throw new ImageReadError('the manifest does not have schema version 2');
  if (Array.isArray(fields.manifests))
    return { kind: 'index', members: listOf(fields.manifests).filter(isRunnable).map(memberOf) };
  const type = textOf(dig(fields, 'config', 'mediaType'));
  if (!CONFIG_TYPES.includes(type)) return { kind: 'artifact', type: textOf(fields.artifactType) || type };
  return { kind: 'image', config: digestIn(fields.config), layers: listOf(fields.layers).map(layerOf) };
}

export function parseConfig(bytes: Buffer): ConfigFile {
  const fields = objectIn(bytes, 'image config');
  const { User, Env, Entrypoint, Cmd, WorkingDir, Volumes } = mapOf(fields.config);
  return {
    platform: platformOf(fields),
    config: {
      user: textOf(User),
      env: textsOf(Env),
      entrypoint: textsOf(Entrypoint),
      cmd: textsOf(Cmd),
      workingDirectory: textOf(WorkingDir),
      volumes: Object.keys(mapOf(Volumes)),
    },
    diffIds: textsOf(dig(fields, 'rootfs', 'diff_ids')),
  };
}

/** Lowest first. */
export function layersOf({ layers }: ImageManifest, { diffIds }: ConfigFile): Layer[] {
  if (diffIds.length !== layers.length || !diffIds.every(isDigest))
    throw new ImageReadError('the image config does not have one digest for each layer');
  return layers.map(({ digest, size, mediaType }, at) => {
    if (!LAYER_TYPE.test(mediaType)) throw new ImageReadError(`a layer has the unsupported type ${quote(mediaType)}`);
    return { digest, size, diffId: diffIds[at] ?? '' };
  });
}

function objectIn(bytes: Buffer, what: string): Fields {
  const value = jsonIn(bytes);
  if (!isMap(value)) throw new ImageReadError(`the ${what} is not a JSON object`);
  return value;
}

/** BuildKit lists its attestations among the platforms. */
function isRunnable(descriptor: unknown): boolean {
  const artifactType = textOf(dig(descriptor, 'artifactType'));
  return (
    MANIFEST_TYPES.includes(textOf(dig(descriptor, 'mediaType'))) &&
    (artifactType === '' || CONFIG_TYPES.includes(artifactType)) &&
    dig(descriptor, 'annotations', 'vnd.docker.reference.type') !== 'attestation-manifest'
  );
}

function memberOf(descriptor: unknown): Index['members'][number] {
  const { platform, mediaType } = mapOf(descriptor);
  const stated = isMap(platform) && textOf(platform.architecture) !== '' && IMAGE_TYPES.includes(textOf(mediaType));
  return { digest: digestIn(descriptor), platform: stated ? platformOf(platform) : undefined };
}

function layerOf(descriptor: unknown): ImageManifest['layers'][number] {
  const size = numberOf(dig(descriptor, 'size')) ?? -1;
  if (!Number.isSafeInteger(size) || size < 0) throw new ImageReadError('the manifest has a layer with no valid size');
  return { digest: digestIn(descriptor), size, mediaType: textOf(dig(descriptor, 'mediaType')) };
}

function digestIn(descriptor: unknown): string {
  const digest = textOf(dig(descriptor, 'digest'));
  if (!isDigest(digest)) throw new ImageReadError(`the manifest has the invalid digest ${quote(digest)}`);
  return digest;
}

function platformOf({ os, architecture, variant }: Fields): Platform {
  return { os: textOf(os), architecture: textOf(architecture), variant: textOf(variant) };
}
