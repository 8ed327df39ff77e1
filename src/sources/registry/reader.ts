import { LRUCache } from 'lru-cache';
import type { ImageContents, ResolvedImage } from '../../images/contents.ts';
import { messageOf, quote } from '../../text/quote.ts';
import { assemble, totalSize } from './assemble.ts';
import { Cache } from './cache.ts';
import { cancellable, sharedController, withinTime } from './cancel.ts';
import { type ClientOptions, RegistryClient } from './client.ts';
import { isDigest } from './digest.ts';
import { ImageReadError } from './error.ts';
import { Layers } from './layers.ts';
import { IMAGE_LIMITS, type ImageLimits } from './limits.ts';
import type { Listing } from './listing.ts';
import { type Layer, layersOf } from './manifest.ts';
import { type ImageName, parseImageName } from './name.ts';
import { Pace } from './pace.ts';
import { platformsOf } from './platforms.ts';
import { Repository, type Services } from './repository.ts';
import { SharedWork } from './shared-work.ts';
import { Turns } from './turns.ts';

export interface ReadProgress {
  reference: string;
  /** Of the layers as they are sent. One from the cache counts as read. */
  bytesRead: number;
  bytesTotal: number;
}

export interface ImageReaderOptions extends ClientOptions {
  /** Without it, the cache is in memory only. */
  cacheDirectory?: string | undefined;
  limits?: Partial<ImageLimits> | undefined;
  /** Is called for each chunk of a download, so never for an image that is all in the cache. */
  onProgress?: ((progress: ReadProgress) => void) | undefined;
}

/** Reads images from their registries. Its methods reject only with an ImageReadError. */
export class ImageReader {
  readonly #services: Services;
  readonly #layers: Layers;
  readonly #finished: LRUCache<string, ImageContents>;
  readonly #reads = new SharedWork<ImageContents>();
  readonly #turns: Turns;
  readonly #closing = sharedController();
  readonly #onProgress: ImageReaderOptions['onProgress'];

  constructor(options: ImageReaderOptions) {
    const limits = { ...IMAGE_LIMITS, ...options.limits };
    const cache = new Cache(options.cacheDirectory, limits);
    this.#services = { limits, cache, client: new RegistryClient(options, limits) };
    this.#layers = new Layers(this.#services);
    this.#finished = new LRUCache({ maxSize: limits.memoryCacheBytes });
    this.#turns = new Turns(limits.imagesAtOnce);
    this.#onProgress = options.onProgress;
  }

  /** What the reference points to now. A tag is always looked up; a digest may be answered from the cache. */
  resolve(reference: string, signal?: AbortSignal): Promise<ResolvedImage> {
    return this.#guard(reference, signal, (name, cancelled) =>
      withinTime(this.#services.limits.resolveMs, 'looking the image up', cancelled, async (timed) => {
        const repository = new Repository(this.#services, name, timed);
        const digest = name.digest ?? (await repository.digestOfTag(name.tag));
        const { isIndex, manifests } = await platformsOf(repository, digest);
        return { reference, digest, isIndex, architectures: [...manifests.keys()] };
      }),
    );
  }

  /** The result is shared with other callers. A read stops when all who wait for it have aborted. */
  read(resolved: ResolvedImage, architecture: string, signal?: AbortSignal): Promise<ImageContents> {
    const { reference, digest } = resolved;
    return this.#guard(reference, signal, async (name, cancelled) => {
      if (!isDigest(digest)) throw new ImageReadError(`${quote(digest)} is not a digest`);
      const key = `${name.host}/${name.repository}@${digest} ${architecture}`;
      const work = (shared: AbortSignal): Promise<ImageContents> =>
        withinTime(this.#services.limits.readMs, 'reading the image', shared, (timed) =>
          this.#readAnew(key, name, resolved, architecture, timed),
        );
      return (
        this.#finished.get(key) ??
        this.#reads.run(key, cancelled, (shared) => this.#turns.run(shared, () => work(shared)))
      );
    });
  }

  /** Why no host would be contacted for a reference, if that is so. */
  refusalOf(reference: string): string | undefined {
    try {
      this.#services.client.checkAllowed(parseImageName(reference));
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Ends every connection, and rejects the calls in flight. */
  async close(): Promise<void> {
    this.#closing.abort(new ImageReadError('the read was cancelled'));
    this.#services.client.close();
    this.#finished.clear();
  }

  async #guard<T>(
    reference: string,
    signal: AbortSignal | undefined,
    work: (name: ImageName, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    try {
      const name = parseImageName(reference);
      this.#services.client.checkAllowed(name);
      return await cancellable([signal, this.#closing.signal], (cancelled) => work(name, cancelled));
    } catch (error) {
      throw error instanceof ImageReadError ? error : new ImageReadError(`the read failed (${messageOf(error)})`);
    }
  }

  async #readAnew(
    key: string,
    name: ImageName,
    { reference, digest }: ResolvedImage,
    architecture: string,
    signal: AbortSignal,
  ): Promise<ImageContents> {
    const repository = new Repository(this.#services, name, signal);
    const chosen = (await platformsOf(repository, digest)).manifests.get(architecture);
    if (!chosen) throw new ImageReadError(`the image is not built for linux/${architecture}`);
    const manifest = await repository.manifest(chosen);
    if (manifest.kind !== 'image') throw new ImageReadError(`the index has no image for linux/${architecture}`);
    const file = await repository.config(manifest.config);
    const layers = layersOf(manifest, file);

    const bytesTotal = totalSize(layers);
    let done = 0;
    const report = (received: number): void =>
      this.#onProgress?.({ reference, bytesRead: done + received, bytesTotal });
    const list = async (layer: Layer): Promise<Listing> => {
      const listing = await this.#layers.get(name, layer, signal, report);
      done += layer.size;
      return listing;
    };
    const { entries, weight } = await assemble(layers, list, this.#services.limits, new Pace(signal));
    const contents = { architecture, config: file.config, entries };
    this.#finished.set(key, contents, { size: weight + JSON.stringify(file.config).length });
    return contents;
  }
}
