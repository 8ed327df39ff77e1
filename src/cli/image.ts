import { declarationOf } from '../images/declaration.ts';
import { architecturesToRead } from '../images/platforms.ts';
import { listed, messageOf, quote } from '../text/quote.ts';
import { toYaml } from '../yaml/write.ts';
import { withImageReader } from './images.ts';
import type { RegistryFlags } from './options.ts';

export interface ImageCommandFlags extends RegistryFlags {
  architecture?: string[];
}

/** One line for each group of files. */
const FLOW_LEVEL = 7;

export async function image(reference: string, flags: ImageCommandFlags): Promise<void> {
  const { resolved, platforms } = await withImageReader(flags, async (reader) => {
    const resolved = await reader.resolve(reference);
    const { architectures } = resolved;
    const stray = flags.architecture?.find((each) => !architectures.includes(each));
    if (stray !== undefined || architectures.length === 0)
      throw new Error(`it is built for ${listed(architectures) || 'no Linux platform'}`);
    const wanted = architecturesToRead(resolved, flags.architecture ?? []);
    return { resolved, platforms: await Promise.all(wanted.map((each) => reader.read(resolved, each))) };
  }).catch((error: unknown) => {
    throw new Error(`cannot read image ${quote(reference)}: ${messageOf(error)}.`, { cause: error });
  });
  const entry = toYaml({ images: [declarationOf(resolved, platforms)] }, FLOW_LEVEL);
  process.stdout.write(`# Print this again when the image changes.\n${entry}`);
}
