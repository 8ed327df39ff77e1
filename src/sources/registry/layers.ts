import { downloadLayer } from './download.ts';
import { decodeListing, encodeListing, type Listing } from './listing.ts';
import type { Layer } from './manifest.ts';
import type { ImageName } from './name.ts';
import { Pace } from './pace.ts';
import { Repository, type Services } from './repository.ts';
import { SharedWork } from './shared-work.ts';

/** Gets the listing of a layer: from the cache, from a download that is under way, or from a new one. */
export class Layers {
  readonly #services: Services;
  readonly #loads = new SharedWork<Listing>();

  constructor(services: Services) {
    this.#services = services;
  }

  async get(name: ImageName, layer: Layer, signal: AbortSignal, onBytes: (received: number) => void): Promise<Listing> {
    // The two budgets decide which texts a listing has.
    const { settingsText, scriptsText } = this.#services.limits;
    const key = `layer ${layer.digest} ${layer.size} ${layer.diffId} ${settingsText} ${scriptsText}`;
    const load = (): Promise<Listing> =>
      this.#loads.run(key, signal, (shared) => this.#load(key, name, layer, shared, onBytes));
    // A download for another image may fail for a reason of that repository's own.
    return this.#loads.has(key) ? load().catch(load) : load();
  }

  async #load(
    key: string,
    name: ImageName,
    layer: Layer,
    signal: AbortSignal,
    onBytes: (received: number) => void,
  ): Promise<Listing> {
    const { cache, limits } = this.#services;
    const stored = await cache.get(key);
    if (stored) return decodeListing(stored);
    const reply = await new Repository(this.#services, name, signal).blob(layer.digest);
    const listing = await downloadLayer(reply, layer, limits, new Pace(signal), onBytes);
    await cache.set(key, encodeListing(listing));
    return listing;
  }
}
