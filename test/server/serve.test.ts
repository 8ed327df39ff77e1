import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { expect, onTestFinished, test } from 'vitest';
import { defineServe } from '../../src/cli/serve.ts';
import { ControllerMetrics } from '../../src/controller/metrics.ts';
import { Metrics } from '../../src/server/metrics.ts';
import { eventually } from '../support/eventually.ts';
import { ask, makeCertificates } from '../support/https.ts';
import { CMP_GUARD, fileWriter, freePorts, run, scratchFolder, start } from '../support/processes.ts';

const folder = scratchFolder();
const file = fileWriter(folder);

const [first, second] = await Promise.all([makeCertificates(), makeCertificates()]);
const CERT = `--tls-cert-file=${file('tls.crt', first.leaf.cert)}`;
const KEY = `--tls-key-file=${file('tls.key', first.leaf.key)}`;
const REVIEW = readFileSync('examples/review.json');

const [closedPort] = await freePorts(1);
const ABSENT_CLUSTER = `--kubeconfig=${file(
  'kubeconfig',
  `current-context: a
contexts: [{name: a, context: {cluster: a, user: a, namespace: guard}}]
clusters: [{name: a, cluster: {server: "https://127.0.0.1:${closedPort}"}}]
users: [{name: a, user: {token: a}}]`,
)}`;
const SHARED = [ABSENT_CLUSTER, '--tls-secret=ca', '--tls-names=a.svc', '--webhook-configuration=a'];

async function serve(args: string[], env?: NodeJS.ProcessEnv) {
  const server = start(process.execPath, [CMP_GUARD, 'serve', '--port=0', '--metrics-port=0', ...args], { env });
  onTestFinished(async () => {
    await server.stop();
  });
  const line = await eventually(() => /^.*"listening".*$/m.exec(server.output())?.[0] ?? false);
  const { port, metricsPort } = JSON.parse(line) as { port: number; metricsPort: number };
  const send = (request: Parameters<typeof ask>[0]) => ask({ port, ca: first.authority.cert, ...request });
  return { ...server, port, send, status: (path: string) => fetch(`http://127.0.0.1:${metricsPort}${path}`) };
}

test('the example review is denied with no cluster, and counted', async () => {
  const { send, status } = await serve([CERT, KEY]);
  const { response } = JSON.parse((await send({ path: '/validate', body: REVIEW })).text);
  expect(response).toMatchObject({
    allowed: false,
    status: { message: expect.stringContaining('avp-arguments-invalid') },
  });
  const metrics = await (await status('/metrics')).text();
  expect(metrics).toContain('cmp_guard_findings_total{rule="avp-arguments-invalid",severity="error"} 1');
  expect(metrics).toMatch(/^cmp_guard_certificate_expiry_timestamp_seconds \d{10}$/m);
});

test('flags can be variables, and a flag wins', async () => {
  const env = {
    CMP_GUARD_MODE: 'warn',
    CMP_GUARD_MUTATE: 'false',
    CMP_GUARD_NAMESPACES: 'a',
    CMP_GUARD_READ_SECRETS: 'false',
  };
  const server = await serve([CERT, KEY, '--namespaces=b,c'], env);
  expect(server.output()).toContain(
    '"mode":"warn","mutate":false,"mutateToken":true,"sidecars":false,"readSecrets":false,"namespaces":["b","c"]',
  );
});

test('after SIGTERM it goes on reviewing for the shutdown delay, and a second signal ends it', async () => {
  const server = await serve([CERT, KEY, '--shutdown-delay=1h']);
  server.child.kill('SIGTERM');
  await eventually(async () => (await server.status('/readyz')).status === 503);
  expect((await server.send({ path: '/validate', body: REVIEW })).status).toBe(200);
  await server.stop('SIGTERM');
  expect(server.child.signalCode).toBe('SIGTERM');
});

test('changed files are served, but a half-written pair is not', async () => {
  const files = [
    `--tls-cert-file=${file('a.crt', first.leaf.cert)}`,
    `--tls-key-file=${file('a.key', first.leaf.key)}`,
  ];
  const server = await serve([...files, '--tls-check-interval=100ms']);
  const served = async () =>
    (await server.send({ path: '/readyz', ca: [first.authority.cert, second.authority.cert] })).certificate;

  file('a.crt', second.leaf.cert);
  await eventually(() => server.output().includes('the key does not match the certificate'));
  expect(await served()).toBe(first.leaf.cert);
  file('a.key', second.leaf.key);
  await eventually(async () => (await served()) === second.leaf.cert);
  expect((await server.stop('SIGTERM')).status).toBe(0);
});

test('without its API server a new replica is alive but not ready, says why, and stops cleanly', async () => {
  const server = await serve(SHARED);
  await eventually(() => server.output().includes('cannot reach the API server'));
  expect((await server.status('/healthz')).status).toBe(200);
  expect(await (await server.status('/readyz')).text()).toBe('no certificate yet\n');
  expect((await server.stop('SIGTERM')).status).toBe(0);
});

test('a controller that cannot reach its API server says so, and the replica is ready and reviews all the same', async () => {
  const server = await serve([CERT, KEY, ABSENT_CLUSTER, '--sidecars']);
  await eventually(() => server.output().includes('"task":"lease"'));
  expect((await server.status('/readyz')).status).toBe(200);
  expect((await server.send({ path: '/validate', body: REVIEW })).text).toContain('avp-arguments-invalid');
  expect(await (await server.status('/metrics')).text()).toContain('cmp_guard_controller_leader 0');
  expect((await server.stop('SIGTERM')).status).toBe(0);
});

test('the controller is off by default', async () => {
  const server = await serve([CERT, KEY, ABSENT_CLUSTER]);
  expect(await (await server.status('/metrics')).text()).not.toContain('controller');
});

test('a port that is taken is named', async () => {
  const { port } = await serve([CERT, KEY]);
  const { status, stderr } = await run(process.execPath, [
    CMP_GUARD,
    'serve',
    CERT,
    KEY,
    '--port=0',
    `--metrics-port=${port}`,
  ]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(`port ${port}: it is in use`)]);
});

test.each([
  ['serve needs a certificate', []],
  ['cannot read no-such-file', [CERT, '--tls-key-file=no-such-file']],
  ['the key does not match the certificate', [CERT, `--tls-key-file=${file('other.key', second.leaf.key)}`]],
  ['either --tls-secret or certificate files', [CERT, ...SHARED]],
  ['--tls-secret needs a cluster', SHARED.slice(1)],
  ['cannot be longer than --tls-ca-lifetime', [...SHARED, '--tls-ca-lifetime=1d']],
  ['--client-names needs --client-ca-file', [CERT, KEY, '--client-names=a']],
  ['KUBERNETES_SERVICE_HOST is not set', [CERT, KEY, '--in-cluster']],
  ['--controller needs a cluster', [CERT, KEY, '--controller']],
  ['--sidecars needs a cluster', [CERT, KEY, '--sidecars']],
  ['a duration such as', ['--shutdown-delay=5']],
  ['true or false', ['--mutate=no']],
  ['enableServiceLinks: false', ['--port=tcp://10.0.0.1:443']],
])('bad usage exits 2 with "%s"', async (cause, args) => {
  const { status, stderr } = await run(process.execPath, [CMP_GUARD, 'serve', ...args]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test('the docs have every flag and every metric', () => {
  const program = new Command();
  defineServe(program);
  const flags = program.commands[0]!.options.map(({ long }) => long!);
  const { registry } = new Metrics();
  new ControllerMetrics(registry);
  const metrics = registry.getMetricsAsArray().map(({ name }) => name);
  const page = readFileSync('docs/serve.md', 'utf8') + readFileSync('docs/monitoring.md', 'utf8');
  expect([...flags, ...metrics].filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
