// What a review costs, beside a bare server and Pepr.
import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { post, recordedReview, sendReviews, varyingWorkload } from './lib/load.mjs';
import { cpuMsDuring, interleaved, mean, peakMib, printTable, ratio } from './lib/measure.mjs';
import { BARE, CMP_GUARD, PEPR_MODULE, preparePepr, withServers } from './lib/servers.mjs';

const WARM_UP = 6000;
const ROUNDS = 20;
const REVIEWS = 500;
const STARTS = 5;
const CREATES = 151;

async function cpuPerReview([bare, guard, pepr]) {
  const next = varyingWorkload();
  const subjects = [
    { title: bare.name, server: bare, route: 'validate' },
    { title: 'cmp-guard, validate', server: guard, route: 'validate' },
    { title: 'cmp-guard, mutate', server: guard, route: 'mutate' },
    { title: pepr.name, server: pepr, route: 'validate' },
  ];
  const send = ({ server, route }, count, connections) => sendReviews(server.at(route), { count, connections, next });
  for (const subject of subjects) await send(subject, WARM_UP, 16);
  const columns = [];
  for (const connections of [1, 16]) {
    const totals = await interleaved(
      ROUNDS,
      subjects,
      (subject) => cpuMsDuring(subject.server.pid, () => send(subject, REVIEWS, connections)),
      mean,
    );
    columns.push(totals.map((ms) => [`${(ms / REVIEWS).toFixed(2)} ms`, ratio(ms, totals[0]), ratio(ms, totals[3])]));
  }
  printTable('CPU for one review of a correct repo-server', [
    ['', '1 connection', 'of bare', 'of Pepr', '16 connections', 'of bare', 'of Pepr'],
    ...subjects.map(({ title }, row) => [title, ...columns[0][row], ...columns[1][row]]),
  ]);
}

/** Pepr always patches in an annotation of its own, so `sendReviews` would refuse its answers. */
async function warmUpMutation(pepr) {
  const { url, ca } = pepr.at('mutate');
  const [agent, next] = [new Agent({ keepAlive: true, ca }), varyingWorkload()];
  for (let count = 0; count < WARM_UP; count++) {
    const { status, text } = await post(url, agent, next().body);
    if (status !== 200 || !JSON.parse(text).response.allowed) throw new Error(`${url} answered ${status} ${text}`);
  }
  agent.destroy();
}

async function register(cluster, label, route, { url, ca }) {
  const webhook = {
    name: 'bench.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url, caBundle: btoa(ca) },
    objectSelector: { matchLabels: { [label]: 'true' } },
    rules: [{ apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'], operations: ['CREATE'] }],
  };
  const path = `/apis/admissionregistration.k8s.io/v1/${route.replace(/e$/, 'ing')}webhookconfigurations`;
  const { status } = await cluster.api.request('POST', path, {
    body: { metadata: { name: label }, webhooks: [webhook] },
  });
  if (status !== 201) throw new Error(`registering ${label} gave ${status}`);
}

/** Each create has a new name, so cmp-guard reads its ConfigMap again, as it does for a real change. */
async function timeAdded(cluster, [bare, guard, pepr]) {
  await register(cluster, 'bare', 'validate', bare.at('validate'));
  await register(cluster, 'bare-mutate', 'mutate', bare.at('mutate'));
  await register(cluster, 'validate', 'validate', guard.at('validate'));
  await register(cluster, 'mutate', 'mutate', guard.at('mutate'));
  await register(cluster, 'pepr', 'validate', pepr.at('validate'));
  await register(cluster, 'pepr-mutate', 'mutate', pepr.at('mutate'));
  await sleep(2000);
  const subjects = [
    ['No webhook', []],
    [bare.name, ['bare']],
    [`${bare.name}, mutate and validate`, ['bare-mutate', 'bare']],
    ['cmp-guard, validate', ['validate']],
    ['cmp-guard, mutate and validate', ['mutate', 'validate']],
    [`${pepr.name}, validate`, ['pepr']],
    [`${pepr.name}, mutate and validate`, ['pepr-mutate', 'pepr']],
  ];
  const { spec } = recordedReview().request.object;
  let serial = 0;
  const times = await interleaved(CREATES, subjects, async ([, labels]) => {
    const metadata = { name: `isolated-${serial++}`, labels: Object.fromEntries(labels.map((each) => [each, 'true'])) };
    await sleep(25);
    const started = performance.now();
    const reply = await cluster.api.request('POST', '/apis/apps/v1/namespaces/argocd/deployments?dryRun=All', {
      body: { metadata, spec },
    });
    if (reply.status !== 201 || reply.warning)
      throw new Error(`a create failed: ${reply.warning ?? reply.body.message}`);
    return performance.now() - started;
  });
  printTable('One isolated create through the API server', [
    ['', 'Median', 'Added', 'of Pepr, validate', 'of Pepr, both'],
    ...subjects.map(([title], row) => [
      title,
      `${times[row].toFixed(1)} ms`,
      `${(times[row] - times[0]).toFixed(1)} ms`,
      ...times.slice(-2).map((ofPepr) => ratio(times[row] - times[0], ofPepr - times[0])),
    ]),
  ]);
}

export const run = () =>
  withServers(async ({ cluster, start }) => {
    await preparePepr(cluster);
    const contenders = [BARE, CMP_GUARD, PEPR_MODULE];
    const ready = await interleaved(STARTS, contenders, async (contender) => {
      const server = await start(contender);
      await server.stop();
      return server.readyMs;
    });
    const servers = [];
    for (const contender of contenders) servers.push(await start(contender));
    await cpuPerReview(servers);
    const peaks = servers.map(({ pid }) => peakMib(pid));
    printTable('Memory under that load, and time from start to the first answer', [
      ['', 'Peak RSS', 'of bare', 'Ready', 'of bare'],
      ...servers.map(({ name }, row) => [
        name,
        `${peaks[row].toFixed(0)} MiB`,
        ratio(peaks[row], peaks[0]),
        `${ready[row].toFixed(0)} ms`,
        ratio(ready[row], ready[0]),
      ]),
    ]);
    await warmUpMutation(servers[2]);
    await timeAdded(cluster, servers);
  });
