import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Controller } from '../controller/controller.ts';
import { Health } from '../server/health.ts';
import { listen } from '../server/listen.ts';
import { createLogger } from '../server/log.ts';
import { Metrics } from '../server/metrics.ts';
import { createStatusServer } from '../server/status-server.ts';
import { createWebhookServer, type WebhookServer } from '../server/webhook-server.ts';
import { connect } from '../sources/cluster/connect.ts';
import { expiryOf, type KeyPair } from '../tls/certificate.ts';
import { keepChecking, type LoopEvents } from '../tls/source.ts';
import { buildEngine } from './configuration.ts';
import { buildReviewer } from './reviewer.ts';
import type { ServeOptions } from './serve.ts';
import { certificateSource, clientPolicy } from './serve-certificates.ts';
import { controllerStarter } from './serve-controller.ts';
import { openRegistries } from './serve-images.ts';

/** How long requests in flight get to finish. With the shutdown delay it fits in a Pod's 30 s of grace. */
const CLOSE_TIMEOUT_MS = 15_000;

/** Serves until SIGTERM or SIGINT, then drains. */
export async function runServe(options: ServeOptions): Promise<void> {
  const { host, mode, mutate, mutateToken, sidecars, readSecrets, namespaces, applicationNamespaces } = options;
  const log = createLogger(options.logLevel);
  const health = new Health();
  const metrics = new Metrics();
  const api = options.kubeconfig || options.inCluster ? await connect(options) : undefined;
  const source = certificateSource(options, api);
  const startController = controllerStarter(options, api);
  const engine = buildEngine({ config: options.config });
  const settings = { mode, mutate, mutateToken, sidecars, readSecrets, namespaces, applicationNamespaces };
  const registry = await openRegistries(options, metrics, log);
  const reviewer = buildReviewer({
    ...settings,
    api,
    engine,
    images: registry?.images,
    onLookupFailure: (kind) => metrics.lookupFailures.inc({ kind }),
  });
  const webhook = createWebhookServer({ reviewer, health, metrics, log, clients: clientPolicy(options) });
  const status = options.metricsPort === undefined ? undefined : createStatusServer(health, metrics);

  const stopped = nextSignal();
  const checks = new AbortController();
  let controller: Controller | undefined;
  try {
    void keepChecking(source, certificateEvents(webhook, metrics, log), options.tlsCheckInterval, checks.signal);
    const port = await listen(webhook.app, host, options.port);
    const metricsPort = status && (await listen(status, host, options.metricsPort ?? 0));
    log.info({ host, port, metricsPort, ...settings, cluster: api !== undefined }, 'listening');
    controller = await startController?.({ engine, images: registry?.images, log, registry: metrics.registry });

    log.info({ signal: await stopped }, 'draining');
    health.draining = true;
    // Another replica takes over while this one drains.
    void controller?.stop();
    // Requests still arrive until every node has removed this Pod from the Service's endpoints.
    await sleep(options.shutdownDelay);
  } finally {
    checks.abort();
    const cutOff = setTimeout(() => webhook.app.server.closeAllConnections(), CLOSE_TIMEOUT_MS);
    await webhook.app.close();
    clearTimeout(cutOff);
    await controller?.stop();
    await status?.close();
    await registry?.close();
    api?.close();
  }
  log.info('stopped');
}

function certificateEvents(webhook: WebhookServer, metrics: Metrics, log: Logger): LoopEvents {
  let current: KeyPair | undefined;
  return {
    serve(pair) {
      if (pair.cert === current?.cert) return;
      webhook.useCertificate(pair);
      current = pair;
      const expiry = expiryOf(pair.cert);
      metrics.certificateExpiry.set(expiry / 1000);
      log.info({ expires: new Date(expiry).toISOString() }, 'serving a certificate');
    },
    changed: (what) => log.info(what),
    failed(error) {
      metrics.certificateFailures.inc();
      log.error({ reason: error.message }, 'the certificate check failed and will be tried again');
    },
  };
}

/** Resolves on the first signal. A second one ends the process at once, as it does by default. */
function nextSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const stop = (signal: NodeJS.Signals): void => {
      process.off('SIGTERM', stop).off('SIGINT', stop);
      resolve(signal);
    };
    process.on('SIGTERM', stop).on('SIGINT', stop);
  });
}
