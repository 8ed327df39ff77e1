// `npm run bench -- [section...]`. Linux only, as it reads /proc. docs/performance.md explains the figures.
import { cpus } from 'node:os';
import { fail, installAndBuild } from '../scripts/lib/setup.mjs';

const SECTIONS = [
  'reviews',
  'soak',
  'worst-inputs',
  'applications',
  'check',
  'resources',
  'bursts',
  'masking',
  'images',
  'controller',
];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : SECTIONS;
const unknown = chosen.find((name) => !SECTIONS.includes(name));
if (unknown) fail(`There is no section "${unknown}". There are: ${SECTIONS.join(', ')}.`);

installAndBuild();
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`);
for (const name of chosen) await (await import(`./${name}.mjs`)).run();
