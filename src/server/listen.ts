import type { AddressInfo } from 'node:net';
import type { FastifyInstance, RawServerBase } from 'fastify';

/** Resolves to the port, which the kernel chooses when given 0. */
export async function listen<Server extends RawServerBase>(
  app: FastifyInstance<Server>,
  host: string,
  port: number,
): Promise<number> {
  try {
    await app.listen({ host, port });
    return (app.server.address() as AddressInfo).port;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // `::` takes IPv4 too, but does not exist on a node whose kernel has no IPv6.
    if (host === '::' && (code === 'EAFNOSUPPORT' || code === 'EADDRNOTAVAIL')) return listen(app, '0.0.0.0', port);
    throw new Error(`cannot listen on ${host} port ${port}: ${code === 'EADDRINUSE' ? 'it is in use' : message}`);
  }
}
