import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ReviewerSettings } from '../admission/review.ts';
import { parseDuration } from '../server/duration.ts';
import type { ConnectOptions } from '../sources/cluster/connect.ts';
import { type RegistryFlags, registryOptions, withExamples } from './options.ts';

/** Durations are in milliseconds. */
export interface ServeOptions extends ReviewerSettings, ConnectOptions, RegistryFlags {
  imageRegistries?: string[];
  imagePullSecretFile?: string;
  config?: string;
  readSecrets: boolean;
  controller: boolean;
  auditInterval: number;
  lease: string;
  namespaces?: string[];
  applicationNamespaces?: string[];
  host: string;
  port: number;
  metricsPort?: number;
  shutdownDelay: number;
  logLevel: string;
  tlsCertFile?: string;
  tlsKeyFile?: string;
  tlsCaFile?: string;
  tlsSecret?: string;
  tlsNames?: string[];
  tlsLifetime: number;
  tlsCaLifetime: number;
  tlsCheckInterval: number;
  webhookConfiguration?: string;
  clientCaFile?: string;
  clientNames?: string[];
}

export function defineServe(program: Command): void {
  const command = program
    .command('serve')
    .description('Run the admission webhook.')
    .action(async (options: ServeOptions) => (await import('./run-serve.ts')).runServe(options));
  withExamples(command, 'cmp-guard serve --tls-cert-file tls.crt --tls-key-file tls.key --kubeconfig ~/.kube/config');

  addGroup(command, 'Reviews:', [
    new Option('--mode <mode>', 'in warn mode, nothing is denied and no new repair is made')
      .choices(['enforce', 'warn'])
      .default('enforce'),
    toggle('--mutate', 'make repairs', true),
    toggle('--mutate-token', 'let a repair mount a service account token', true),
    toggle('--read-secrets', 'read the Secrets that plugins take their settings from', false),
    new Option('--config <file>', 'rule severities and the contents of private images'),
    list('--namespaces', "Argo CD's namespaces; nothing is read outside them (default: any)"),
    list('--application-namespaces', 'other namespaces that hold Applications'),
  ]);
  addGroup(command, 'Controller (it needs a cluster):', [
    toggle('--controller', 'audit continuously, and report through Events and a gauge', false),
    toggle('--sidecars', 'build and update the sidecars that spec.x-sidecar asks for; implies --controller', false),
    duration('--audit-interval', 'time between audits when nothing that is watched changes', '5m', 1000),
    objectName('--lease', "elect the leader through this Lease, in the context's namespace").default('cmp-guard'),
  ]);
  addGroup(command, 'Cluster (without one, related objects such as ConfigMaps cannot be read):', clusterOptions());
  addGroup(command, 'Images:', [
    list('--image-registries', 'read images, and contact only these hosts for it (default: read none)'),
    new Option('--image-pull-secret-file <file>', 'the .dockerconfigjson of a pull Secret'),
    ...registryOptions(),
  ]);
  addGroup(command, 'Server:', [
    new Option('--host <address>', 'address to listen on; :: for all').default('127.0.0.1'),
    new Option('--port <port>', 'HTTPS port for reviews and probes').argParser(parsePort).default(8443),
    new Option('--metrics-port <port>', 'HTTP port for metrics and probes (default: none)').argParser(parsePort),
    duration('--shutdown-delay', 'how long to keep serving after SIGTERM', '0s', 0),
    new Option('--log-level <level>', 'lowest level to log').choices(['info', 'warn', 'error']).default('info'),
  ]);
  addGroup(command, 'Certificates (files, or a Secret):', [
    new Option('--tls-cert-file <file>', 'serving certificate, reloaded when it changes'),
    new Option('--tls-key-file <file>', 'its private key'),
    new Option('--tls-ca-file <file>', 'its CA certificate, to publish as the caBundle'),
    objectName('--tls-secret', "issue certificates and share them through this Secret, in the context's namespace"),
    list('--tls-names', 'DNS names or addresses for those certificates'),
    duration('--tls-lifetime', 'lifetime of those certificates', '90d', 20_000),
    duration('--tls-ca-lifetime', 'lifetime of their CA', '1825d', 20_000),
    duration('--tls-check-interval', 'time between checks of the files or Secret, and of the caBundle', '10s', 100),
    objectName(
      '--webhook-configuration',
      'keep the caBundle up to date in the two webhook configurations of this name',
    ),
    new Option('--client-ca-file <file>', 'accept reviews only from clients with a certificate from this CA'),
    list('--client-names', 'also require one of these common names in the client certificate'),
  ]);
}

export function clusterOptions(): Option[] {
  return [
    new Option('--kubeconfig <file>', 'reach the cluster with this kubeconfig'),
    new Option('--context <name>', 'the kubeconfig context to use'),
    toggle('--in-cluster', "reach the cluster with the Pod's service account", false),
    new Option('--service-account-dir <directory>', 'where its token is mounted, if not in the usual place'),
  ];
}

/** Every flag can also be given as CMP_GUARD_FLAG_NAME. */
export function addGroup(command: Command, heading: string, options: Option[]): void {
  for (const option of options) {
    command.addOption(option.env(`CMP_GUARD_${option.name().toUpperCase().replaceAll('-', '_')}`).helpGroup(heading));
  }
}

/** A boolean flag that takes a value. For a plain switch, commander reads the environment value "false" as true. */
function toggle(flag: string, description: string, fallback: boolean): Option {
  return new Option(`${flag} [true|false]`, description).default(fallback).argParser((text) => {
    if (text !== 'true' && text !== 'false') throw new InvalidArgumentError('It must be true or false.');
    return text === 'true';
  });
}

function list(flag: string, description: string): Option {
  return new Option(`${flag} <a,b>`, description).argParser((text) => {
    const items = text.split(',').map((item) => item.trim());
    if (items.includes('')) throw new InvalidArgumentError('It must be one or more names, separated by commas.');
    return items;
  });
}

function objectName(flag: string, description: string): Option {
  return new Option(`${flag} <name>`, description).argParser((text) => {
    if (!/^[a-z0-9][a-z0-9.-]{0,252}$/.test(text)) throw new InvalidArgumentError('It must be a Kubernetes name.');
    return text;
  });
}

function duration(flag: string, description: string, fallback: string, minMs: number): Option {
  return new Option(`${flag} <duration>`, description).default(parseDuration(fallback), fallback).argParser((text) => {
    const ms = parseDuration(text);
    if (ms === undefined) throw new InvalidArgumentError('It must be a duration such as 500ms, 10s, 1h30m or 90d.');
    if (ms < minMs) throw new InvalidArgumentError(`It must be at least ${minMs / 1000}s.`);
    return ms;
  });
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError(
    text.startsWith('tcp://')
      ? 'Kubernetes sets this variable for a Service named cmp-guard; give the Pod enableServiceLinks: false.'
      : 'It must be a number from 0 to 65535.',
  );
}
