// Prints the paths of an image, or why it is unknown: node BUNDLE REFERENCE [MIRROR].
import { ImageReader } from '../../src/sources/registry/reader.ts';

const [reference = '', mirror] = process.argv.slice(2);
const reader = new ImageReader({ environment: process.env, mirrors: new Map(mirror ? [['*', new URL(mirror)]] : []) });
try {
  const { entries } = await reader.read(await reader.resolve(reference), 'amd64');
  console.log([...entries.keys()].join(' '));
} catch (error) {
  console.log((error as Error).message);
}
await reader.close();
