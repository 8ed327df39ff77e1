import type { Fields } from '../../model/fields.ts';
import { CONFIG_DIRECTORY, SOCKET_DIRECTORY } from '../../model/paths.ts';
import { toYaml } from '../../yaml/write.ts';

/** How an example or a test differs from a working Argo CD with one plugin, named "render". */
export interface Fixture {
  /** The tag of the official image. */
  version?: string;
  /** A list is the command itself; a string runs under `bash -c`. */
  generate?: string | string[];
  /** More fields of the plugin's `spec`. */
  spec?: Fields;
  /** More keys of its ConfigMap. The definition is `render.yaml`. */
  files?: Record<string, string>;
  /** The sidecar's image, variables and further mounts. */
  image?: string;
  env?: Record<string, string>;
  mounts?: Fields[];
  without?: ('copyutil' | 'sidecar' | 'server' | 'socket' | 'config' | 'tmp')[];
  /** Programs that an init container downloads, and the sidecar mounts onto its PATH. */
  tools?: string[];
  /** Replaces the script of that init container, which mounts the volume `tools` at /tools. */
  install?: string;
  /** Fields that override those of the init container, the sidecar, the repo-server container and the pod spec. */
  installer?: Fields;
  sidecar?: Fields;
  main?: Fields;
  pod?: Fields;
  volumes?: Fields[];
  containers?: Fields[];
  /** Adds an Application with these fields in its source and its spec. */
  source?: Fields;
  application?: Fields;
  applicationNamespace?: string;
  objects?: Fields[];
  /** The config file's `images`, for a rule that needs an image's contents. */
  images?: Fields[];
  /** What the cluster holds before this is applied, for a rule about a change. */
  earlier?: Fixture;
}

const API_VERSIONS: Record<string, string> = {
  Deployment: 'apps/v1',
  Application: 'argoproj.io/v1alpha1',
  ConfigManagementPlugin: 'argoproj.io/v1alpha1',
};

export function manifest(kind: string, name: string, fields: Fields, namespace: string = 'argocd'): Fields {
  const apiVersion = API_VERSIONS[kind] ?? (kind.includes('Role') ? 'rbac.authorization.k8s.io/v1' : 'v1');
  return { apiVersion, kind, metadata: kind.startsWith('Cluster') ? { name } : { name, namespace }, ...fields };
}

export function deployment(name: string, spec: Fields, replicas: number = 1): Fields {
  const labels = { 'app.kubernetes.io/name': name };
  return manifest('Deployment', name, {
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
}

export function officialImage(version: string = 'v3.1.5'): string {
  return `quay.io/argoproj/argocd:${version}`;
}

export function definitionText(name: string, spec: Fields): string {
  return toYaml({ apiVersion: 'argoproj.io/v1alpha1', kind: 'ConfigManagementPlugin', metadata: { name }, spec });
}

export function variables(env: Record<string, string>): Fields[] {
  return Object.entries(env).map(([name, value]) => ({ name, value }));
}

export const SOCKET_MOUNT = { name: 'plugins', mountPath: SOCKET_DIRECTORY };

export function configMount(subPath: string): Fields {
  return { name: 'definitions', mountPath: `${CONFIG_DIRECTORY}/plugin.yaml`, subPath };
}

function initContainers({ version, without = [], tools = [], install, installer }: Fixture): Fields[] {
  const copyutil = {
    name: 'copyutil',
    image: officialImage(version),
    command: ['cp', '-n', '/usr/local/bin/argocd', '/var/run/argocd/argocd-cmp-server'],
    volumeMounts: [{ name: 'var-files', mountPath: '/var/run/argocd' }],
  };
  const script =
    install ??
    tools.map((tool) => `curl -fsSL -o /tools/${tool} https://example.com/${tool}\nchmod +x /tools/${tool}\n`).join('');
  const download = { name: 'download', image: 'curlimages/curl:8.11.1', command: ['sh', '-ec'], args: [script] };
  return [
    ...(without.includes('copyutil') ? [] : [copyutil]),
    ...(script ? [{ ...download, volumeMounts: [{ name: 'tools', mountPath: '/tools' }], ...installer }] : []),
  ];
}

export function sidecarOf({ version, image, env, mounts = [], without = [], tools = [], sidecar }: Fixture): Fields {
  const usual = {
    server: { name: 'var-files', mountPath: '/var/run/argocd' },
    socket: SOCKET_MOUNT,
    config: configMount('render.yaml'),
    tmp: { name: 'render-tmp', mountPath: '/tmp' },
  };
  return {
    name: 'render',
    image: image ?? officialImage(version),
    command: ['/var/run/argocd/argocd-cmp-server'],
    ...(env && { env: variables(env) }),
    securityContext: { runAsUser: 999 },
    volumeMounts: [
      ...Object.entries(usual).flatMap(([part, mount]) => (without.some((left) => left === part) ? [] : [mount])),
      ...tools.map((tool) => ({ name: 'tools', mountPath: `/usr/local/bin/${tool}`, subPath: tool })),
      ...mounts,
    ],
    ...sidecar,
  };
}

function repoServer(fixture: Fixture): Fields {
  const main = {
    name: 'repo-server',
    image: officialImage(fixture.version),
    command: ['argocd-repo-server'],
    volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }, SOCKET_MOUNT],
    ...fixture.main,
  };
  const scratch = ['var-files', 'plugins', 'tmp', 'render-tmp', ...(fixture.tools || fixture.install ? ['tools'] : [])];
  return deployment('argocd-repo-server', {
    serviceAccountName: 'argocd-repo-server',
    automountServiceAccountToken: false,
    initContainers: initContainers(fixture),
    containers: [
      main,
      ...(fixture.without?.includes('sidecar') ? [] : [sidecarOf(fixture)]),
      ...(fixture.containers ?? []),
    ],
    volumes: [
      ...scratch.map((name) => ({ name, emptyDir: {} })),
      { name: 'definitions', configMap: { name: 'plugins' } },
      ...(fixture.volumes ?? []),
    ],
    ...fixture.pod,
  });
}

export function render(fixture: Fixture): Fields[] {
  const { generate = ['kustomize', 'build', '.'], source } = fixture;
  const command = typeof generate === 'string' ? { command: ['bash', '-c'], args: [generate] } : { command: generate };
  const data = { 'render.yaml': definitionText('render', { generate: command, ...fixture.spec }), ...fixture.files };
  const spec = {
    project: 'default',
    source: { repoURL: 'https://git.example.com/deploy.git', path: 'shop', ...source },
    destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
    ...fixture.application,
  };
  const application = source ? [manifest('Application', 'shop', { spec }, fixture.applicationNamespace)] : [];
  return [manifest('ConfigMap', 'plugins', { data }), ...(fixture.objects ?? []), repoServer(fixture), ...application];
}

export function renderYaml(fixture: Fixture): string {
  const manifests = render(fixture)
    .map((object) => toYaml(object))
    .join('---\n');
  if (fixture.earlier) return `# Check this with --cluster, where the plugin is served as "render".\n${manifests}`;
  if (!fixture.images) return manifests;
  const config = toYaml({ images: fixture.images }, 7).trimEnd().replaceAll(/^/gm, '# ');
  return `# Check this with --read-images, or with this file as --config:\n${config}\n${manifests}`;
}
