import type { Controller, ControllerOptions } from '../controller/controller.ts';
import { connect, type Connection } from '../sources/cluster/connect.ts';
import type { ServeOptions } from './serve.ts';

export type ControllerStarter = (
  shared: Pick<ControllerOptions, 'engine' | 'images' | 'log' | 'registry'>,
) => Promise<Controller>;

/** Checks the flags. Undefined, with none of the controller's code loaded, unless they ask for it. */
export function controllerStarter(options: ServeOptions, api: Connection | undefined): ControllerStarter | undefined {
  if (!options.controller && !options.sidecars) return undefined;
  const flag = options.sidecars ? '--sidecars' : '--controller';
  if (!api) throw new Error(`${flag} needs a cluster: give --kubeconfig or --in-cluster`);
  if (!api.namespace)
    throw new Error(`${flag} needs a namespace for its Lease: set one in the context of the kubeconfig`);
  const lease = { namespace: api.namespace, name: options.lease };
  return async (shared) =>
    (await import('../controller/controller.ts')).startController({
      ...shared,
      lease,
      settings: { ...options, auditIntervalMs: options.auditInterval },
      connect: () => connect(options, { forWatches: true }),
    });
}
