// The controller of the installed chart, and so with only the chart's rights. The tests share one installation.
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { manifest, render } from '../../../src/rules/examples/fixture.ts';
import { secretFixture, secretReader, SETTINGS_SECRET } from '../../../src/rules/examples/vault.ts';
import { configMap } from '../../support/manifests.ts';
import {
  caughtUp,
  eventsAbout,
  leaderOf,
  metricOf,
  requestingPlugin,
  startNewestPod,
  WITH_SIDECARS,
} from '../support/controller.ts';
import { listening, servingPair } from '../support/front.ts';
import { type Cluster, eventually, type Guard, installGuard, startCluster, succeed } from '../support/index.ts';
import { type Intercept, type LookupProxy, proxyLookups } from '../support/lookups.ts';
import { configMaps, deployments, pluginConfigMap, pods } from '../support/objects.ts';
import { ACCOUNT, apply, kubectl, REPO_SERVER, storedRepoServer } from '../support/writes.ts';

const VALUES = { ...WITH_SIDECARS, applicationNamespaces: ['tenant'], readSecrets: true, shutdownDelay: '1s' };
const [, STOCK] = render({ without: ['sidecar'] }) as [object, any];
STOCK.spec.template.spec.volumes = STOCK.spec.template.spec.volumes.filter(({ configMap }: any) => !configMap);
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/cmp-guard/leases/cmp-guard';
const EDITED = { generate: { command: ['kustomize', 'build', 'overlay'] } };

let cluster: Cluster;
let proxy: LookupProxy;
let guard: Guard;
/** An API server that is starting refuses everything until it has read the Roles. */
const restarts = { from: '', until: '' };

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installArgoCrds();
  proxy = await proxyLookups(cluster);
  guard = await installGuard(proxy.cluster, VALUES);
  const parameters = configMap('argocd-cmd-params-cm', { 'application.namespaces': 'ten*' });
  await succeed(apply(cluster, [ACCOUNT, parameters, STOCK], '--server-side'));
});

afterEach(({ task }) => {
  if (task.result?.state === 'fail') console.error(guard.logs().replace(/^.*"msg":"decision".*\n/gm, ''));
});

afterAll(async () => {
  await guard?.stop();
  proxy?.close();
  await cluster?.stop();
});

const send = (...objects: object[]) => succeed(apply(cluster, objects));
const remove = (what: string) => succeed(kubectl(cluster, `delete ${what}`));
const templateNow = async () => (await storedRepoServer(cluster)).spec.template;
const sidecarsNow = async () => (await templateNow()).spec.containers.slice(1).map(({ name }: any) => name);
const hasSidecars = (...names: string[]) => eventually(async () => expect(await sidecarsNow()).toEqual(names));
const managersNow = async () =>
  (await storedRepoServer(cluster)).metadata.managedFields.map((each: any) => each.manager);
const reasonsFor = async (name: string) =>
  (await eventsAbout(cluster, name)).map(({ reason }) => String(reason)).sort();
const isWorkloadPatch = (request: string) => request.startsWith(`PATCH ${deployments()}/`);

/** The requests that the replicas send during some work. */
async function requestsDuring(work: () => Promise<unknown>): Promise<string[]> {
  const first = proxy.requests.length;
  await work();
  return proxy.requests.slice(first);
}

/** How many times the template changes for a write. Only a change of the template or an annotation is a generation. */
async function rolloutsFor(write: () => Promise<unknown>): Promise<number> {
  const before = (await storedRepoServer(cluster)).metadata.generation;
  await write();
  await caughtUp(guard);
  return (await storedRepoServer(cluster)).metadata.generation - before;
}

/** An access review is a POST, but stores nothing. */
function writesIn(requests: string[]): string[] {
  return [...new Set(requests.filter((request) => !/^GET |accessreviews$/.test(request)))];
}

describe('sidecars', () => {
  test('adding, editing and deleting a plugin are one rollout each, and leave the first template', async () => {
    const first = await templateNow();
    expect(await rolloutsFor(() => send(requestingPlugin('one')))).toBe(1);
    expect(await sidecarsNow()).toEqual(['cmp-one']);
    expect(await managersNow()).not.toContain('cmp-guard');
    expect(await rolloutsFor(() => send(requestingPlugin('one', EDITED)))).toBe(1);
    expect(await rolloutsFor(() => remove('configmap one'))).toBe(1);
    expect(await templateNow()).toEqual(first);
    expect(await reasonsFor(REPO_SERVER)).toEqual(['SidecarAdded', 'SidecarRemoved', 'SidecarUpdated']);
  });

  test('a bundle is one rollout', async () => {
    expect(await rolloutsFor(() => send(...['a', 'b', 'c'].map((name) => requestingPlugin(name))))).toBe(1);
    expect(await sidecarsNow()).toEqual(['cmp-a', 'cmp-b', 'cmp-c']);
  });

  test('a server-side apply can take a sidecar over with no conflict', async () => {
    const adopting = structuredClone(STOCK);
    const [, sidecar] = (await templateNow()).spec.containers;
    adopting.spec.template.spec.containers.push({ ...sidecar, image: 'quay.io/argoproj/argocd:v3.1.6' });
    adopting.spec.template.spec.volumes = (await templateNow()).spec.volumes;
    expect(await apply(cluster, [adopting], '--server-side', '--dry-run=server')).toMatchObject({ status: 0 });
  });

  test('the same manifest, and a definition that turns unreadable, leave them alone; at rest only the Lease is written', async () => {
    const rollouts = await rolloutsFor(async () => {
      await succeed(apply(cluster, [STOCK], '--server-side'));
      await guard.whileDown(() => send(configMap('c', { 'plugin.yaml': 'kind: ConfigManagementPlugin\nspec: [' })));
    });
    expect([rollouts, await sidecarsNow()]).toEqual([0, ['cmp-a', 'cmp-b', 'cmp-c']]);
    expect(writesIn(await requestsDuring(() => caughtUp(guard)))).toEqual([`PUT ${LEASE}`]);
  });

  test('while lookups get 429 and the watches are lost, nothing is removed; afterwards it catches up', async () => {
    const leader = await leaderOf(guard);
    await proxy.whileFailing(async () => {
      proxy.cutWatches();
      await remove('configmap b c');
      await eventually(async () => (await metricOf(leader, 'cmp_guard_controller_failures_total{task="watch"}'))! > 20);
      expect(await sidecarsNow()).toEqual(['cmp-a', 'cmp-b', 'cmp-c']);
      expect(await leader.probe('readinessProbe')).toBe(true);
    });
    await hasSidecars('cmp-a');
  });
});

describe('another admission webhook', () => {
  /** Answers for cmp-guard's writes of Deployments until the test ends, or until it is turned off. */
  async function installWebhook(answer: (request: any) => object): Promise<() => Promise<unknown>> {
    let isCalled = false;
    const server = createServer(servingPair(cluster), async (incoming, reply) => {
      const { request, apiVersion, kind } = (await json(incoming)) as any;
      isCalled = true;
      const isOurs = request.userInfo.username.endsWith(':cmp-guard');
      const response = { uid: request.uid, allowed: true, ...(isOurs && answer(request)) };
      reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
    });
    const webhook = {
      name: 'policy.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      failurePolicy: 'Ignore',
      clientConfig: { url: `https://127.0.0.1:${await listening(server)}/`, caBundle: btoa(cluster.ca) },
      rules: [{ apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'], operations: ['UPDATE'] }],
    };
    const kind = 'MutatingWebhookConfiguration';
    await send({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind,
      metadata: { name: 'policy' },
      webhooks: [webhook],
    });
    const uninstall = () => remove(`${kind} policy --ignore-not-found`);
    onTestFinished(() => uninstall().then(() => undefined));
    await eventually(async () => {
      await kubectl(cluster, `label deployment ${REPO_SERVER} probe=a --dry-run=server`);
      return isCalled;
    });
    return uninstall;
  }

  test('that refuses the write gets one Event, and the write is made once it is allowed', async () => {
    let refused = 0;
    const uninstall = await installWebhook(() => (refused++, { allowed: false, status: { message: 'not today' } }));
    await send(requestingPlugin('b'));
    await eventually(() => refused >= 2);
    await uninstall();
    await hasSidecars('cmp-a', 'cmp-b');
    expect(
      (await eventsAbout(cluster, REPO_SERVER)).filter(({ reason }) => reason === 'SidecarWriteRefused'),
    ).toMatchObject([{ type: 'Warning', message: expect.stringContaining('not today') }]);
  });

  test('that undoes the write is not fought', async () => {
    let undone = 0;
    await installWebhook(({ oldObject }) => {
      undone++;
      const patch = [{ op: 'replace', path: '/spec/template', value: oldObject.spec.template }];
      return { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
    });
    await send(requestingPlugin('c'));
    await eventually(async () => (await reasonsFor(REPO_SERVER)).includes('SidecarWriteAltered'));
    expect(undone).toBeGreaterThan(0);
    const requests = await requestsDuring(async () => {
      await succeed(kubectl(cluster, 'label configmap c looked-at=again'));
      await caughtUp(guard);
    });
    expect(requests.filter(isWorkloadPatch)).toEqual([]);
    await remove('configmap b c');
  });
});

describe('hard refreshes', () => {
  const REFRESH = 'argocd.argoproj.io/refresh';
  const DISCOVERS = { discover: { fileName: 'found.yaml' } };
  const application = (name: string, source: object, namespace?: string) =>
    manifest(
      'Application',
      name,
      { spec: { source: { repoURL: 'https://example.com/a.git', path: '.', ...source } } },
      namespace,
    );

  /** Does Argo CD's part: takes the annotations off, and resolves to the Applications that had one. */
  async function takeRefreshes(): Promise<string[]> {
    const { items } = await cluster.read('/apis/argoproj.io/v1alpha1/applications');
    const asked = items.filter(({ metadata }: any) => metadata.annotations?.[REFRESH] === 'hard');
    for (const { metadata } of asked)
      await succeed(
        cluster.kubectl(['-n', metadata.namespace, 'annotate', 'application', metadata.name, `${REFRESH}-`]),
      );
    return asked.map(({ metadata }: any) => metadata.name).sort();
  }

  const ledger = async () => (await cluster.read(LEASE)).metadata.annotations?.['cmp-guard/refreshes'] ?? '';
  /** Waits until the Lease says that nothing is owed for these plugins. */
  const isSettledFor = (...plugins: string[]) =>
    eventually(async () => {
      const [account] = Object.values<any>(JSON.parse(await ledger()).workloads);
      expect(account).toEqual({
        served: plugins.map((plugin) =>
          expect.objectContaining({ plugin, version: expect.not.stringMatching('mixed') }),
        ),
      });
    });

  let oldPod: string;

  test('follow the rollout of a new plugin, for the Applications that name it or that it may discover', async () => {
    await hasSidecars('cmp-a');
    const applications = [
      application('named', { plugin: { name: 'a' } }),
      application('of-tenant', { plugin: { name: 'a' } }, 'tenant'),
      application('other-plugin', { plugin: { name: 'z' } }),
      application('plain', {}),
      application('helm', { helm: { releaseName: 'a' } }),
    ];
    await succeed(
      cluster.kubectl(['apply', '-f', '-'], {
        input: JSON.stringify({ kind: 'List', apiVersion: 'v1', items: applications }),
      }),
    );
    await send(requestingPlugin('finder', DISCOVERS));
    await hasSidecars('cmp-a', 'cmp-finder');
    expect(await takeRefreshes()).toEqual([]);
    oldPod = await startNewestPod(cluster);
    await isSettledFor('a', 'finder');
    expect(await takeRefreshes()).toEqual(['named', 'of-tenant', 'plain']);
  });

  test('wait for the last old Pod, outlive the leader, and spare what a removed plugin discovered', async () => {
    const holdPod = (finalizers: string[]) =>
      cluster.api.request('PATCH', `${pods()}/${oldPod}`, {
        body: { metadata: { finalizers } },
        contentType: 'application/merge-patch+json',
      });
    await holdPod(['example.com/slow']);
    // In this order, a template without the finder has the edit too, even if the two become two writes.
    await send(requestingPlugin('a', DISCOVERS));
    await remove('configmap finder');
    await hasSidecars('cmp-a');
    await startNewestPod(cluster);
    await eventually(async () => (await ledger()).includes('mixed'));
    expect(await takeRefreshes()).toEqual([]);

    await guard.rollingRestart();
    await holdPod([]);
    await isSettledFor('a');
    expect(await takeRefreshes()).toEqual(['named', 'of-tenant']);
  });

  test('are not repeated by a new leader, to which the old one hands the Lease when it stops', async () => {
    const leader = await leaderOf(guard);
    const follower = guard.replicas.find((replica) => replica !== leader)!;
    // The follower could otherwise take the Lease before the test has seen it free.
    follower.child.kill('SIGSTOP');
    try {
      expect((await guard.remove(leader, 'SIGTERM')).status).toBe(0);
      expect((await cluster.read(LEASE)).spec.holderIdentity).toBe('');
    } finally {
      follower.child.kill('SIGCONT');
    }
    await caughtUp(guard);
    expect(await takeRefreshes()).toEqual([]);
    await guard.start();
  });
});

describe('failures', () => {
  test('a leader that is killed between its two writes loses nothing', async () => {
    const leader = await leaderOf(guard);
    let isStopped = false;
    let hasWritten = false;
    const holdSecondWrite: Intercept = ({ method, url }) => {
      hasWritten ||= method === 'POST' && url!.endsWith('/events');
      return (isStopped ||= hasWritten && isWorkloadPatch(`${method} ${url}`)) && method === 'PATCH';
    };
    await caughtUp(guard);
    await proxy.whileIntercepting(holdSecondWrite, async () => {
      await send(requestingPlugin('b'));
      await eventually(() => isStopped);
      await guard.remove(leader, 'SIGKILL');
    });
    const written = await templateNow();
    expect(await managersNow()).toContain('cmp-guard');
    await eventually(async () => expect(await managersNow()).not.toContain('cmp-guard'));
    expect([await templateNow(), await sidecarsNow()]).toEqual([written, ['cmp-a', 'cmp-b']]);
  });

  test('a leader that cannot renew its Lease stops, and it carries on after a restart of the API server', async () => {
    const leader = await leaderOf(guard);
    restarts.from = new Date().toISOString();
    const failRenewals: Intercept = ({ url }, reply) => url === LEASE && !!reply.writeHead(500).end();
    await proxy.whileIntercepting(failRenewals, async () => {
      await eventually(async () => (await metricOf(leader, 'cmp_guard_controller_leader')) === 0);
      // The webhook reads for the deletion, and the controller would follow two seconds later.
      await remove('configmap b');
      const requests = await requestsDuring(() => cluster.restartApiServer());
      expect(requests.filter((request) => request.includes('/namespaces/argocd/'))).toEqual([]);
      expect(await leader.probe('readinessProbe')).toBe(true);
    });
    await hasSidecars('cmp-a');

    await cluster.restartApiServer();
    await remove('configmap a');
    await hasSidecars();
    restarts.until = new Date().toISOString();
  });
});

describe('the audit', () => {
  const UNLOADABLE = 'cmp_guard_audit_findings{rule="plugin-unloadable",severity="error"}';

  test('sees a fault that came in while the webhook was down, and a deleted Secret', async () => {
    const [plugins, ...rest] = render(secretFixture('avp', [SETTINGS_SECRET, ...secretReader('avp')]));
    await succeed(apply(cluster, [plugins!, ...rest], '--server-side', '--force-conflicts'));
    await guard.whileDown(() => cluster.api.request('POST', configMaps(), { body: pluginConfigMap('broken') }));
    await caughtUp(guard);
    const leader = await leaderOf(guard);
    expect(await metricOf(leader, UNLOADABLE)).toBe(1);
    expect(await eventsAbout(cluster, 'broken')).toContainEqual(
      expect.objectContaining({
        type: 'Warning',
        reason: 'AuditError',
        message: expect.stringContaining('[plugin-unloadable]'),
      }),
    );

    const missing = async () =>
      (await eventsAbout(cluster, 'plugins')).filter(({ message }) => message.includes('[avp-secret-missing]'));
    expect(await missing()).toEqual([]);
    await remove('secret avp');
    await eventually(async () => expect(await missing()).toHaveLength(1));
    expect(proxy.requests.filter((request) => /^GET .*\/secrets(?:\?|$)/.test(request))).toEqual([]);
    expect((await succeed(kubectl(cluster, 'get events -o json'))) + guard.logs()).not.toContain('example-secret');
  });

  test('goes on in warn mode, in which no workload is written; new leaders repeat no Event', async () => {
    const events = () => Promise.all(['broken', 'plugins'].map((name) => eventsAbout(cluster, name)));
    const before = await events();
    await guard.upgrade({ ...VALUES, mode: 'warn' });
    const requests = await requestsDuring(() => rolloutsFor(() => send(requestingPlugin('late'))));
    expect(requests.filter((request) => request.startsWith('PATCH'))).toEqual([]);
    expect(await events()).toEqual(before);
    const counts = await Promise.all(guard.replicas.map((replica) => metricOf(replica, UNLOADABLE)));
    expect(new Set(counts)).toEqual(new Set([1, undefined]));
  });

  test('and all the rest needed no right that the chart does not give', () => {
    expect(guard.logs()).toContain('wrote sidecars');
    const refusals = guard
      .logs()
      .split('\n')
      .filter((line) => /forbidden/i.test(line))
      .map((line) => JSON.parse(line));
    expect(refusals.filter(({ time }) => time < restarts.from || time > restarts.until)).toEqual([]);
  });
});
