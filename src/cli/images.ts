import { homedir } from 'node:os';
import { join } from 'node:path';
import { ObjectLoader } from '../engine/object-loader.ts';
import { type ImageSource, unknownReader, withImages } from '../model/source.ts';
import type { Bundle } from '../sources/bundle.ts';
import type { ImageReader, ReadProgress } from '../sources/registry/reader.ts';
import { printable, shorten } from '../text/quote.ts';
import type { ImageFlags, RegistryFlags } from './options.ts';
import { showProgress } from './progress.ts';

const MIB = 2 ** 20;

function progressLine({ reference, bytesRead, bytesTotal }: ReadProgress): string {
  const [read, total] = [bytesRead, bytesTotal].map((bytes) => Math.round(bytes / MIB));
  return `Reading ${printable(shorten(reference, 50))}… ${read} of ${total} MiB`;
}

/** Lends out a reader that logs in as docker does. The registry's code is loaded only now. */
export async function withImageReader<T>(flags: RegistryFlags, work: (reader: ImageReader) => Promise<T>): Promise<T> {
  const [{ ImageReader }, { dockerLogins }] = await Promise.all([
    import('../sources/registry/reader.ts'),
    import('../sources/registry/credentials.ts'),
  ]);
  const { env } = process;
  const reader = new ImageReader({
    environment: env,
    credentials: dockerLogins(env),
    mirrors: flags.registryMirror,
    cacheDirectory: flags.cacheDir ?? join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'cmp-guard'),
    onProgress: (progress) => showProgress(progressLine(progress)),
  });
  try {
    return await work(reader);
  } finally {
    showProgress('');
    await reader.close();
  }
}

/** The source is undefined without --read-images. */
export async function withImageSource<T>(
  flags: ImageFlags,
  work: (images: ImageSource | undefined) => Promise<T>,
): Promise<T> {
  if (!flags.readImages) return work(undefined);
  const { lookUpImage } = await import('../sources/registry/source.ts');
  return withImageReader(flags, (reader) => work((question) => lookUpImage(reader, question)));
}

/** Lets the rules ask for the images of a bundle. */
export type AddImages = (bundle: Bundle) => Bundle;

/** Computes a result from files, and again once the images that it asked for are read. */
export function settleImages<T>(
  flags: ImageFlags,
  compute: (addImages: AddImages) => T,
): Promise<{ result: T; unreadImages: string[] }> {
  return withImageSource(flags, async (images) => {
    const loader = new ObjectLoader(unknownReader(), { images });
    const addImages: AddImages = (bundle) => ({
      ...bundle,
      scopes: bundle.scopes.map((scope) => ({ ...scope, reader: withImages(scope.reader, loader.image) })),
    });
    const result = await loader.settle(() => compute(addImages));
    return { result, unreadImages: loader.unread.map(({ what, reason }) => printable(`${what}: ${reason}`)) };
  });
}
