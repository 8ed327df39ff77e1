// The laws of mutation, after each step of random sequences. `npm run fuzz` raises the count and draws a seed.

import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeChart } from './sequences/clients.ts';
import { configMapOf } from './sequences/manifests.ts';
import { type Bench, runSequence } from './sequences/run.ts';
import { sequence } from './sequences/steps.ts';
import { type Cluster, type Guard, installGuard, startCluster, succeed } from './support/index.ts';
import { type LookupProxy, proxyLookups } from './support/lookups.ts';
import { ACCOUNT, apply } from './support/writes.ts';

const { FUZZ_SEED = '1', MUTATION_SEQUENCES = '36' } = process.env;

// One client at a time needs neither queues nor caches.
const LEAN = ['--enable-priority-and-fairness=false', '--watch-cache=false'];

let cluster: Cluster;
let lookups: LookupProxy;
let guard: Guard;

beforeAll(async () => {
  // An undo needs ReplicaSets, and nothing needs Pods.
  cluster = await startCluster({ controllers: 'deployment,serviceaccount', apiServerFlags: LEAN });
  await cluster.installArgoCrds();
  lookups = await proxyLookups(cluster);
  guard = await installGuard(lookups.cluster, {
    replicas: 1,
    failurePolicy: 'Ignore',
    timeoutSeconds: 30,
    sidecars: { enabled: true },
  });
  await succeed(apply(cluster, [ACCOUNT, configMapOf('vault')]));
});

afterAll(async () => {
  await guard?.stop();
  lookups?.close();
  await cluster?.stop();
});

test(`${MUTATION_SEQUENCES} sequences of seed ${FUZZ_SEED} keep the laws`, { timeout: 0 }, async () => {
  const counts: Record<string, number> = {};
  const count = (what: string) => void (counts[what] = (counts[what] ?? 0) + 1);
  const bench: Bench = { cluster, guard, lookups, chart: writeChart(cluster), count };
  await fc.assert(
    fc.asyncProperty(sequence, async (each) => {
      await runSequence(bench, each);
      count('sequences');
      if (counts.sequences! % 100 === 0) console.log(`${counts.sequences} sequences`);
    }),
    { seed: Number(FUZZ_SEED), numRuns: Number(MUTATION_SEQUENCES), unbiased: true },
  );
  console.log(
    Object.entries(counts)
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([what, times]) => `${times}\t${what}`)
      .join('\n'),
  );
  expect(Object.keys(counts)).toEqual(
    expect.arrayContaining([
      'law 1',
      'law 2',
      'law 3',
      'an earlier template is stored again',
      'the controller writes once',
    ]),
  );
});
