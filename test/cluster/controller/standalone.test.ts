// `serve --sidecars` with a kubeconfig: it watches all namespaces, and the API server calls no webhook.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { manifest, render } from '../../../src/rules/examples/fixture.ts';
import { serve as serveImages } from '../../support/case-registry.cjs';
import { ask, makeCertificates } from '../../support/https.ts';
import { configMap } from '../../support/manifests.ts';
import { CMP_GUARD, fileWriter, start } from '../../support/processes.ts';
import { eventsAbout, requestingPlugin, startNewestPod } from '../support/controller.ts';
import { type Cluster, eventually, startCluster, succeed } from '../support/index.ts';
import { ACCOUNT, apply, kubectl, RECORD, REPO_SERVER, storedRepoServer } from '../support/writes.ts';

const IMAGE = 'registry.example.com/render:1';
const { authority, leaf } = await makeCertificates();
let cluster: Cluster;
let registry: { url: string; close: () => void };

beforeAll(async () => {
  cluster = await startCluster();
  registry = await serveImages({ [IMAGE]: { base: 'debian-like' } });
  await cluster.installArgoCrds();
  await cluster.createNamespace('argocd');
  const objects = render({
    image: IMAGE,
    generate: ['ytt'],
    mounts: [{ name: 'scripts', mountPath: '/opt/run.sh', subPath: 'run.sh' }],
    volumes: [{ name: 'scripts', configMap: { name: 'scripts' } }],
    objects: [configMap('scripts', { 'run.sh': 'echo 1' })],
  });
  await succeed(apply(cluster, [ACCOUNT, ...objects]));
});

afterAll(async () => {
  registry?.close();
  await cluster?.stop();
});

function serve(flags: string[], program = CMP_GUARD) {
  const file = fileWriter(cluster.directory);
  const kubeconfig = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  kubeconfig.contexts[0].context.namespace = 'default';
  const server = start(process.execPath, [
    program,
    'serve',
    '--port=0',
    `--kubeconfig=${file('with-namespace', JSON.stringify(kubeconfig))}`,
    `--tls-cert-file=${file('own.crt', leaf.cert)}`,
    `--tls-key-file=${file('own.key', leaf.key)}`,
    ...flags,
  ]);
  onTestFinished(async () => expect((await server.stop('SIGTERM')).status).toBe(0));
  return server;
}

const containersNow = async () => (await storedRepoServer(cluster)).spec.template.spec.containers;

test('an audit that runs out of memory leaves the reviews alone', async () => {
  const copy = join(cluster.directory, 'dist');
  cpSync('dist', copy, { recursive: true });
  writeFileSync(join(copy, 'package.json'), '{"type":"module"}');
  writeFileSync(join(copy, 'audit-worker.js'), 'for (const kept = []; ; ) kept.push(Array(10_000).fill(0.5));');
  const server = serve(['--controller'], join(copy, 'cmp-guard.js'));
  await eventually(() => expect(server.output()).toMatch(/"task":"audit".*out of memory/));
  const port = Number(/"port":(\d+)/.exec(server.output())![1]);
  const { text } = await ask({
    port,
    ca: authority.cert,
    path: '/validate',
    body: readFileSync('examples/review.json'),
  });
  expect(text).toContain('avp-arguments-invalid');
});

test('the audit reads images, and with no webhook a sidecar comes and goes without a trace', async () => {
  const before = await storedRepoServer(cluster);
  await succeed(apply(cluster, [requestingPlugin('brief')]));
  serve(['--sidecars', `--image-registries=${new URL(registry.url).host}`, `--registry-mirror=*=${registry.url}`]);
  await eventually(async () => expect(await containersNow()).toHaveLength(3));
  await succeed(kubectl(cluster, 'delete configmap brief'));
  await eventually(async () => {
    const { metadata, spec } = await storedRepoServer(cluster);
    expect([spec, metadata.annotations[RECORD]]).toEqual([before.spec, undefined]);
    expect(metadata.managedFields.map(({ manager }: any) => manager)).not.toContain('cmp-guard');
  });
  await eventually(async () =>
    expect(await eventsAbout(cluster, 'plugins')).toContainEqual(
      expect.objectContaining({ reason: 'AuditError', message: expect.stringContaining('[program-not-found]') }),
    ),
  );
});

test("under cmp-guard/reload a script's edit rolls the Pods, and one refused refresh does not stop the rest", async () => {
  const admission = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'frozen' } };
  const rule = { apiGroups: ['argoproj.io'], apiVersions: ['*'], resources: ['applications'], operations: ['UPDATE'] };
  const spec = { source: { path: '.', plugin: { name: 'render' } } };
  await succeed(
    apply(cluster, [
      {
        ...admission,
        kind: 'ValidatingAdmissionPolicy',
        spec: {
          matchConstraints: { resourceRules: [rule] },
          validations: [{ expression: "request.name != 'frozen'" }],
        },
      },
      {
        ...admission,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: 'frozen', validationActions: ['Deny'] },
      },
      ...['frozen', 'later'].map((name) => manifest('Application', name, { spec })),
    ]),
  );
  await eventually(async () => (await kubectl(cluster, 'label application frozen a=b --dry-run=server')).status !== 0);
  await succeed(kubectl(cluster, `annotate deployment ${REPO_SERVER} cmp-guard/reload=true`));
  serve(['--sidecars']);
  const checksum = async () => (await containersNow())[1].env[0].value;
  const first = await eventually(checksum);
  // Nothing in this ConfigMap says that it belongs to a plugin, so the cache does not keep it.
  await succeed(apply(cluster, [configMap('scripts', { 'run.sh': 'echo 2' })]));
  await eventually(async () => (await checksum()) !== first);

  await startNewestPod(cluster);
  await eventually(async () =>
    expect(await succeed(kubectl(cluster, 'get application later -o yaml'))).toContain('refresh: hard'),
  );
  expect((await eventsAbout(cluster, 'frozen')).map(({ reason }) => reason)).toContain('RefreshRefused');
});
