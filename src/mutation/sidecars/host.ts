// What a generated sidecar takes from the repo-server. All of it is read from the pod spec, and none from images, so the
// result does not change when an image becomes known.

import { socketDirectory } from '../../model/argocd/plugin-server.ts';
import { suggestsOpenShift } from '../../model/argocd/stock.ts';
import type { Workload } from '../../model/argocd/workload.ts';
import { dig, type Fields, isMap, listOf, textOf } from '../../model/fields.ts';
import { SERVER_DIRECTORY, SERVER_PROGRAM, SOCKET_DIRECTORY } from '../../model/paths.ts';
import type { Container } from '../../model/pod/container.ts';
import type { Named, VolumeMount } from '../../model/pod/items.ts';
import type { Volume } from '../../model/pod/volume.ts';
import { isKnown, UNKNOWN } from '../../text/unknown.ts';

export interface SidecarHost {
  image: string;
  imagePullPolicy: string | undefined;
  resources: Fields | undefined;
  /** The Pod has resources as a whole, and Kubernetes refuses it if its containers ask for more. */
  sharesResources: boolean;
  /** The uid that the manifests give the repo-server, unless that is root. */
  user: number | undefined;
  /** The platform gives every container its uid, and refuses any other. */
  assignsUser: boolean;
  /** The kubelet has verified that the user of the repo-server's image is a number, and not root. */
  hasNonRootImage: boolean;
  proxyVariables: Named[];
  /** Undefined when the repo-server has no volume for the plugins' sockets. */
  socketMount: VolumeMount | undefined;
  /** The volume into which an init container copies the plugin server. */
  serverVolume: string | undefined;
  volumes: ReadonlyMap<string, Volume>;
}

// OpenShift puts it into every namespace (openshift/kubernetes, servicecacertpublisher/publisher.go).
const OPENSHIFT_CONFIG_MAP = 'openshift-service-ca.crt';

export function isProxyVariable({ name }: Named): boolean {
  return /^(?:https?|all|no)_proxy$/i.test(name);
}

function resourcesIn({ resources }: Fields): Fields | undefined {
  return isMap(resources) && Object.keys(resources).length > 0 ? resources : undefined;
}

function serverVolumeOf({ podContainers }: Container): string | undefined {
  const copier = podContainers.find(
    (each) =>
      each.isInit && each.writtenArgv().some(({ text }) => text.includes(`${SERVER_DIRECTORY}/${SERVER_PROGRAM}`)),
  );
  return copier?.mounts.find(({ path, subPath, volume }) => path === SERVER_DIRECTORY && !subPath && volume)?.name;
}

function socketMountOf(container: Container, { repoServer }: Workload): VolumeMount | undefined {
  const { path } = socketDirectory(repoServer?.call.scope ?? container.scope(), container);
  const location = isKnown(path) ? container.locate(path) : undefined;
  if (!location?.mount.volume) return undefined;
  const subPath = location.inVolume.slice(1);
  return { name: location.mount.name, mountPath: SOCKET_DIRECTORY, ...(subPath && { subPath }) };
}

/** Undefined when the lookup that tells failed. */
function assignsUser(container: Container): boolean | undefined {
  const { pod, declaredUser, imageName } = container;
  if (declaredUser !== undefined) return false;
  if (container.security('runAsUser') === UNKNOWN || suggestsOpenShift(pod.object.namespace, imageName)) return true;
  const sign = pod.relatedObject('ConfigMap', OPENSHIFT_CONFIG_MAP);
  return sign.state === 'unknown' && sign.reason ? undefined : sign.state === 'present';
}

/** Undefined when the workload is no repo-server, or a lookup failed. */
export function hostOf(workload: Workload): SidecarHost | undefined {
  const container = workload.presumedRepoServer;
  if (!container) return undefined;
  const { fields, declaredUser } = container;
  const isAssigned = assignsUser(container);
  if (isAssigned === undefined) return undefined;
  const sharesResources = resourcesIn(container.pod.spec) !== undefined;
  const variables = listOf(fields.env).filter((each): each is Named => typeof dig(each, 'name') === 'string');
  return {
    image: container.imageName,
    imagePullPolicy: textOf(fields.imagePullPolicy) || undefined,
    resources: sharesResources ? undefined : resourcesIn(fields),
    sharesResources,
    user: declaredUser || undefined,
    assignsUser: isAssigned,
    hasNonRootImage: declaredUser === undefined && container.security('runAsNonRoot') === true,
    // Of two variables with one name, the container gets the later.
    proxyVariables: [...new Map(variables.filter(isProxyVariable).map((each) => [each.name, each])).values()],
    socketMount: socketMountOf(container, workload),
    serverVolume: serverVolumeOf(container),
    volumes: container.pod.volumes,
  };
}
