// Serves one image from layers on disk, in a process of its own so that it takes no turns from the load.
import { createReadStream } from 'node:fs';
import { importTypeScript } from '../../scripts/lib/setup.mjs';

const { Registry } = await importTypeScript('test/registry/registry.ts');

const layers = JSON.parse(process.argv[2]);
const registry = await new Registry().listen();
registry.image(layers, 'large');
registry.hook = ({ url }, response) => {
  const layer = layers.find(({ digest }) => url.endsWith(digest));
  return layer && createReadStream(layer.file, { highWaterMark: 2 ** 20 }).pipe(response);
};
process.send(registry.host);
process.on('disconnect', () => process.exit());
