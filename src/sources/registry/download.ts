import { messageOf } from '../../text/quote.ts';
import { listArchive } from './archive.ts';
import { decompress } from './decompress.ts';
import { DigestCheck, shortDigest } from './digest.ts';
import { ImageReadError } from './error.ts';
import type { ImageLimits } from './limits.ts';
import type { Listing } from './listing.ts';
import type { Layer } from './manifest.ts';
import type { Pace } from './pace.ts';
import type { Reply } from './reply.ts';

/** Lists a layer as it arrives. Nothing is returned unless its size and both of its digests are right. */
export async function downloadLayer(
  reply: Reply,
  { digest, size, diffId }: Layer,
  limits: ImageLimits,
  pace: Pace,
  onBytes: (received: number) => void,
): Promise<Listing> {
  const failure = (fault: string): ImageReadError =>
    new ImageReadError(`the layer ${shortDigest(digest)} from ${reply.url.host} ${fault}`);
  const [asSent, asUnpacked] = [new DigestCheck(digest), new DigestCheck(diffId)];
  let received = 0;
  let verified = false;

  async function* sent(): AsyncGenerator<Buffer> {
    for await (const chunk of reply.chunks()) {
      received += chunk.length;
      if (received > size) throw failure('is longer than its manifest says');
      asSent.add(chunk);
      onBytes(received);
      yield chunk;
    }
    if (received < size) throw failure('was cut short');
    if (!asSent.matches()) throw failure('does not have that digest');
    verified = true;
  }
  async function* unpacked(): AsyncGenerator<Buffer> {
    for await (const chunk of decompress(sent(), pace)) {
      asUnpacked.add(chunk);
      yield chunk;
    }
  }

  try {
    const listing = await listArchive(unpacked(), limits, pace);
    // Node's gunzip stops early at bytes that are no gzip member.
    if (!verified) throw failure('has bytes after its end');
    if (!asUnpacked.matches()) throw failure('does not unpack to the digest in the image config');
    return listing;
  } catch (error) {
    throw error instanceof ImageReadError ? error : failure(`is damaged (${messageOf(error)})`);
  } finally {
    await reply.discard();
  }
}
