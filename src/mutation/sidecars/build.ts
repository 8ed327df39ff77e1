// The one pure function from a definition's spec.x-sidecar to its sidecar, init containers and volumes.

import { dig, type Fields, textOf } from '../../model/fields.ts';
import { CONFIG_DIRECTORY, isWithin, SERVER_DIRECTORY, SERVER_PROGRAM, TOKEN_DIRECTORY } from '../../model/paths.ts';
import { type SidecarRequest, type Tool, TOOL_DIRECTORY } from '../../model/plugin/sidecar-request.ts';
import type { Named, VolumeMount } from '../../model/pod/items.ts';
import { resolvePath } from '../../text/path.ts';
import { quote } from '../../text/quote.ts';
import type { Addition } from '../addition.ts';
import { TOKEN_PROJECTION } from '../repairs/token.ts';
import { isProxyVariable, type SidecarHost } from './host.ts';
import type { Names } from './names.ts';
import { keysBeside, type Requested } from './requests.ts';
import { copyCommand, DOWNLOAD_IMAGE, downloadCommand, STAGING_DIRECTORY } from './tools.ts';

/** The user of Argo CD's image. Argo CD v3.5.1, Dockerfile. */
const ARGOCD_USER = 999;
const ARGOCD_BINARY = '/usr/local/bin/argocd';
const HOME_DIRECTORY = '/home/cmp';
const EMPTY_DIR = { emptyDir: {} };
const CA_VARIABLES = new Set(['CURL_CA_BUNDLE', 'SSL_CERT_FILE']);

/** Why a valid request cannot be met in one workload. */
export interface Obstacle {
  reason: string;
  fix: string;
}

export function obstacleTo(
  { volumes = [], volumeMounts = [], resources }: SidecarRequest,
  host: SidecarHost,
): Obstacle | undefined {
  if (!host.socketMount)
    return {
      reason: 'the repo-server mounts no volume where it looks for the sockets of plugins',
      fix: "Mount an emptyDir there, as Argo CD's own manifests do.",
    };
  if (resources && host.sharesResources)
    return {
      reason: 'the Pod sets its resources as a whole',
      fix: 'Remove resources: the sidecar shares those of the Pod.',
    };
  for (const { name } of volumeMounts.filter((mount) => !volumes.some((own) => own.name === mount.name))) {
    const volume = host.volumes.get(name);
    if (!volume) return { reason: `it mounts volume ${quote(name)}, which is not declared`, fix: 'Add it to volumes.' };
    if (dig(volume.ref.object.body, ...volume.ref.path, 'hostPath'))
      return { reason: `it mounts volume ${quote(name)}, which is a hostPath`, fix: 'Write the sidecar by hand.' };
  }
  return undefined;
}

/** The later of two variables with one name wins. */
function distinct(variables: readonly Named[]): Named[] {
  return variables.filter(({ name }, index) => variables.findLastIndex((other) => other.name === name) === index);
}

class SidecarBuilder {
  readonly additions: Addition[] = [];
  private readonly request: SidecarRequest;
  private readonly name: string;
  /** The mounts that the definition asks for. */
  private readonly requestedMounts: VolumeMount[];

  constructor(
    private readonly requested: Requested,
    private readonly host: SidecarHost,
    private readonly names: Names,
  ) {
    this.request = requested.request;
    this.name = names.take(requested.containerName);
    const { volumes = [], volumeMounts = [] } = this.request;
    const renamed = new Map(volumes.map(({ name, ...source }) => [name, this.addVolume(name, source)]));
    this.requestedMounts = volumeMounts.map((mount) => ({ ...mount, name: renamed.get(mount.name) ?? mount.name }));
  }

  addSidecar(): void {
    const { request, host } = this;
    const { env = [], envFrom = [], tools = [] } = request;
    const setsHome = env.some(({ name }) => name === 'HOME');
    const volumeMounts = [
      { name: host.serverVolume ?? this.addServerCopy(), mountPath: SERVER_DIRECTORY },
      host.socketMount,
      { name: this.addVolume('config', this.configSource()), mountPath: CONFIG_DIRECTORY },
      ...this.scratchMount('tmp', '/tmp'),
      ...(setsHome ? [] : this.scratchMount('home', HOME_DIRECTORY)),
      ...tools.map((tool) => this.addTool(tool)),
      ...this.tokenMount(),
      ...this.requestedMounts,
    ];
    const item = this.container(this.name, request.image ?? host.image, {
      command: [`${SERVER_DIRECTORY}/${SERVER_PROGRAM}`],
      env: distinct([{ name: 'HOME', value: HOME_DIRECTORY }, ...host.proxyVariables, ...env]),
      ...(envFrom.length > 0 && { envFrom }),
      volumeMounts,
    });
    this.additions.push({ list: 'containers', item });
  }

  private addVolume(purpose: string, source: Fields): string {
    const name = this.names.take(`${this.name}-${purpose}`);
    this.additions.push({ list: 'volumes', item: { name, ...source } });
    return name;
  }

  /** Adds a volume, and an init container of the same name that fills it. */
  private addFilledVolume(
    purpose: string,
    image: string,
    mountPath: string,
    fields: Fields,
    more: VolumeMount[] = [],
  ): string {
    const name = this.addVolume(purpose, EMPTY_DIR);
    const volumeMounts = [{ name, mountPath }, ...more];
    this.additions.push({ list: 'initContainers', item: this.container(name, image, { ...fields, volumeMounts }) });
    return name;
  }

  private addServerCopy(): string {
    const copy = copyCommand(ARGOCD_BINARY, `${SERVER_DIRECTORY}/${SERVER_PROGRAM}`);
    return this.addFilledVolume('server', this.host.image, SERVER_DIRECTORY, copy);
  }

  private addTool(tool: Tool): VolumeMount {
    const { name, image, path } = tool;
    const volume = image
      ? this.addFilledVolume(name, image, STAGING_DIRECTORY, copyCommand(textOf(path), `${STAGING_DIRECTORY}/${name}`))
      : this.addDownload(tool);
    return { name: volume, mountPath: `${TOOL_DIRECTORY}/${name}`, subPath: name, readOnly: true };
  }

  /** A download gets the sidecar's proxy and CA bundle, and none of its other variables and volumes. */
  private addDownload(tool: Tool): string {
    const { env: given = [], downloadImage = DOWNLOAD_IMAGE } = this.request;
    const bundles = given.filter(({ name }) => CA_VARIABLES.has(name));
    const mounts = this.requestedMounts.filter(({ mountPath }) =>
      bundles.some(({ value }) => isWithin(textOf(value), resolvePath('', mountPath))),
    );
    const network = [
      ...this.host.proxyVariables,
      ...given.filter(isProxyVariable),
      ...(mounts.length > 0 ? bundles : []),
    ];
    const { command, env } = downloadCommand(tool, network);
    const fields = { command, env: distinct(env) };
    return this.addFilledVolume(tool.name, downloadImage, STAGING_DIRECTORY, fields, mounts);
  }

  private configSource(): Fields {
    const { configMap, key } = this.requested;
    const items = [
      { key, path: 'plugin.yaml' },
      ...keysBeside(this.requested).map((each) => ({ key: each, path: each })),
    ];
    return { configMap: { name: configMap.name, defaultMode: 0o755, ...(key !== 'plugin.yaml' && { items }) } };
  }

  private scratchMount(purpose: string, mountPath: string): VolumeMount[] {
    const isReplaced = this.requestedMounts.some((mount) => resolvePath('', mount.mountPath) === mountPath);
    return isReplaced ? [] : [{ name: this.addVolume(purpose, EMPTY_DIR), mountPath }];
  }

  /**
   * Kubernetes mounts no token in a container that has a mount at that path, so an empty volume withholds it
   * (plugin/pkg/admission/serviceaccount/admission.go). With no `token` field, the repair of token-missing decides.
   */
  private tokenMount(): VolumeMount[] {
    const { token } = this.request;
    if (token === undefined) return [];
    const name = token ? this.addVolume('token', TOKEN_PROJECTION) : this.addVolume('no-token', EMPTY_DIR);
    return [{ name, mountPath: TOKEN_DIRECTORY, readOnly: true }];
  }

  private container(name: string, image: string, fields: Fields): Named {
    const resources = this.request.resources ?? this.host.resources;
    const imagePullPolicy = this.pullPolicyOf(image);
    return {
      name,
      image,
      ...(imagePullPolicy && { imagePullPolicy }),
      ...fields,
      ...(resources && { resources }),
      securityContext: this.securityContextFor(image),
      // The end of the log then shows in the Pod's status.
      terminationMessagePolicy: 'FallbackToLogsOnError',
    };
  }

  /** The API server's default depends on the tag, and would outlive a change of it (pkg/apis/core/v1/defaults.go). */
  private pullPolicyOf(image: string): string | undefined {
    if (this.request.imagePullPolicy) return this.request.imagePullPolicy;
    if (image === this.host.image) return this.host.imagePullPolicy;
    return /(?:^|\/)[^:@/]+$|:latest(?:@|$)/.test(image) ? 'Always' : undefined;
  }

  /** The restricted Pod Security level. The socket is its owner's alone, so the user is the repo-server's. */
  private securityContextFor(image: string): Fields {
    const { user, assignsUser, hasNonRootImage } = this.host;
    const isSettled = assignsUser || (hasNonRootImage && image === this.host.image);
    const {
      runAsUser = user ?? (isSettled ? undefined : ARGOCD_USER),
      runAsGroup,
      readOnlyRootFilesystem = true,
    } = this.request.securityContext ?? {};
    return {
      runAsNonRoot: true,
      ...(runAsUser !== undefined && { runAsUser }),
      ...(runAsGroup !== undefined && { runAsGroup }),
      readOnlyRootFilesystem,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    };
  }
}

/** The request must have no obstacle. The sidecar is the last addition. */
export function buildSidecar(requested: Requested, host: SidecarHost, names: Names): Addition[] {
  const builder = new SidecarBuilder(requested, host, names);
  builder.addSidecar();
  return builder.additions;
}
