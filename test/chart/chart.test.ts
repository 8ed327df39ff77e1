import { readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { ControllerMetrics } from '../../src/controller/metrics.ts';
import { Metrics } from '../../src/server/metrics.ts';
import { folderOf } from '../support/cli.ts';
import { run, succeed } from '../support/processes.ts';
import { requireTool, toolPath } from '../support/tools.ts';

const EVERYTHING = {
  networkPolicy: { enabled: true },
  sidecars: { enabled: true },
  serviceMonitor: { enabled: true },
  prometheusRule: { enabled: true },
  config: { rules: {} },
  clientAuth: { ca: 'PEM', names: ['apiserver'] },
  images: { registries: ['ghcr.io'], pullSecret: 'login', ca: 'PEM', proxy: 'http://proxy:3128' },
};

function template(values: object = {}, namespace = 'cmp-guard') {
  const input = JSON.stringify({ image: { repository: 'cmp-guard' }, ...values });
  return run(requireTool('helm'), ['template', 'cmp-guard', 'charts/cmp-guard', '-n', namespace, '-f', '-'], { input });
}

async function rendered(kind: string, values?: object): Promise<any[]> {
  return (loadAll(await succeed(template(values))) as any[]).filter((object) => object?.kind.endsWith(kind));
}

test("the chart has the package's version", () => {
  const [chart] = loadAll(readFileSync('charts/cmp-guard/Chart.yaml', 'utf8'));
  expect(chart).toMatchObject({ version: manifest.version, appVersion: manifest.version });
});

test('the image runs on distroless Debian 13, with the newest Node that CI tests', () => {
  const [, newest] = /node: \[.*?(\d+)\]/.exec(readFileSync('.github/workflows/ci.yaml', 'utf8'))!;
  expect(readFileSync('Dockerfile', 'utf8')).toContain(
    `RUNTIME_IMAGE=gcr.io/distroless/nodejs${newest}-debian13:nonroot`,
  );
});

describe.skipIf(!toolPath('helm'))('rendering', () => {
  test('is deterministic, and holds no caBundle and no Secret, so Argo CD stays Synced', async () => {
    const [first, second] = await Promise.all([succeed(template(EVERYTHING)), succeed(template(EVERYTHING))]);
    expect(first).toBe(second);
    expect(first).not.toMatch(/caBundle:|kind: Secret/);
  });

  test('images are off by default, and reading them asks for no new right', async () => {
    expect(await succeed(template())).not.toMatch(/image-registries|cache|PROXY/);
    const { images } = EVERYTHING;
    for (const kind of ['Role', 'RoleBinding']) expect(await rendered(kind, { images })).toEqual(await rendered(kind));
  });

  test('the settings for images reach the container and the NetworkPolicy', async () => {
    const images = { ...EVERYTHING.images, noProxy: ['.corp'], mirrors: { '*': 'https://ghcr.io' } };
    const values = { images, networkPolicy: { enabled: true, registryPorts: [3128] } };
    const [{ args, env }] = (await rendered('Deployment', values))[0].spec.template.spec.containers;
    expect(args).toEqual(expect.arrayContaining(['--image-registries=ghcr.io', '--registry-mirror=*=https://ghcr.io']));
    expect(env).toContainEqual({ name: 'NO_PROXY', value: '$(KUBERNETES_SERVICE_HOST),.corp' });
    const [{ spec }] = await rendered('NetworkPolicy', values);
    expect(spec.egress).toContainEqual({ ports: [{ port: 3128, protocol: 'TCP' }] });
  });

  test.each([[{ pullSecret: 'login' }], [{ registries: ['https://ghcr.io'] }]])(
    'refuses images: %j',
    async (images) => {
      expect(await template({ images })).toMatchObject({ status: 1, stderr: expect.stringContaining('registries') });
    },
  );

  test('only what can be denied follows failurePolicy', async () => {
    const failing = async (values?: object) =>
      (await rendered('WebhookConfiguration', values))
        .flatMap(({ webhooks }) => webhooks)
        .flatMap(({ name, failurePolicy }) => (failurePolicy === 'Fail' ? name : []));
    expect(await failing()).toEqual([]);
    expect(await failing({ failurePolicy: 'Fail' })).toEqual([
      'workloads.mutate.cmp-guard',
      'plugins.validate.cmp-guard',
      'workloads.validate.cmp-guard',
    ]);
  });

  test('with mutation off, workloads are still sent for their recorded repairs, and Pods are not', async () => {
    const [{ webhooks }] = await rendered('MutatingWebhookConfiguration', { mutation: { enabled: false } });
    const resources = webhooks.flatMap((webhook: any) => webhook.rules[0].resources);
    expect(resources).toContain('deployments');
    expect(resources).not.toContain('pods');
  });

  test('with sidecars on, Pods are sent even with mutation off', async () => {
    const values = { mutation: { enabled: false }, sidecars: { enabled: true } };
    const [{ webhooks }] = await rendered('MutatingWebhookConfiguration', values);
    expect(webhooks.map(({ name }: any) => name)).toContain('pods.mutate.cmp-guard');
  });

  test('the controller may write only Events and its Lease, and with sidecars patch workloads and Applications', async () => {
    const rights = async (values: object) =>
      (await rendered('Role', { applicationNamespaces: ['tenant'], readSecrets: true, ...values })).flatMap(
        ({ metadata, rules }) =>
          rules.flatMap(({ resources, verbs }: any) =>
            resources.flatMap((resource: string) =>
              verbs.map((verb: string) => `${metadata.namespace} ${verb} ${resource}`),
            ),
          ),
      );
    const [off, auditing, building] = await Promise.all([
      rights({}),
      rights({ controller: { enabled: true } }),
      rights({ sidecars: { enabled: true } }),
    ]);
    const added = (now: string[], before: string[]) => now.filter((right) => !before.includes(right));
    expect(added(auditing, off).filter((right) => !/ (?:get|list|watch) (?!secrets)/.test(right))).toEqual([
      'argocd create events',
      'tenant create events',
      'cmp-guard update leases',
      'cmp-guard create leases',
    ]);
    expect(added(building, auditing).filter((right) => !right.includes(' get '))).toEqual([
      ...['applications', 'deployments', 'statefulsets', 'daemonsets'].map((resource) => `argocd patch ${resource}`),
      'tenant patch applications',
    ]);
  });

  test.each([
    ['128Mi', {}],
    ['256Mi', { controller: { enabled: true } }],
    ['256Mi', { controller: null, sidecars: { enabled: true } }],
    ['1Gi', { controller: { enabled: true }, resources: { requests: { memory: '1Gi' } } }],
    [undefined, { controller: { enabled: true }, resources: null }],
  ])('the memory request is %s with %j', async (memory, values) => {
    const [{ resources }] = (await rendered('Deployment', values))[0].spec.template.spec.containers;
    expect(resources.requests?.memory).toBe(memory);
  });

  test('a changed config file rolls the replicas', async () => {
    const [[before], [after]] = await Promise.all([
      rendered('Deployment', EVERYTHING),
      rendered('Deployment', { ...EVERYTHING, config: { images: {} } }),
    ]);
    expect(after.spec.template).not.toEqual(before.spec.template);
  });

  test('cert-manager fills the mounted Secret and the caBundle, and cmp-guard may write neither', async () => {
    const values = { tls: { source: 'cert-manager', issuerRef: { name: 'own', kind: 'ClusterIssuer' } } };
    const [certificate, ...others] = await rendered('Certificate', values);
    const [deployment] = await rendered('Deployment', values);
    expect([certificate.spec.issuerRef, others]).toEqual([values.tls.issuerRef, []]);
    expect(deployment.spec.template.spec.volumes[0].secret.secretName).toBe(certificate.spec.secretName);
    for (const { metadata } of await rendered('WebhookConfiguration', values)) {
      expect(metadata.annotations['cert-manager.io/inject-ca-from']).toBe(`cmp-guard/${certificate.metadata.name}`);
    }
    expect(JSON.stringify(await rendered('Role', values))).not.toMatch(/secrets|webhookconfigurations/);
  });

  test("the webhook configurations take annotations, beside the chart's own", async () => {
    const annotations = async (values: object) =>
      (await rendered('WebhookConfiguration', values)).map(({ metadata }) => metadata.annotations);
    const all = {
      a: 'b',
      'admissions.enforcer/disabled': 'true',
      'cert-manager.io/inject-ca-from': 'cmp-guard/cmp-guard',
    };
    expect(await annotations({ webhookAnnotations: { a: 'b' }, tls: { source: 'cert-manager' } })).toEqual([all, all]);
    expect(await annotations({ webhookAnnotations: null })).toEqual([undefined, undefined]);
  });

  test('the NetworkPolicy allows DNS, even when the API server is limited to its addresses', async () => {
    const to = [{ namespaceSelector: { matchLabels: { name: 'dns' } } }];
    const besideApiServer = async (values: object) => {
      const networkPolicy = { enabled: true, apiServerTo: [{ ipBlock: { cidr: '192.0.2.1/32' } }], ...values };
      return (await rendered('NetworkPolicy', { networkPolicy }))[0].spec.egress.slice(1);
    };
    const ports = (...numbers: number[]) =>
      numbers.flatMap((port) => ['UDP', 'TCP'].map((protocol) => ({ port, protocol })));
    expect(await besideApiServer({})).toEqual([{ ports: ports(53, 5353) }]);
    expect(await besideApiServer({ dnsPorts: [53], dnsTo: to })).toEqual([{ ports: ports(53), to }]);
    expect(await besideApiServer({ dnsPorts: [] })).toEqual([]);
  });

  test.skipIf(!toolPath('promtool'))('the alerts fire when they should, says promtool', async () => {
    const [{ spec }] = await rendered('PrometheusRule', EVERYTHING);
    const cwd = folderOf({ 'rules.json': JSON.stringify(spec), 'alerts.yaml': readFileSync('test/chart/alerts.yaml') });
    const { status, stdout, stderr } = await run(requireTool('promtool'), ['test', 'rules', 'alerts.yaml'], { cwd });
    expect(status, stdout + stderr).toBe(0);
  });

  test('the alerts use only metrics that exist', async () => {
    const used = JSON.stringify(await rendered('PrometheusRule', EVERYTHING)).match(/cmp_guard_\w+/g)!;
    const { registry } = new Metrics();
    new ControllerMetrics(registry);
    expect(registry.getMetricsAsArray().map(({ name }) => name)).toEqual(expect.arrayContaining(used));
  });

  test.each([
    ['image.repository is required', { image: {} }, 'cmp-guard'],
    ['needs a namespace of its own', {}, 'argocd'],
    ['argocdNamespaces', { argocdNamespaces: [] }, 'cmp-guard'],
    ['failurePolicy', { failurePolicy: 'fail' }, 'cmp-guard'],
    ['replicaCount', { replicaCount: 3 }, 'cmp-guard'],
    ['needs tls.existingSecret', { tls: { source: 'secret' } }, 'cmp-guard'],
    ['needs clientAuth.ca', { clientAuth: { names: ['a'] } }, 'cmp-guard'],
  ])('is refused with "%s"', async (cause, values, namespace) => {
    expect(await template(values, namespace)).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
  });
});
