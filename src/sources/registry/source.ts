import type { ImageContents, ResolvedImage } from '../../images/contents.ts';
import { architecturesToRead, imageOn } from '../../images/platforms.ts';
import { type Lookup, present } from '../../model/lookup.ts';
import type { Image } from '../../model/pod/image.ts';
import type { ImageQuestion } from '../../model/source.ts';
import { messageOf } from '../../text/quote.ts';

/** The two steps of reading an image, as ImageReader has them. */
export interface ImageSteps {
  resolve(reference: string): Promise<ResolvedImage>;
  read(resolved: ResolvedImage, architecture: string): Promise<ImageContents>;
}

/** Reads the platforms of an image that a pod may run. Whatever goes wrong, the image is unknown and the cause is given. */
export async function lookUpImage(steps: ImageSteps, { reference, nodes }: ImageQuestion): Promise<Lookup<Image>> {
  try {
    const resolved = await steps.resolve(reference);
    const reads = architecturesToRead(resolved, nodes).map((architecture) => steps.read(resolved, architecture));
    return present(imageOn(await Promise.all(reads), resolved));
  } catch (error) {
    return { state: 'unknown', reason: messageOf(error) };
  }
}
