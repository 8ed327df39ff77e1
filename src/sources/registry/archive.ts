import { extract } from 'tar-stream';
import { checkLimit, type ImageLimits } from './limits.ts';
import { type Listing, ListingWriter } from './listing.ts';
import { MemberReader } from './member.ts';
import type { Pace } from './pace.ts';

const BLOCK = 512;
/** The parser works through a whole piece in one turn of the event loop. */
const PIECE_BYTES = 64 * 1024;

/** Lists a tar archive as it streams past. It holds the first bytes of one file at a time. */
export async function listArchive(tar: AsyncIterable<Buffer>, limits: ImageLimits, pace: Pace): Promise<Listing> {
  const writer = new ListingWriter(limits);
  // The types of tar-stream lack this option, which admits the format of before POSIX, as Go does.
  const parser = extract({ allowUnknownFormat: true } as object);
  // Go ignores a global PAX header. tar-stream would copy it into every later one, and has no option against that.
  Object.defineProperty(parser, '_paxGlobal', { get: () => null, set: () => {} });
  const closed = new Promise<Error | undefined>((resolve) => {
    parser.on('error', resolve).on('close', () => resolve(undefined));
  });
  let lastBodyEnd = 0;
  parser.on('entry', (header, body, next) => {
    const member = new MemberReader(header);
    if (header.type !== 'directory') lastBodyEnd = body.offset + BLOCK + header.size;
    body.on('data', (chunk) => member.add(chunk as Buffer));
    body.on('end', () => {
      try {
        writer.add(member.finish());
        next();
      } catch (error) {
        next(error as Error);
      }
    });
  });
  let resume = (): void => {};
  parser.on('drain', () => resume()).on('close', () => resume());

  let bytes = 0;
  try {
    for await (const chunk of tar) {
      checkLimit(limits, 'bytes', (bytes += chunk.length));
      for (let at = 0; at < chunk.length && !parser.destroying; at += PIECE_BYTES) {
        if (!parser.write(chunk.subarray(at, at + PIECE_BYTES))) await new Promise<void>((done) => (resume = done));
        if (pace.due) await pace.rest();
      }
      if (parser.destroying) break;
    }
    // Go reads an archive that ends right after its last file, with no padding.
    parser.end(Buffer.alloc((BLOCK - (bytes % BLOCK)) % BLOCK));
    const failure = await closed;
    if (failure) throw failure;
    if (lastBodyEnd > bytes) throw new Error('the last file is cut short');
    return writer.finish(bytes);
  } finally {
    parser.destroy();
  }
}
