import type { Logger } from 'pino';
import type { Metrics } from '../server/metrics.ts';
import type { ReviewImages } from '../sources/registry/review-images.ts';
import { quote } from '../text/quote.ts';
import type { ServeOptions } from './serve.ts';

const HOST = /^(?:(?:\*\.)?[a-z\d][a-z\d.-]*|\[[a-f\d:]+\])(?::\d{1,5})?$/i;

/** A replica has far less memory than a workstation. Listed in docs/limits.md. */
const LIMITS = { imagesAtOnce: 1, entries: 250_000, nameText: 24 * 2 ** 20, memoryCacheBytes: 96 * 2 ** 20 };

/** The webhook's way to images. Undefined, with none of that code loaded, unless a registry is listed. */
export async function openRegistries(
  { imageRegistries, imagePullSecretFile, registryMirror, cacheDir }: ServeOptions,
  metrics: Metrics,
  log: Logger,
): Promise<{ images: ReviewImages; close: () => Promise<void> } | undefined> {
  if (!imageRegistries) return undefined;
  const stray = imageRegistries.find((entry) => !HOST.test(entry));
  if (stray !== undefined)
    throw new Error(
      `--image-registries takes hosts such as ghcr.io or *.example.com, not ${quote(stray.replace(/.*@/, ''))}.`,
    );
  const [{ ImageReader }, { pullSecretLogins }, { ReviewImages }] = await Promise.all([
    import('../sources/registry/reader.ts'),
    import('../sources/registry/credentials.ts'),
    import('../sources/registry/review-images.ts'),
  ]);
  const reader = new ImageReader({
    environment: process.env,
    allowedHosts: imageRegistries,
    credentials: imagePullSecretFile === undefined ? undefined : pullSecretLogins(imagePullSecretFile),
    mirrors: registryMirror,
    cacheDirectory: cacheDir,
    limits: LIMITS,
  });
  const images = new ReviewImages(reader, {
    read: ({ reference, digest }, architecture) =>
      log.info({ image: reference, digest, architecture }, 'read an image'),
    failed(image, reason) {
      metrics.imageFailures.inc();
      log.warn({ image, reason }, 'an image could not be read');
    },
  });
  return { images, close: () => reader.close() };
}
