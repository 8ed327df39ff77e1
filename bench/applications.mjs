// A validation whose verdict depends on 5,000 Applications: a repo-server with a setting that any of them could override.
import { readFileSync, rmSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { importTypeScript } from '../scripts/lib/setup.mjs';
import { post } from './lib/load.mjs';
import { cpuMsDuring, mean, peakMib, printTable, ratio } from './lib/measure.mjs';
import { application, APPLICATIONS, store, storeMany } from './lib/objects.mjs';
import { startReplay } from './lib/replay.mjs';
import { CMP_GUARD, withServers } from './lib/servers.mjs';

const { connect } = await importTypeScript('src/sources/cluster/connect.ts');
const { reviewOf } = await importTypeScript('test/support/https.ts');
const { eventually } = await importTypeScript('test/support/eventually.ts');
const { render } = await importTypeScript('src/rules/examples/fixture.ts');
const { vaultFixture } = await importTypeScript('src/rules/examples/vault.ts');

const COUNT = 5000;
const ROUNDS = 3;

/** Fills the replay with every page. Resolves to their texts. */
async function recordPages({ kubeconfig, answers }) {
  const api = await connect({ kubeconfig });
  const pages = [];
  let next = '';
  do {
    const path = `${APPLICATIONS}?limit=500${next && `&continue=${encodeURIComponent(next)}`}`;
    next = (await api.request('GET', path, { timeoutMs: 120_000 })).body.metadata.continue;
    pages.push(Buffer.concat(answers.get(path).chunks).toString());
  } while (next);
  api.close();
  return pages;
}

const EDITS = [
  ['A new version of the plugin that all of them name', {}, { spec: { version: 'v2' } }],
  ['A dropped discovery rule that none relies on, so all are read', { spec: { discover: { fileName: '*.yaml' } } }, {}],
];

function warningIn(text) {
  if (!text.includes('plugin-in-use-removed')) return 'None';
  return /\d Applications/.test(text) ? 'With a number and names' : 'Without a number';
}

/** The review of an edit that may take a plugin away. It has the chart's default of 5 s, and no replay. */
async function timeEdit(start, versions) {
  const [[oldObject], [object]] = versions.map((more) => render(vaultFixture({}, more)));
  const server = await start(CMP_GUARD);
  const { url, ca } = server.at('validate');
  const started = performance.now();
  const { text } = await post(
    `${url}?timeout=5s`,
    new Agent({ ca }),
    reviewOf(object, { operation: 'UPDATE', oldObject }),
  );
  const ms = performance.now() - started;
  const peak = peakMib(server.pid);
  await server.stop();
  return [ms.toFixed(0), ratio(ms, 5000), warningIn(text), peak.toFixed(0)];
}

export const run = () =>
  withServers(async ({ cluster, start }) => {
    await cluster.installArgoCrds();
    await store(cluster.api, '/api/v1/namespaces/argocd/configmaps', render(vaultFixture({}))[0]);
    await storeMany(cluster.api, APPLICATIONS, COUNT, application);

    // Pages that come at once are the hardest case for the event loop, and leave the API server's speed out of it.
    const replay = await startReplay(cluster);
    let pages;
    const serverCpu = await cpuMsDuring(cluster.apiServerPid(), async () => (pages = await recordPages(replay)));

    const file = join(cluster.directory, 'longest-turn.json');
    const command = (settings) => {
      const { args, env } = CMP_GUARD.command({ ...settings, kubeconfig: replay.kubeconfig });
      return { args: ['--import=./bench/lib/loop-watch.mjs', ...args], env: { ...env, LOOP_WATCH_FILE: file } };
    };
    const longestTurn = ({ pid }) => {
      rmSync(file, { force: true });
      process.kill(pid, 'SIGUSR2');
      return eventually(() => JSON.parse(readFileSync(file, 'utf8')));
    };
    /** On a new process, which has compiled none of this. */
    const measure = async (settings, allowed) => {
      const server = await start({ ...CMP_GUARD, command });
      const { url, ca } = server.at('validate');
      const review = reviewOf(render(vaultFixture(settings)).at(-1));
      await longestTurn(server);
      let text;
      const cpu = await cpuMsDuring(server.pid, async () => {
        ({ text } = await post(`${url}?timeout=30s`, new Agent({ ca }), review));
      });
      const sample = { cpu, turn: await longestTurn(server), peak: peakMib(server.pid) };
      await server.stop();
      const { response } = JSON.parse(text);
      if (response.auditAnnotations?.unchecked || response.allowed !== allowed) throw new Error(text);
      return sample;
    };

    const parsing = await cpuMsDuring(process.pid, () => pages.forEach((page) => JSON.parse(page)));
    const rows = [
      ['JSON.parse of every page', parsing, '1×', '', '', ''],
      ['The API server, to send them', serverCpu, ratio(serverCpu, parsing), '', '', ''],
    ];
    for (const [title, settings, allowed] of [
      ['No verdict depends on them', {}, true],
      ['The first one overrides the setting', { AVP_AUTH_TYPE: 'kubernetes' }, true],
      ['None does, so all are read', { AVP_TYPE: 'vaults' }, false],
    ]) {
      const samples = [];
      for (let round = 0; round < ROUNDS; round++) samples.push(await measure(settings, allowed));
      const cpu = mean(samples.map((sample) => sample.cpu));
      const most = (pick) => Math.max(...samples.map(pick)).toFixed(0);
      const turns = [most(({ turn }) => turn.cpu), most(({ turn }) => turn.wall)];
      rows.push([title, cpu.toFixed(0), ratio(cpu, parsing), ...turns, most(({ peak }) => peak)]);
    }
    printTable(`One validation beside 5,000 Applications (${(pages.join('').length / 1e6).toFixed(0)} MB)`, [
      ['', 'CPU, ms', 'Of parsing', 'Longest turn, ms of CPU', 'By the clock', 'Peak RSS, MiB'],
      ...rows,
    ]);

    await store(cluster.api, '/apis/apps/v1/namespaces/argocd/deployments', render(vaultFixture({})).at(-1));
    const edits = [];
    for (const [title, ...versions] of EDITS)
      for (let round = 0; round < ROUNDS; round++) edits.push([title, ...(await timeEdit(start, versions))]);
    printTable('The warning about a plugin in use, each by a new process', [
      ['', 'Time, ms', 'Of the deadline', 'Warning', 'Peak RSS, MiB'],
      ...edits,
    ]);
  });
