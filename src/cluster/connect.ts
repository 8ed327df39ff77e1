import { existsSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { urlToHttpOptions } from 'node:url';
import type { Cluster, KubeConfig } from '@kubernetes/client-node';
import { type Api, createApi, type Transport } from './api.ts';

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
/** Asking KubeConfig reads files and may run a credential plugin, which is too much for every request. */
const CREDENTIALS_TTL_MS = 30_000;
/** Idle connections are dropped before the API server's 90 s, and before most load balancers' 60 s. */
const POOL = { keepAlive: true, maxSockets: 16, timeout: 50_000 };

/** Loads the credentials. It sends nothing, so it succeeds while the API server is away. */
export async function connect(options: ConnectOptions): Promise<Connection> {
  const config = await load(options);
  const name = options.context ?? config.getCurrentContext();
  const context = config.getContextObject(name);
  if (!context) {
    const known = config.getContexts().map((each) => each.name);
    const problem = name ? `has no context "${name}"` : 'has no current context';
    throw new Error(`the kubeconfig ${problem}; its contexts are: ${known.join(', ') || 'none'}`);
  }
  config.setCurrentContext(name);
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error(`context "${name}" names the cluster "${context.cluster}", which the kubeconfig lacks`);
  if (!/^https?:/.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new Error(`the server of cluster "${cluster.name}" is not an http or https URL`);
  }

  const transport = keptAlive(config, cluster);
  await transport.options();
  return { ...createApi(transport), namespace: context.namespace, close: transport.close };
}

async function load({ kubeconfig, inCluster, serviceAccountDir }: ConnectOptions): Promise<KubeConfig> {
  if (kubeconfig && inCluster) throw new Error('give either --kubeconfig or --in-cluster, not both');
  // Only the configuration module: the package's index loads a client for every API group.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  const files = kubeconfig ? [kubeconfig] : inCluster ? [] : defaultFiles();
  if (files.length === 0) {
    if (!inCluster && !process.env.KUBERNETES_SERVICE_HOST) {
      throw new Error('no kubeconfig found: give --kubeconfig, set KUBECONFIG, or create ~/.kube/config');
    }
    loadServiceAccount(config, serviceAccountDir ?? SERVICE_ACCOUNT_DIR);
  }
  for (const file of files) {
    const next = new KubeConfig();
    try {
      next.loadFromFile(file, { onInvalidEntry: 'filter' });
    } catch (error) {
      // The first line only: a YAML error goes on to quote the file, which holds credentials.
      const cause = error instanceof TypeError ? 'it is not a kubeconfig' : (error as Error).message.split('\n')[0];
      throw new Error(`cannot read the kubeconfig ${file}: ${cause}`);
    }
    // Lookups take the first entry of a name, so the first file wins, as in kubectl. mergeConfig() would throw.
    config.clusters.push(...next.clusters);
    config.users.push(...next.users);
    config.contexts.push(...next.contexts);
    config.currentContext ||= next.currentContext;
  }
  return config;
}

function defaultFiles(): string[] {
  const listed = process.env.KUBECONFIG;
  return (listed ? listed.split(delimiter) : [join(homedir(), '.kube', 'config')]).filter((file) => existsSync(file));
}

function loadServiceAccount(config: KubeConfig, directory: string): void {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host) throw new Error('--in-cluster works only in a Pod: KUBERNETES_SERVICE_HOST is not set');
  const tokenFile = join(directory, 'token');
  if (!existsSync(tokenFile)) throw new Error(`no service account token is mounted at ${tokenFile}`);
  const name = 'in-cluster';
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const namespace = readFileSync(join(directory, 'namespace'), 'utf8').trim();
  config.loadFromOptions({
    clusters: [{ name, server, caFile: join(directory, 'ca.crt') }],
    users: [{ name, authProvider: { name: 'tokenFile', config: { tokenFile } } }],
    contexts: [{ name, cluster: name, user: name, namespace }],
    currentContext: name,
  });
}

/** KubeConfig makes a new agent, and so a new TLS connection, for each call. This keeps one pool. */
function keptAlive(config: KubeConfig, cluster: Cluster): Transport & { close: () => void } {
  const url = new URL(cluster.server);
  const { protocol, hostname, port } = urlToHttpOptions(url);
  const client = protocol === 'http:' ? http : https;
  const pool = new client.Agent(POOL);
  let credentials: Promise<RequestOptions> | undefined;
  let readAt = 0;
  let closed = false;

  async function read(): Promise<RequestOptions> {
    const options: RequestOptions = { protocol, hostname, port, path: url.pathname.replace(/\/$/, '') };
    try {
      await config.applyToHTTPSOptions(options);
    } catch (error) {
      credentials = undefined;
      throw new Error(`cannot load the credentials for ${url.origin}: ${(error as Error).message.trim()}`);
    }
    return { ...options, agent: cluster.proxyUrl ? options.agent : pool };
  }

  return {
    options() {
      if (!credentials || performance.now() - readAt > CREDENTIALS_TTL_MS) {
        readAt = performance.now();
        credentials = read();
      }
      return credentials;
    },
    forgetCredentials: () => (credentials = undefined),
    open(options) {
      // A request that close() cut short would otherwise be retried, and keep the process alive.
      if (closed) throw new Error('the connection to the API server has been closed');
      return client.request(options);
    },
    close() {
      closed = true;
      pool.destroy();
    },
  };
}
