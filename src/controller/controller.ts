import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import { Backoff } from '../sources/cluster/backoff.ts';
import type { Connection } from '../sources/cluster/connect.ts';
import { messageOf, shorten } from '../text/quote.ts';
import type { Services } from './context.ts';
import { lead } from './leader.ts';
import { Lease, RETRY_PERIOD_MS } from './lease.ts';
import { ControllerMetrics } from './metrics.ts';

export interface ControllerOptions extends Pick<Services, 'engine' | 'settings' | 'images' | 'log'> {
  /** Opens a connection of the controller's own, so that it and the reviews never wait for each other's sockets. */
  connect: () => Promise<Connection>;
  lease: { namespace: string; name: string };
  registry: Registry;
}

export interface Controller {
  /** Stops all work, and then releases the Lease. Never rejects. */
  stop(): Promise<void>;
}

/** Starts to compete for the Lease. Once this has resolved, every failure is only logged and counted. */
export async function startController(options: ControllerOptions): Promise<Controller> {
  const { engine, settings, images, log, connect } = options;
  const metrics = new ControllerMetrics(options.registry);
  const failed: Services['failed'] = (task, error) => {
    metrics.failures.inc({ task });
    log.error({ task, reason: shorten(messageOf(error), 1000) }, 'a task of the controller failed');
  };
  const services = { engine, settings, images, log, metrics, failed };
  const api = await connect();
  const identity = `${hostname()}_${randomUUID()}`;
  const lease = new Lease(api, options.lease.namespace, options.lease.name, identity);
  const stopping = new AbortController();
  let term: AbortController | undefined;

  function stepDown(): void {
    if (!term) return;
    term.abort();
    term = undefined;
    metrics.leader.set(0);
    metrics.findings.reset();
    log.info({ identity }, 'stopped leading');
  }

  async function stepUp(): Promise<void> {
    const connection = await connect();
    if (stopping.signal.aborted) return connection.close();
    term = new AbortController();
    lead(services, connection, lease, term.signal);
    metrics.leader.set(1);
    log.info({ identity }, 'leading');
  }

  async function compete(): Promise<void> {
    const backoff = new Backoff(RETRY_PERIOD_MS, RETRY_PERIOD_MS);
    while (!stopping.signal.aborted) {
      let pauseMs = RETRY_PERIOD_MS;
      // Another replica may have led in the meantime, so a lapse ends the term even if the Lease is won back.
      if (!lease.isHeld) stepDown();
      try {
        await lease.tryToHold();
        if (lease.isHeld && !term) await stepUp();
      } catch (error) {
        failed('lease', error);
        pauseMs = backoff.next(error);
      }
      if (!lease.isHeld) stepDown();
      await sleep(pauseMs, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
    await lease.release().catch((error: unknown) => failed('lease', error));
    api.close();
  }

  const competing = compete();
  return {
    stop() {
      stopping.abort();
      stepDown();
      return competing;
    },
  };
}
