// What reading a 1 GB image of 100,000 files costs, beside `curl | tar -t` on its layers.
import { createReadStream, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { importTypeScript } from '../scripts/lib/setup.mjs';
import { writeLayer } from './lib/large-image.mjs';
import { interleaved, median, printTable, ratio } from './lib/measure.mjs';
import { reviewsDuringRead } from './lib/reviews-during-read.mjs';

const { removeFolder, run: runProgram, scratchFolder, succeed } = await importTypeScript('test/support/processes.ts');
const { bundle } = await importTypeScript('test/registry/bundle.ts');
const { Registry } = await importTypeScript('test/registry/registry.ts');

/** Files and bytes of each layer. */
const LAYERS = [
  [10_000, 150e6],
  [70_000, 550e6],
  [19_000, 250e6],
  [1000, 50e6],
];
const FILES = LAYERS.reduce((sum, [files]) => sum + files, 0);
const TARGET = { addedMib: 100, timeRatio: 1.5, p99Ratio: 2 };

async function serveImages(folder) {
  const layers = [];
  for (const [index, [files, bytes]] of LAYERS.entries()) layers.push(await writeLayer(folder, index, files, bytes));
  const otherTop = await writeLayer(folder, LAYERS.length, ...LAYERS.at(-1));
  const images = {
    gzip: layers.map(({ gzip }) => gzip),
    zstd: layers.map(({ zstd }) => zstd),
    sibling: [...layers.slice(0, -1), otherTop].map(({ gzip }) => gzip),
  };

  const registry = await new Registry().listen();
  const served = { layers: 0 };
  for (const [tag, list] of Object.entries(images)) registry.image(list, tag);
  registry.hook = ({ url }, response) => {
    const layer = Object.values(images)
      .flat()
      .find(({ digest }) => url.endsWith(digest));
    if (layer) served.layers++;
    return layer && createReadStream(layer.file, { highWaterMark: 2 ** 20 }).pipe(response);
  };
  return { registry, images, served };
}

/** Resolves to the targets that were missed. */
async function measureReads(folder, { registry, images, served }) {
  const reader = join(folder, 'image-reader.mjs');
  async function timed(command, args) {
    served.layers = 0;
    const started = performance.now();
    const output = await succeed(runProgram(command, args));
    return { ms: performance.now() - started, layers: served.layers, ...(output && JSON.parse(output)) };
  }
  const listWithTar = (tag) => {
    const list = ({ digest }) => `curl -fsS ${registry.url}/v2/app/blobs/${digest} | tar -t --${tag} >/dev/null`;
    return timed('bash', ['-o', 'pipefail', '-ec', images[tag].map(list).join('\n')]);
  };
  let cache;
  const read = async (tag, newCache) => {
    if (newCache) cache = mkdtempSync(join(folder, 'cache-'));
    const result = await timed(process.execPath, [reader, registry.url, `app:${tag}`, cache]);
    if (result.files !== FILES) throw new Error(`app:${tag} was read as ${result.files} files`);
    return result;
  };

  const subjects = [
    () => timed(process.execPath, [reader]),
    () => listWithTar('gzip'),
    () => listWithTar('zstd'),
    () => read('zstd', true),
    () => read('gzip', true),
    () => read('gzip'),
    () => read('sibling'),
  ];
  const medians = (runs) =>
    Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(runs.map((each) => each[key]))]));
  const [idle, tarGzip, tarZstd, zstd, gzip, again, sibling] = await interleaved(3, subjects, (f) => f(), medians);

  const row = (name, { ms, mib, layers }, tar) => [
    name,
    `${(ms / 1000).toFixed(1)} s`,
    `${(tar.ms / 1000).toFixed(1)} s`,
    ratio(ms, tar.ms),
    `${(mib - idle.mib).toFixed(0)} MiB`,
    layers,
  ];
  const megabytes = (field) => Math.round(images.gzip.reduce((sum, layer) => sum + layer[field], 0) / 1e6);
  printTable(`An image of ${FILES} files: ${megabytes('bytes')} MB, and ${megabytes('size')} MB as gzip`, [
    ['', 'Time', 'curl and tar', 'Ratio', 'Added to an idle Node', 'Layers fetched'],
    row('gzip', gzip, tarGzip),
    row('zstd', zstd, tarZstd),
    row('A second run', again, tarGzip),
    row('Another top layer', sibling, tarGzip),
  ]);

  return [
    gzip.ms > tarGzip.ms * TARGET.timeRatio && `a read takes over ${TARGET.timeRatio} times as long as tar`,
    gzip.mib - idle.mib > TARGET.addedMib && `a read adds over ${TARGET.addedMib} MiB`,
    again.layers !== 0 && 'a second run fetches a layer',
    sibling.layers !== 1 && 'an image that shares layers does not fetch only its own',
  ];
}

export async function run() {
  const folder = scratchFolder();
  await bundle(['bench/lib/image-reader.mjs'], folder);
  const images = await serveImages(folder);
  const outcomes = await measureReads(folder, images);
  const p99Ratio = await reviewsDuringRead(folder, images.images.gzip);
  outcomes.push(p99Ratio > TARGET.p99Ratio && 'the p99 of reviews more than doubles');
  images.registry.close();
  removeFolder(folder);
  const missed = outcomes.filter(Boolean);
  if (missed.length > 0) throw new Error(`Missed: ${missed.join('; ')}.`);
}
