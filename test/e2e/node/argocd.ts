// The least of Argo CD that syncs an Application, without the repo-server, which each test brings.
import { deployment, manifest, officialImage } from '../../../src/rules/examples/fixture.ts';
import { ARGO_CRDS, argoCrd } from '../../cluster/support/argo-crds.ts';
import { eventually } from '../../support/eventually.ts';
import { succeed } from '../../support/processes.ts';
import { apply, createNamespace } from './client.ts';
import { NODE_ADDRESS } from './layout.ts';

export const REDIS_ADDRESS = `${NODE_ADDRESS}:6379`;
export const REDIS_FLAG = `--redis=${REDIS_ADDRESS}`;

/** What Argo CD's own manifests give each container. */
export const RESTRICTED = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

const CONTROLLER = 'argocd-application-controller';

/** The node's DNS has no Services, so the repo-server's has a fixed address. */
export interface Place {
  namespace: string;
  address: string;
}

export const inNamespace = (namespace: string, objects: any[]) =>
  objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));

const partOfArgocd = (object) => ({
  ...object,
  metadata: { ...object.metadata, labels: { 'app.kubernetes.io/part-of': 'argocd' } },
});

const controller = ({ namespace, address }: Place) => [
  partOfArgocd(manifest('ConfigMap', 'argocd-cm', {})),
  partOfArgocd(manifest('Secret', 'argocd-secret', { stringData: { 'server.secretkey': 'unused' } })),
  manifest('ServiceAccount', CONTROLLER, {}),
  manifest('ClusterRoleBinding', `controller-of-${namespace}`, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', name: CONTROLLER, namespace }],
  }),
  deployment(CONTROLLER, {
    serviceAccountName: CONTROLLER,
    terminationGracePeriodSeconds: 0,
    containers: [
      {
        name: 'controller',
        image: officialImage(),
        args: [CONTROLLER, REDIS_FLAG, `--repo-server=${address}:8081`],
        securityContext: RESTRICTED,
      },
    ],
  }),
];

/** The CRDs, the project and the Service. They are enough beside Argo CD's Helm chart. */
export async function prepareArgocd({ namespace, address }: Place): Promise<void> {
  await createNamespace(namespace);
  await succeed(apply([...ARGO_CRDS.items, argoCrd('AppProject', ['v1alpha1'], {})]));
  const spec = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] };
  const project = { ...manifest('AppProject', 'default', { spec }), apiVersion: 'argoproj.io/v1alpha1' };
  const service = manifest('Service', 'repo-server-by-address', {
    spec: { clusterIP: address, selector: { 'app.kubernetes.io/name': 'argocd-repo-server' }, ports: [{ port: 8081 }] },
  });
  // The new kinds are served a moment after their definitions are stored.
  await eventually(() => succeed(apply(inNamespace(namespace, [project, service]))));
}

export async function installArgocd(place: Place = { namespace: 'argocd', address: '10.96.0.81' }): Promise<void> {
  await prepareArgocd(place);
  await succeed(apply(inNamespace(place.namespace, controller(place))));
}
