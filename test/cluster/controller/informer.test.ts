import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import type { Kind } from '../../../src/model/object.ts';
import { manifest } from '../../../src/rules/examples/fixture.ts';
import { connect } from '../../../src/sources/cluster/connect.ts';
import { Informer } from '../../../src/sources/cluster/informer.ts';
import type { WatchTiming } from '../../../src/sources/cluster/watch.ts';
import { configMap } from '../../support/manifests.ts';
import { type Cluster, eventually, startCluster, succeed } from '../support/index.ts';
import { type Intercept, type LookupProxy, proxyLookups } from '../support/lookups.ts';
import { configMaps } from '../support/objects.ts';
import { apply } from '../support/writes.ts';

let cluster: Cluster;
let proxy: LookupProxy;
let kubeconfig: string;

beforeAll(async () => {
  cluster = await startCluster({ controllers: 'serviceaccount' });
  await cluster.createNamespace('argocd');
  proxy = await proxyLookups(cluster);
  kubeconfig = join(cluster.directory, 'through-proxy');
  const direct = readFileSync(cluster.kubeconfig, 'utf8');
  writeFileSync(kubeconfig, direct.replace(`127.0.0.1:${cluster.port}`, `127.0.0.1:${proxy.cluster.port}`));
});

afterAll(async () => {
  proxy?.close();
  await cluster?.stop();
});

const create = (name: string, data = {}) => cluster.api.request('POST', configMaps(), { body: configMap(name, data) });
const remove = (name: string) => cluster.api.request('DELETE', `${configMaps()}/${name}`);
const isWatch = (request: string) => request.includes('watch=true');
const answering =
  (status: number, only = (_url: string) => true): Intercept =>
  ({ url }, reply) =>
    only(url!) && !!reply.writeHead(status).end();

/** Keeps the objects whose names start with the prefix. */
async function inform(prefix: string, { kind = 'ConfigMap', timing }: { kind?: Kind; timing?: WatchTiming } = {}) {
  const api = await connect({ kubeconfig }, { forWatches: true });
  const stopping = new AbortController();
  const failures: unknown[] = [];
  const first = proxy.requests.length;
  const informer = new Informer(api, {
    kind,
    namespace: 'argocd',
    timing,
    abridge: ({ name, body }) => (name.startsWith(prefix) ? { data: body.data } : undefined),
    changed: () => undefined,
    synced: () => undefined,
    failed: (error) => failures.push(error),
  });
  const running = informer.run(stopping.signal);
  onTestFinished(async () => {
    stopping.abort();
    api.close();
    await running;
  });
  const requests = () => proxy.requests.slice(first);
  const names = () => [...informer.texts.keys()].map((key) => key.replace('argocd/', '')).sort();
  return {
    informer,
    failures,
    names,
    watches: () => requests().filter(isWatch),
    lists: () => requests().filter((request) => !isWatch(request)),
    holds: (...expected: string[]) =>
      eventually(() => expect([informer.isSynced, names()]).toEqual([true, expected]), { intervalMs: 50 }),
  };
}

test('it follows additions, changes and deletions with one list, and keeps only what it is told to', async () => {
  await Promise.all([create('plain-a'), create('unrelated')]);
  const { informer, holds, lists, failures } = await inform('plain');
  await holds('plain-a');
  // It arrives in many chunks, some of which end inside a character.
  const data = { text: '€\n'.repeat(200_000) };
  await create('plain-b', data);
  await remove('plain-a');
  await holds('plain-b');
  expect(informer.texts.get('argocd/plain-b') === JSON.stringify({ data })).toBe(true);
  expect([lists().length, failures]).toEqual([1, []]);
});

test('a lost watch goes on where it was', async () => {
  await create('lost-a');
  const { holds, lists, watches, informer } = await inform('lost');
  await eventually(() => watches().length > 0);
  await proxy.whileIntercepting(answering(502), async () => {
    proxy.cutWatches();
    await eventually(() => !informer.isSynced);
    await Promise.all([remove('lost-a'), create('lost-b')]);
  });
  await holds('lost-b');
  expect(lists()).toHaveLength(1);
});

test('a watch that falls silent is given up', async () => {
  let silenced = 0;
  const silent: Intercept = ({ url }, reply) => {
    if (!isWatch(url!) || silenced++ > 0) return false;
    reply.writeHead(200).flushHeaders();
    return true;
  };
  await proxy.whileIntercepting(silent, async () => {
    const { holds, failures } = await inform('silent', { timing: { seconds: 1, graceMs: 1000 } });
    await eventually(() => silenced > 0);
    await create('silent-a');
    await holds('silent-a');
    expect(String(failures[0])).toContain('did not answer');
  });
});

test('bookmarks move it on while only other namespaces change', async () => {
  // The API server sends one two seconds before a watch ends.
  const { watches, lists } = await inform('none', { timing: { seconds: 3, graceMs: 30_000 } });
  await eventually(() => watches().length > 0);
  const { body } = await cluster.api.request('POST', configMaps('default'), { body: { metadata: { name: 'far' } } });
  const startOf = (request: string) => Number(/resourceVersion=(\d+)/.exec(request)![1]);
  await eventually(() => startOf(watches().at(-1)!) >= Number((body as any).metadata.resourceVersion));
  expect(lists()).toHaveLength(1);
});

test('a 429 for the list is waited out, and one for the watch is reported with its pause and needs no new list', async () => {
  const throttled = new Set<boolean>();
  const throttleOnce: Intercept = ({ url }, reply) => {
    if (throttled.has(isWatch(url!))) return false;
    throttled.add(isWatch(url!));
    return !!reply.writeHead(429, { 'retry-after': '1' }).end();
  };
  await proxy.whileIntercepting(throttleOnce, async () => {
    const { holds, failures, lists } = await inform('busy');
    await eventually(() => throttled.size === 2);
    await create('busy-a');
    await holds('busy-a');
    expect(failures).toMatchObject([{ status: 429, pauseMs: 1000 }]);
    expect(lists()).toHaveLength(2);
  });
});

test('after a restart of the API server, a 410 makes it list again, and a list that fails deletes nothing', async () => {
  await Promise.all([create('gone-a'), create('gone-b')]);
  const { holds, names, informer, failures, watches } = await inform('gone');
  await eventually(() => watches().length > 0);
  await proxy.whileIntercepting(answering(502), async () => {
    proxy.cutWatches();
    await remove('gone-a');
    await create('gone-c');
    await cluster.restartApiServer();
  });
  // The watch reaches the real server, whose history now starts after the deletion.
  await proxy.whileIntercepting(
    answering(500, (url) => !isWatch(url)),
    async () => {
      await eventually(() => failures.some((failure) => String(failure).includes('cannot list')));
      expect([informer.isSynced, names()]).toEqual([false, ['gone-a', 'gone-b']]);
    },
  );
  await holds('gone-b', 'gone-c');
});

test('a kind whose CRD is absent is empty, until the CRD is installed', async () => {
  const { holds, informer, failures } = await inform('shop', { kind: 'Application' });
  await holds();
  expect(informer.isServed).toBe(false);
  await cluster.installArgoCrds();
  await succeed(apply(cluster, [manifest('Application', 'shop', { spec: {} })]));
  await holds('shop');
  expect([informer.isServed, failures.filter((failure) => !String(failure).includes('429'))]).toEqual([true, []]);
});
