// How much longer other reviews take while the webhook reads a 1 GB image.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, mkdtempSync, statSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { post, recordedReview, sendReviews, varyingWorkload } from './load.mjs';
import { peakMib, printTable, ratio } from './measure.mjs';
import { CMP_GUARD, withServers } from './servers.mjs';

const ROUNDS = 3;
const WARM_UP = 3000;
const PAUSE_MS = 10;

const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

/** The time of each review, one after another, for as long as `goesOn` says. */
async function timesOf(server, next, goesOn) {
  const times = [];
  while (goesOn(times.length)) {
    const started = performance.now();
    await sendReviews(server.at('validate'), { count: 1, connections: 1, next });
    times.push(performance.now() - started);
    await sleep(PAUSE_MS);
  }
  return times;
}

/** Sends one review of a workload with the image, and waits for the line that the read ends with. */
async function readThrough(server, image) {
  const review = recordedReview();
  review.request.object.metadata.name = 'with-large-image';
  review.request.object.spec.template.spec.containers.at(-1).image = image;
  const { url, ca } = server.at('validate');
  const { log } = server;
  let position = statSync(log).size;
  const { text } = await post(url, new Agent({ ca }), JSON.stringify(review));
  if (!text.includes('still being read')) throw new Error(`the read did not start: ${text}`);
  for (let added = ''; !added.includes('read an image'); await sleep(100)) {
    const latest = await buffer(createReadStream(log, { start: position }));
    position += latest.length;
    added = added.slice(-100) + latest;
    if (added.includes('could not be read')) throw new Error(added);
  }
}

/** Resolves to the p99 during the read, as a ratio to that before it. */
export async function reviewsDuringRead(folder, layers) {
  const registry = fork('bench/lib/image-server.mjs', [JSON.stringify(layers)]);
  const [host] = await once(registry, 'message');
  const command = (settings) => {
    const { args, env } = CMP_GUARD.command(settings);
    return { args: [...args, `--image-registries=${host}`, `--cache-dir=${mkdtempSync(join(folder, 'cache-'))}`], env };
  };

  const [quiet, reading, peaks] = [[], [], []];
  await withServers(async ({ start }) => {
    for (let round = 0; round < ROUNDS; round++) {
      const server = await start({ ...CMP_GUARD, command });
      const next = varyingWorkload();
      await sendReviews(server.at('validate'), { count: WARM_UP, connections: 4, next });
      quiet.push(...(await timesOf(server, next, (count) => count < 1000)));
      let isRead = false;
      const read = readThrough(server, `${host}/app:large`).finally(() => (isRead = true));
      const [times] = await Promise.all([timesOf(server, next, () => !isRead), read]);
      reading.push(...times);
      peaks.push(peakMib(server.pid));
      await server.stop();
    }
  }).finally(() => registry.disconnect());

  const row = (name, times) => [
    name,
    times.length,
    ...[0.5, 0.99].flatMap((share) => [
      `${percentile(times, share).toFixed(1)} ms`,
      ratio(percentile(times, share), percentile(quiet, share)),
    ]),
  ];
  printTable(`Other reviews while a 1 GB image is read; peak RSS ${Math.max(...peaks).toFixed(0)} MiB`, [
    ['', 'Reviews', 'Median', 'Ratio', 'p99', 'Ratio'],
    row('Before', quiet),
    row('During the read', reading),
  ]);
  return percentile(reading, 0.99) / percentile(quiet, 0.99);
}
