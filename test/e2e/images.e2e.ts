// Holds what cmp-guard concludes from an image against what the kubelet and Argo CD do with it.
import { createServer } from 'node:https';
import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CATALOG } from '../../src/engine/catalog.ts';
import { manifest, officialImage, render, renderYaml } from '../../src/rules/examples/fixture.ts';
import { issueAuthority, issueLeaf } from '../../src/tls/issue.ts';
import { eventually } from '../support/eventually.ts';
import { fileWriter, scratchFolder, succeed } from '../support/processes.ts';
import { check } from './bundles/check.ts';
import { observe } from './bundles/observe.ts';
import { GUARD_REPOSITORY, pushGuardImage } from './images/cmp-guard.ts';
import { fixtureOf, imageOf, PRIVATE_IMAGES } from './images/private.ts';
import { pushStandIn } from './images/stand-ins.ts';
import { apply, createNamespace, helm, kubectl } from './node/client.ts';
import { NODE_ADDRESS, REGISTRY, STORE } from './node/layout.ts';
import { CERTIFICATE_LIFETIME_MS } from './node/settings.ts';
import { quotesIn } from './rules/symptom.ts';

const PORT = 5443;
const HOST = `${NODE_ADDRESS}:${PORT}`;
const READING = ['--read-images', `--registry-mirror=*=http://${REGISTRY}`, `--cache-dir=${STORE}/image-cache`];

async function pushed(name: string) {
  const image = `${HOST}/team/${name}:1`;
  await pushStandIn(image, imageOf(name));
  return fixtureOf(name, image);
}

describe.concurrent('a read image', () => {
  test.for(Object.entries(PRIVATE_IMAGES))('%s', async ([name, { verdict }], { expect }) => {
    const text = renderYaml(await pushed(name));
    const [{ outcome, error = '' }, findings] = await Promise.all([observe(text), check(text, READING)]);
    expect(outcome, error).toBe(verdict ? 'fails' : 'works');
    // A sidecar with a baked definition leaves the fixture's ConfigMap unused.
    const faults = findings.filter(({ rule, severity }) => severity !== 'info' && rule !== 'plugin-not-served');
    expect(faults.map(({ severity, rule }) => `${severity} ${rule}`)).toEqual(verdict ? [verdict] : []);
    for (const { symptom } of CATALOG.filter(({ id, example }) => id === faults[0]?.rule && example.failing.images))
      expect(quotesIn(error, symptom), error).not.toEqual([]);
  });
});

describe('the webhook, with a read image', () => {
  const login = btoa('reader:only the pull Secret has this');
  const release = ['images', '--namespace=guard-of-images', '--timeout=240s', '--wait'];
  let close = () => {};

  /** The node's registry as Pods reach it: over TLS from an authority of its own, and with a password. */
  async function servePrivately(): Promise<string> {
    const authority = await issueAuthority(CERTIFICATE_LIFETIME_MS, Date.now());
    const leaf = await issueLeaf(authority, [NODE_ADDRESS], CERTIFICATE_LIFETIME_MS, Date.now());
    const server = createServer(leaf, ({ url, method, headers: { authorization, accept = '*/*' } }, response) => {
      if (authorization !== `Basic ${login}`)
        return void response.writeHead(401, { 'www-authenticate': 'Basic realm="team"' }).end();
      request(`http://${REGISTRY}${url}`, { method, headers: { accept } }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      ).end();
    });
    await new Promise<void>((resolve) => server.listen(PORT, NODE_ADDRESS, resolve));
    close = () => server.close().closeAllConnections();
    return authority.cert;
  }

  const applied = async (name: string) =>
    apply(
      render(await pushed(name)).map((object: any) => ({
        ...object,
        metadata: { ...object.metadata, namespace: 'private' },
      })),
    );

  beforeAll(async () => {
    await Promise.all([pushGuardImage('e2e'), pushStandIn(officialImage())]);
    for (const namespace of ['private', 'guard-of-images']) await createNamespace(namespace);
    const stringData = { '.dockerconfigjson': JSON.stringify({ auths: { [HOST]: { auth: login } } }) };
    const secret = manifest(
      'Secret',
      'login',
      { type: 'kubernetes.io/dockerconfigjson', stringData },
      'guard-of-images',
    );
    await succeed(apply([secret, manifest('ServiceAccount', 'argocd-repo-server', {}, 'private')]));
    const values = {
      image: { repository: GUARD_REPOSITORY, tag: 'e2e' },
      replicas: 1,
      argocdNamespaces: ['private'],
      images: { registries: [HOST], pullSecret: 'login', ca: await servePrivately() },
    };
    const file = fileWriter(scratchFolder())('values.json', JSON.stringify(values));
    await succeed(helm(['install', ...release, 'charts/cmp-guard', `--values=${file}`]));
  });

  afterAll(async () => {
    close();
    await succeed(helm(['uninstall', ...release]));
    await succeed(kubectl(['delete', 'namespace/private', '--wait=false']));
  });

  test('refuses a sidecar whose private image lacks its tool, and admits the mended one', async () => {
    // The first write is admitted if the read takes longer than its review.
    await eventually(
      async () => {
        await kubectl(['delete', '--namespace=private', 'deployment/argocd-repo-server']);
        const { status, stderr } = await applied('lacks-tool');
        expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(/program-not-found.*"render"/) });
      },
      { timeoutMs: 120_000, intervalMs: 1000 },
    );
    await eventually(async () => expect(await applied('has-tool')).toMatchObject({ status: 0, stderr: '' }));
    await succeed(
      kubectl(['rollout', 'status', '--namespace=private', 'deployment/argocd-repo-server', '--timeout=240s']),
    );
  });
});
