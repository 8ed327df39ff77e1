// Preloaded into a server. On SIGUSR2 it reads an image with nothing cached, and then writes down its number of entries.
import { writeFileSync } from 'node:fs';
import { ImageReader } from '../../src/sources/registry/reader.ts';

const { BACKGROUND_MIRROR, BACKGROUND_IMAGE, BACKGROUND_FILE } = process.env;

process.on('SIGUSR2', async () => {
  const reader = new ImageReader({ mirrors: new Map([['*', new URL(BACKGROUND_MIRROR)]]), environment: {} });
  const { entries } = await reader.read(await reader.resolve(BACKGROUND_IMAGE), 'amd64');
  await reader.close();
  writeFileSync(BACKGROUND_FILE, String(entries.size));
});
