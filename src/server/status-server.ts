import Fastify, { type FastifyInstance } from 'fastify';
import { addProbes, type Health } from './health.ts';
import { CLIENT_LIMITS } from './limits.ts';
import type { Metrics } from './metrics.ts';

/** Metrics and probes in plain HTTP, so that they answer before there is a certificate. */
export function createStatusServer(health: Health, metrics: Metrics): FastifyInstance {
  const app = Fastify({
    requestTimeout: CLIENT_LIMITS.requestMs,
    connectionTimeout: CLIENT_LIMITS.idleMs,
    forceCloseConnections: true,
  });
  app.server.maxConnections = CLIENT_LIMITS.connections;
  addProbes(app, health);
  app.get('/metrics', (_request, reply) => {
    void reply.type(metrics.registry.contentType);
    return metrics.registry.metrics();
  });
  return app;
}
