// A registry on loopback that serves whatever a test puts in it, right or wrong. It has the same in every repository.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import type { KeyPair } from '../../src/tls/certificate.ts';

export const OCI = {
  index: 'application/vnd.oci.image.index.v1+json',
  manifest: 'application/vnd.oci.image.manifest.v1+json',
  config: 'application/vnd.oci.image.config.v1+json',
  layer: 'application/vnd.oci.image.layer.v1.tar+gzip',
};

export interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
}

export type LayerDescriptor = Descriptor & { diffId: string };

/** Gives a true value if it has taken the request over. */
export type Hook = (request: IncomingMessage, response: ServerResponse) => unknown;

export const sha256 = (bytes: Buffer | string): string => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

export class Registry {
  url = '';
  host = '';
  hook: Hook = () => false;
  /** By digest or tag. */
  readonly contents = new Map<string, Buffer>();
  readonly requests: { method: string; path: string; headers: IncomingHttpHeaders }[] = [];
  readonly server: http.Server;
  readonly #types = new Map<string, string>();

  constructor(keys?: KeyPair) {
    const listener = (request: IncomingMessage, response: ServerResponse): void => {
      this.requests.push({ method: request.method!, path: request.url!, headers: request.headers });
      if (!this.hook(request, response)) this.answer(request, response);
    };
    this.server = keys ? https.createServer(keys, listener) : http.createServer(listener);
  }

  async listen(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.host = `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    this.url = `${this.server instanceof https.Server ? 'https' : 'http'}://${this.host}`;
    return this;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  answer({ url = '' }: IncomingMessage, response: ServerResponse): void {
    const id = url.split('?')[0]!.split('/').at(-1)!;
    const body = this.contents.get(id);
    if (!body) return void response.writeHead(404).end();
    const digest = id.includes(':') ? id : sha256(body);
    const type = this.#types.get(digest) ?? 'application/octet-stream';
    response.writeHead(200, { 'docker-content-digest': digest, 'content-type': type, 'content-length': body.length });
    response.end(body);
  }

  /** How often this blob or manifest was asked for. */
  fetches({ digest }: { digest: string }): number {
    return this.requests.filter(({ path }) => path.includes(digest)).length;
  }

  put(mediaType: string, content: Buffer | object, tag?: string): Descriptor {
    const body = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    for (const id of [sha256(body), tag]) if (id) this.contents.set(id, body);
    this.#types.set(sha256(body), mediaType);
    return { mediaType, digest: sha256(body), size: body.length };
  }

  layer(tar: Buffer, compress: (tar: Buffer) => Buffer = gzipSync, mediaType = OCI.layer): LayerDescriptor {
    return { ...this.put(mediaType, compress(tar)), diffId: sha256(tar) };
  }

  /** A buffer is an archive. `fields` go into the image config. */
  image(layers: (Buffer | LayerDescriptor)[], tag = 'latest', fields: object = {}): Descriptor {
    const stored = layers.map((layer) => (Buffer.isBuffer(layer) ? this.layer(layer) : layer));
    const rootfs = { type: 'layers', diff_ids: stored.map(({ diffId }) => diffId) };
    const config = this.put(OCI.config, { os: 'linux', architecture: 'amd64', rootfs, ...fields });
    const descriptors = stored.map(({ diffId: _diffId, ...descriptor }) => descriptor);
    return this.put(OCI.manifest, { schemaVersion: 2, mediaType: OCI.manifest, config, layers: descriptors }, tag);
  }

  index(manifests: object[], tag = 'latest'): Descriptor {
    return this.put(OCI.index, { schemaVersion: 2, mediaType: OCI.index, manifests }, tag);
  }
}
