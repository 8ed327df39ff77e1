// What one replica of the chart uses, for the chart's `resources`.
import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { importTypeScript } from '../scripts/lib/setup.mjs';
import { loadHarness } from '../scripts/lib/tools.mjs';
import { post } from './lib/load.mjs';
import { cpuMsDuring, peakMib, printTable } from './lib/measure.mjs';

const { reviewOf } = await importTypeScript('test/support/https.ts');
const { SERVICE_HOST, trustedAuthorities } = await importTypeScript('test/cluster/support/trust.ts');

/** An update of a ConfigMap of 1 MiB, in which the API server escapes every character sixfold. */
function largestReview() {
  const object = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'a' },
    data: { 'plugin.yaml': '<'.repeat(2 ** 20) },
  };
  return reviewOf(object, { operation: 'UPDATE', oldObject: object }).replaceAll('<', '\\u003c');
}

export async function run() {
  const { installGuard, startCluster, succeed } = await loadHarness();
  const cluster = await startCluster();
  let guard;
  try {
    guard = await installGuard(cluster, { replicas: 1 });
    await succeed(cluster.helm(['-n', 'argocd', 'install', 'argocd', 'examples/repo-server-chart']));
    const workload = await cluster.read('/apis/apps/v1/namespaces/argocd/deployments/argocd-repo-server');
    const [{ address, port, child }] = guard.replicas;
    const agent = new Agent({ keepAlive: true, servername: SERVICE_HOST, ca: await trustedAuthorities(cluster) });
    const send = (body, count, connections) => {
      const work = async () => {
        for (let done = 0; done < count / connections; done++) {
          const { status, text } = await post(`https://${address}:${port('webhook')}/validate`, agent, body);
          if (status !== 200) throw new Error(text);
        }
      };
      return Promise.all(Array.from({ length: connections }, work));
    };
    const loads = {
      'At rest for 30 s': () => sleep(30_000),
      '8,000 reviews of a repo-server': () => send(reviewOf(workload), 8000, 16),
      '20 reviews of 12.6 MB, 4 at once': () => send(largestReview(), 20, 4),
    };
    const rows = [];
    for (const [title, load] of Object.entries(loads)) {
      rows.push([title, `${await cpuMsDuring(child.pid, load)} ms`, `${peakMib(child.pid).toFixed(0)} MiB`]);
    }
    agent.destroy();
    printTable('One replica of the chart', [['', 'CPU', 'Peak RSS'], ...rows]);
  } finally {
    await guard?.uninstall();
    await cluster.stop();
  }
}
