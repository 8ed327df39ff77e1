import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Cluster } from './cluster.ts';

/** Gives true if it has dealt with the request: by answering it, or by leaving it to hang. */
export type Intercept = (request: IncomingMessage, reply: ServerResponse) => boolean;

/** Stands between the webhook and the API server, to make its lookups fail and nobody else's. */
export interface LookupProxy {
  /** The cluster to install the webhook in. */
  cluster: Cluster;
  /** Runs `during` while every lookup in the namespace argocd gets a 429. */
  whileFailing<T>(during: () => Promise<T>): Promise<T>;
  whileIntercepting<T>(intercept: Intercept, during: () => Promise<T>): Promise<T>;
  /** Every request so far, as `METHOD path`. */
  requests: string[];
  /** Drops the connections of the watches that are open. */
  cutWatches(): void;
  close(): void;
}

export async function proxyLookups(cluster: Cluster): Promise<LookupProxy> {
  const [cert, key] = ['tls.crt', 'tls.key'].map((name) => readFileSync(join(cluster.directory, name)));
  const agent = new Agent({ ca: cluster.ca, keepAlive: true });
  const requests: string[] = [];
  const watches = new Set<ServerResponse>();
  let current: Intercept | undefined;

  const server = createServer({ cert, key, keepAliveTimeout: 0 }, (incoming, reply) => {
    const { method, url: path, headers } = incoming;
    requests.push(`${method} ${path}`);
    if (current?.(incoming, reply)) return;
    const upstream = request({ host: '127.0.0.1', port: cluster.port, method, path, headers, agent }, (answer) => {
      reply.writeHead(answer.statusCode!, answer.headers);
      // A watch may have no event for a long time.
      if (watches.has(reply)) reply.flushHeaders();
      answer.on('error', () => reply.destroy()).pipe(reply);
    });
    if (path!.includes('watch=true')) watches.add(reply);
    reply.on('close', () => watches.delete(reply) && !reply.writableFinished && upstream.destroy());
    incoming.pipe(upstream).on('error', () => reply.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  async function whileIntercepting<T>(intercept: Intercept, during: () => Promise<T>): Promise<T> {
    current = intercept;
    try {
      return await during();
    } finally {
      current = undefined;
    }
  }
  const throttle: Intercept = ({ url }, reply) => url!.includes('/namespaces/argocd/') && !!reply.writeHead(429).end();

  return {
    cluster: { ...cluster, port: (server.address() as AddressInfo).port },
    requests,
    whileIntercepting,
    whileFailing: (during) => whileIntercepting(throttle, during),
    cutWatches: () => watches.forEach((reply) => reply.destroy()),
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
