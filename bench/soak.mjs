// Whether memory stays flat when no plugin and no script is ever seen twice.
import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { recordedReview, sendReviews, varying, varyingWorkload } from './lib/load.mjs';
import { peakMib, printTable, ratio, rssMib } from './lib/measure.mjs';
import { BARE, CMP_GUARD, withServers } from './lib/servers.mjs';

const TOTAL = 200_000;
const SAMPLES = 5;
const BATCH = 1000;

function changingPlugins() {
  const review = recordedReview();
  const text = readFileSync('test/fixtures/review-configmap.yaml', 'utf8');
  const object = load(text.replaceAll('set -o pipefail;', 'set -o pipefail; REVISION=@N@;'));
  Object.assign(review.request, {
    kind: { group: '', version: 'v1', kind: 'ConfigMap' },
    name: 'argocd-cmp-cm',
    object,
  });
  return varying(review);
}

function changingScripts() {
  const review = recordedReview();
  for (const { args } of review.request.object.spec.template.spec.initContainers) args[0] += ' # @N@';
  return varyingWorkload(review);
}

export const run = () =>
  withServers(async ({ start }) => {
    const [bare, guard] = [await start(BARE), await start(CMP_GUARD)];
    const kinds = [changingPlugins(), changingScripts()];
    const rows = [];
    for (let done = BATCH; done <= TOTAL; done += BATCH) {
      const next = kinds[(done / BATCH) % kinds.length];
      for (const server of [bare, guard])
        await sendReviews(server.at('validate'), { count: BATCH, connections: 16, next });
      if (done % (TOTAL / SAMPLES) === 0)
        rows.push([done.toLocaleString('en-US'), rssMib(guard.pid), rssMib(bare.pid)]);
    }
    rows.push(['Peak', peakMib(guard.pid), peakMib(bare.pid)]);
    printTable('RSS over reviews of changing plugins and scripts', [
      ['Reviews', 'cmp-guard', 'Bare server', 'Ratio'],
      ...rows.map(([when, own, floor]) => [
        when,
        `${own.toFixed(0)} MiB`,
        `${floor.toFixed(0)} MiB`,
        ratio(own, floor),
      ]),
    ]);
  });
