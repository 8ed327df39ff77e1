// The leading replica of the chart, beside 5,000 Applications and 2,000 unrelated ConfigMaps.
import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { importTypeScript } from '../scripts/lib/setup.mjs';
import { loadHarness } from '../scripts/lib/tools.mjs';
import { post } from './lib/load.mjs';
import { cpuMsDuring, median, peakMib, printTable, rssMib } from './lib/measure.mjs';
import { application, APPLICATIONS, store, storeMany } from './lib/objects.mjs';
import { IMAGE_FLAGS } from './lib/servers.mjs';

const { reviewOf } = await importTypeScript('test/support/https.ts');
const { eventually } = await importTypeScript('test/support/eventually.ts');
const { manifest, render } = await importTypeScript('src/rules/examples/fixture.ts');
const { vaultFixture } = await importTypeScript('src/rules/examples/vault.ts');
const { metricOf, requestingPlugin } = await importTypeScript('test/cluster/support/controller.ts');
const { configMaps, deployments } = await importTypeScript('test/cluster/support/objects.ts');
const { SERVICE_HOST, trustedAuthorities } = await importTypeScript('test/cluster/support/trust.ts');

const ROUNDS = 5;
const REST_MS = 30_000;
const REPO_SERVER = `${deployments()}/argocd-repo-server`;

/** 4 KB of settings that have nothing to do with plugins. */
function unrelatedConfigMap(index) {
  return manifest('ConfigMap', `settings-${index}`, { data: { 'settings.ini': `key = ${index}\n`.repeat(400) } });
}

async function fill(cluster) {
  await cluster.installArgoCrds();
  await cluster.createNamespace('argocd');
  const [plugins, repoServer] = render(vaultFixture({}));
  await store(
    cluster.api,
    '/api/v1/namespaces/argocd/serviceaccounts',
    manifest('ServiceAccount', 'argocd-repo-server'),
  );
  await store(cluster.api, configMaps(), plugins);
  await store(cluster.api, deployments(), repoServer);
  await storeMany(cluster.api, APPLICATIONS, 5000, application);
  await storeMany(cluster.api, configMaps(), 2000, unrelatedConfigMap);
}

/** Sends one review after another, with a short pause, until `work` is done. Resolves to the time of each. */
async function reviewTimesDuring(send, work) {
  let isDone = false;
  const working = work().finally(() => (isDone = true));
  const times = [];
  while (!isDone) {
    const started = performance.now();
    await send();
    times.push(performance.now() - started);
    await sleep(5);
  }
  await working;
  return times;
}

function latencyRow(title, times) {
  const sorted = times.toSorted((a, b) => a - b);
  const figures = [median(sorted), sorted[Math.floor(sorted.length * 0.99)], sorted.at(-1)];
  return [title, sorted.length, ...figures.map((ms) => ms.toFixed(1))];
}

export async function run() {
  const { installChart, startCluster } = await loadHarness();
  const cluster = await startCluster();
  let guard;
  try {
    await fill(cluster);
    guard = await installChart(cluster, { replicas: 1, sidecars: { enabled: true } });
    const started = performance.now();
    const [replica] = await guard.launch(1, IMAGE_FLAGS);
    await guard.admit(replica);
    const { pid } = replica.child;
    const audits = () => metricOf(replica, 'cmp_guard_audits_total');
    const auditAfter = (count) => eventually(async () => (await audits()) > count, { intervalMs: 100 });
    await auditAfter(0);
    const firstAuditMs = performance.now() - started;
    await guard.waitUntilCalled();

    const writeTimes = [];
    for (let round = 0; round < ROUNDS; round++) {
      const [{ metadata }, count] = [await cluster.read(REPO_SERVER), await audits()];
      const applied = performance.now();
      await store(cluster.api, configMaps(), requestingPlugin(`plugin-${round}`));
      const isWritten = async () => (await cluster.read(REPO_SERVER)).metadata.generation > metadata.generation;
      await eventually(isWritten, { intervalMs: 20 });
      writeTimes.push(performance.now() - applied);
      await auditAfter(count);
      await sleep(5000);
    }

    const agent = new Agent({ keepAlive: true, servername: SERVICE_HOST, ca: await trustedAuthorities(cluster) });
    const review = reviewOf(application(1));
    const send = async () => {
      const { status, text } = await post(
        `https://${replica.address}:${replica.port('webhook')}/validate`,
        agent,
        review,
      );
      if (status !== 200 || !JSON.parse(text).response.allowed) throw new Error(text);
    };
    await reviewTimesDuring(send, () => sleep(3000));
    const quiet = await reviewTimesDuring(send, () => sleep(5000));
    const [busy, auditTimes] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      const count = await audits();
      await store(cluster.api, APPLICATIONS, application(5000 + round));
      // The audit starts three seconds after the change.
      await sleep(2950);
      const auditStarted = performance.now();
      busy.push(...(await reviewTimesDuring(send, () => auditAfter(count))));
      auditTimes.push(performance.now() - auditStarted);
    }
    agent.destroy();
    const restCpuMs = await cpuMsDuring(pid, () => sleep(REST_MS));
    if (guard.logs().includes('"level":"error"')) throw new Error(guard.logs().match(/^.*"level":"error".*$/m)[0]);

    const [{ resources }] = (await cluster.read(`${deployments('cmp-guard')}/cmp-guard`)).spec.template.spec.containers;
    const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
    printTable('The controller, beside 5,000 Applications and 2,000 unrelated ConfigMaps', [
      ['', ''],
      ["The chart's memory request", resources.requests.memory],
      ['Peak RSS', `${peakMib(pid).toFixed(0)} MiB`],
      ['RSS at rest', `${rssMib(pid).toFixed(0)} MiB`],
      [`CPU in ${seconds(REST_MS)} at rest`, `${restCpuMs} ms`],
      ['From the start to the first audit', seconds(firstAuditMs)],
      ['One audit, median', seconds(median(auditTimes))],
      ["From an apply to the workload's write, median", seconds(median(writeTimes))],
      ['The same, slowest', seconds(Math.max(...writeTimes))],
    ]);
    printTable('Reviews of an Application, in ms', [
      ['', 'Reviews', 'Median', '99th percentile', 'Slowest'],
      latencyRow('With no audit', quiet),
      latencyRow('During an audit', busy),
    ]);
  } finally {
    await guard?.stop();
    await cluster.stop();
  }
}
