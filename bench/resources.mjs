// Measures one replica of the chart on a throwaway control plane, for the chart's `resources`. Linux only.
import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { importTypeScript, installAndBuild } from '../scripts/lib/setup.mjs';
import { loadHarness } from '../scripts/lib/tools.mjs';

const IDLE_SECONDS = 30;
const REVIEWS = 8000;
const CONNECTIONS = 16;

installAndBuild();
const { installGuard, startCluster, succeed } = await loadHarness();
const { ask, reviewOf } = await importTypeScript('test/support/https.ts');
const { SERVICE_HOST, trustedAuthorities } = await importTypeScript('test/cluster/support/trust.ts');

const cluster = await startCluster();
let guard;
try {
  guard = await installGuard(cluster, { replicas: 1 });
  await succeed(cluster.helm(['-n', 'argocd', 'install', 'argocd', 'examples/repo-server-chart']));
  const [replica] = guard.replicas;
  const agent = new Agent({ keepAlive: true, servername: SERVICE_HOST, ca: await trustedAuthorities(cluster) });
  const review = async (body) => {
    const { status, text } = await ask({
      host: replica.address,
      port: replica.port('webhook'),
      path: '/validate',
      agent,
      body,
    });
    if (status !== 200) throw new Error(text);
  };
  const measure = async (title, work) => {
    const before = cpuMs(replica.child.pid);
    await work();
    console.log(`${title}: ${cpuMs(replica.child.pid) - before} ms of CPU, peak RSS ${peakMib(replica.child.pid)} MiB`);
  };

  const workload = await cluster.read('/apis/apps/v1/namespaces/argocd/deployments/argocd-repo-server');
  const ordinary = reviewOf(workload, { name: workload.metadata.name });
  const large = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'a' },
    data: { 'plugin.yaml': '<'.repeat(2 ** 20) },
  };
  const largest = reviewOf(large, { operation: 'UPDATE', oldObject: large }).replaceAll('<', '\\u003c');

  console.log(`Node ${process.version}`);
  await measure(`Idle for ${IDLE_SECONDS} s`, () => sleep(IDLE_SECONDS * 1000));
  await measure(`${REVIEWS} reviews of a repo-server`, () => inParallel(CONNECTIONS, REVIEWS, () => review(ordinary)));
  await measure('20 of the largest reviews, 4 at once', () => inParallel(4, 20, () => review(largest)));
  agent.destroy();
} finally {
  await guard?.uninstall();
  await cluster.stop();
}

function inParallel(workers, total, job) {
  const work = async () => {
    for (let done = 0; done < total / workers; done++) await job();
  };
  return Promise.all(Array.from({ length: workers }, work));
}

function cpuMs(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) * 10; // in ticks of 10 ms
}

function peakMib(pid) {
  return Math.round(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);
}
