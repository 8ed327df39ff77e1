import { UNKNOWN } from '../../text/unknown.ts';
import type { Fields } from '../fields.ts';
import { REPO_SERVER_PROGRAM, SERVER_PROGRAM, SOCKET_DIRECTORY } from '../paths.ts';

export const OFFICIAL_REPOSITORY = 'quay.io/argoproj/argocd';

/** The namespace that is assumed for objects that state none. */
export const USUAL_NAMESPACE = 'argocd';

/** A stand-in for the tag that an install manifest or a chart pins: an unknown release, but never `latest`. */
export const RELEASE_TAG = '<release>';

/** The pod's securityContext on OpenShift, which assigns a uid and an fsGroup where the manifests set none. */
export const ASSIGNED_USER = { runAsUser: UNKNOWN, fsGroup: UNKNOWN };

export function suggestsOpenShift(namespace: string, image: string): boolean {
  return namespace.startsWith('openshift') || image.startsWith('registry.redhat.io/openshift');
}

interface StockOptions {
  image: string;
  /** The name of the repo-server's container. */
  main: string;
  /** Whether copyutil makes argocd-cmp-server a link to argocd, as from Argo CD 3.3 on. Undefined if it may. */
  linksServer: boolean | undefined;
}

/** Argo CD v3.2.0 and v3.5.1, manifests/base/repo-server/argocd-repo-server-deployment.yaml. */
export function copyCommand(linksServer: boolean | undefined): Fields {
  const [source, binary, server] = [
    '/usr/local/bin/argocd',
    '/var/run/argocd/argocd',
    `/var/run/argocd/${SERVER_PROGRAM}`,
  ];
  if (linksServer === false) return { command: ['/bin/cp', '-n', source, server] };
  // Two copies allow whatever works with either layout.
  if (linksServer === undefined)
    return { command: ['sh', '-c', `/bin/cp ${source} ${binary} && /bin/cp ${source} ${server}`] };
  return { command: ['sh', '-c'], args: [`/bin/cp ${source} ${binary} && /bin/ln -sf ${binary} ${server}`] };
}

/**
 * A new copy of the repo-server pod spec that the upstream manifests, the Helm chart and the operator share.
 * Argo CD v3.5.1, manifests/base/repo-server/argocd-repo-server-deployment.yaml.
 */
export function stockPodSpec({
  image,
  main,
  linksServer,
}: StockOptions): Fields & { containers: [Fields]; initContainers: [Fields]; volumes: Fields[] } {
  const securityContext = { runAsNonRoot: true, readOnlyRootFilesystem: true };
  const volumes: [name: string, mountPath: string, source: Fields][] = [
    ['ssh-known-hosts', '/app/config/ssh', { configMap: { name: 'argocd-ssh-known-hosts-cm' } }],
    ['tls-certs', '/app/config/tls', { configMap: { name: 'argocd-tls-certs-cm' } }],
    ['gpg-keys', '/app/config/gpg/source', { configMap: { name: 'argocd-gpg-keys-cm' } }],
    ['gpg-keyring', '/app/config/gpg/keys', { emptyDir: {} }],
    [
      'argocd-repo-server-tls',
      '/app/config/reposerver/tls',
      { secret: { secretName: 'argocd-repo-server-tls', optional: true } },
    ],
    ['tmp', '/tmp', { emptyDir: {} }],
    ['helm-working-dir', '/helm-working-dir', { emptyDir: {} }],
    ['plugins', SOCKET_DIRECTORY, { emptyDir: {} }],
  ];
  return {
    initContainers: [
      {
        name: 'copyutil',
        image,
        ...copyCommand(linksServer),
        securityContext: { ...securityContext },
        volumeMounts: [{ name: 'var-files', mountPath: '/var/run/argocd' }],
      },
    ],
    containers: [
      {
        name: main,
        image,
        command: [REPO_SERVER_PROGRAM],
        securityContext,
        volumeMounts: volumes.map(([name, mountPath]) => ({ name, mountPath })),
      },
    ],
    volumes: [...volumes.map(([name, , source]) => ({ name, ...source })), { name: 'var-files', emptyDir: {} }],
  };
}

export const STOCK_VOLUMES: ReadonlySet<unknown> = new Set(
  stockPodSpec({ image: '', main: '', linksServer: false }).volumes.map(({ name }) => name),
);

export function deploymentBody(name: string, spec: Fields): Fields {
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec: { template: { metadata: {}, spec } } };
}
