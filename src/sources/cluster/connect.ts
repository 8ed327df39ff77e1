import { setMaxListeners } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { textOf } from '../../model/fields.ts';
import { messageOf } from '../../text/quote.ts';
import { openEndpoint } from '../http/endpoint.ts';
import { parseProxy } from '../http/proxy.ts';
import { type Api, createApi, type Transport } from './api.ts';
import { defaultFiles, pemOf, readTarget, type Target } from './kubeconfig.ts';
import { impersonationHeaders, loginOf } from './user.ts';

export interface ConnectOptions {
  kubeconfig?: string;
  context?: string;
  inCluster?: boolean;
  /** Where the Pod's token, ca.crt and namespace are mounted. */
  serviceAccountDir?: string;
}

export interface Connection extends Api {
  /** The namespace of the context, or of the Pod. */
  namespace: string | undefined;
  close(): void;
}

const SERVICE_ACCOUNT_DIR = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Loads the credentials. It sends no request, so it succeeds even while the API server is down. */
export async function connect(options: ConnectOptions, { forWatches = false } = {}): Promise<Connection> {
  const target = targetOf(options);
  const closing = new AbortController();
  // Every pending request adds a listener to this signal.
  setMaxListeners(Infinity, closing.signal);
  const transport = await transportTo(target, closing.signal, forWatches);
  await transport.credentials();
  const close = (): void => closing.abort(new Error('the connection to the API server has been closed'));
  return { ...createApi(transport), namespace: target.namespace, close };
}

function targetOf({ kubeconfig, context, inCluster, serviceAccountDir = SERVICE_ACCOUNT_DIR }: ConnectOptions): Target {
  if (kubeconfig && inCluster) throw new Error('give either --kubeconfig or --in-cluster, not both');
  const target = readTarget(kubeconfig ? [kubeconfig] : inCluster ? [] : defaultFiles(), context);
  if (target) return target;
  if (kubeconfig) throw new Error(`the kubeconfig ${kubeconfig} has no context`);
  if (inCluster || process.env.KUBERNETES_SERVICE_HOST) return serviceAccountIn(serviceAccountDir);
  throw new Error('no kubeconfig found: give --kubeconfig, set KUBECONFIG, or create ~/.kube/config');
}

function serviceAccountIn(directory: string): Target {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host) throw new Error('--in-cluster works only in a Pod: KUBERNETES_SERVICE_HOST is not set');
  const file = resolve(directory, 'token');
  if (!existsSync(file)) throw new Error(`no service account token is mounted at ${file}`);
  const name = 'in-cluster';
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    cluster: { name, file, fields: { server, 'certificate-authority': 'ca.crt' } },
    user: { name, file, fields: { tokenFile: file } },
    namespace: readFileSync(resolve(directory, 'namespace'), 'utf8').trim(),
  };
}

function serverOf({ cluster: { name, fields } }: Target): URL {
  // kubectl uses plain HTTP for a server without a scheme, even if the cluster entry has TLS settings.
  const address = textOf(fields.server).replace(/^(?!.*:\/\/)(?=.)/, 'http://');
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new Error(`the server of cluster "${name}" is not an http or https URL`);
}

async function transportTo(target: Target, closed: AbortSignal, forWatches: boolean): Promise<Transport> {
  const { cluster, user } = target;
  const url = serverOf(target);
  const proxy = textOf(cluster.fields['proxy-url']);
  const open = await openEndpoint(url, {
    proxy: proxy ? parseProxy(proxy, `the proxy-url of cluster "${cluster.name}"`) : undefined,
    serverName: textOf(cluster.fields['tls-server-name']),
    insecure: cluster.fields['insecure-skip-tls-verify'] === true,
    forWatches,
    closed,
  });
  const headers = impersonationHeaders(user);
  const login = loginOf(target, closed);
  let current: { options: RequestOptions; expires: number } | undefined;
  let pending: Promise<RequestOptions> | undefined;

  async function logIn(): Promise<RequestOptions> {
    try {
      const ca = pemOf(cluster, 'certificate-authority');
      const { authorization, cert, key, expires } = await login();
      current = {
        options: { ca, cert, key, headers: { ...headers, ...(authorization && { authorization }) } },
        expires,
      };
      return current.options;
    } catch (error) {
      throw new Error(`cannot load the credentials for ${url.origin}: ${messageOf(error)}`, { cause: error });
    }
  }

  return {
    open,
    closed,
    async credentials() {
      // Never send credentials over plain HTTP (client-go v0.36.3, tools/clientcmd/client_config.go).
      if (url.protocol === 'http:') return { headers };
      if (current && Date.now() < current.expires) return current.options;
      return (pending ??= logIn().finally(() => (pending = undefined)));
    },
    forget(refused) {
      if (current?.options === refused) current = undefined;
    },
  };
}
