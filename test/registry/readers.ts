import { expect, onTestFinished } from 'vitest';
import type { ImageContents } from '../../src/images/contents.ts';
import { ImageReadError } from '../../src/sources/registry/error.ts';
import { ImageReader, type ImageReaderOptions } from '../../src/sources/registry/reader.ts';
import type { KeyPair } from '../../src/tls/certificate.ts';
import { Registry } from './registry.ts';
import { archive, type Member } from './tar.ts';

export type Options = Partial<ImageReaderOptions>;

/** A registry that is closed when the test ends. */
export async function newRegistry(keys?: KeyPair): Promise<Registry> {
  const registry = await new Registry(keys).listen();
  onTestFinished(() => registry.close());
  return registry;
}

/** A reader that is closed when the test ends. */
export function newReader(options: Options = {}): ImageReader {
  const reader = new ImageReader({ environment: {}, ...options });
  onTestFinished(() => reader.close());
  return reader;
}

/** A reader that takes every image from this server. */
export function readerOf({ url }: { url: string }, options: Options = {}): ImageReader {
  return newReader({ mirrors: new Map([['*', new URL(url)]]), ...options });
}

export async function readImage(
  reader: ImageReader,
  reference = 'app',
  architecture = 'amd64',
): Promise<ImageContents> {
  return reader.read(await reader.resolve(reference), architecture);
}

/** The entries of an image with these layers, lowest first. */
export async function entriesOf(layers: (Member[] | Buffer)[], options?: Options): Promise<ImageContents['entries']> {
  const registry = await newRegistry();
  registry.image(layers.map((layer) => (Buffer.isBuffer(layer) ? layer : archive(layer))));
  return (await readImage(readerOf(registry, options))).entries;
}

/** The message of a call that has to fail. */
export async function causeOf(call: Promise<unknown>): Promise<string> {
  const error = await call.then(
    () => undefined,
    (reason: unknown) => reason,
  );
  expect(error).toBeInstanceOf(ImageReadError);
  return (error as Error).message;
}
