import { UNKNOWN } from '../../text/unknown.ts';
import { setKey } from '../../yaml/node.ts';
import { FieldNames, type PodField } from '../field-names.ts';
import { dig, type Fields, isMap, listOf, mapOf, textOf } from '../fields.ts';
import { isOperatorOwned, type KubeObject, objectOf } from '../object.ts';
import { REPO_SERVER_PROGRAM } from '../paths.ts';
import type { Provenance } from '../provenance.ts';
import { parseVersion } from '../version.ts';
import { LEGACY_PLUGINS_KEY } from './installation.ts';
import { ASSIGNED_USER, deploymentBody, OFFICIAL_REPOSITORY, stockPodSpec, suggestsOpenShift } from './stock.ts';

const OPERATOR_FIELDS: Record<PodField, string> = {
  volumes: 'spec.repo.volumes of the ArgoCD resource',
  containers: 'spec.repo.sidecarContainers',
  initContainers: 'spec.repo.initContainers',
  automountServiceAccountToken: 'spec.repo.mountsatoken',
};

class OperatorNames extends FieldNames {
  override readonly podSpecKeys = ['spec', 'repo'];

  override podListKey(list: string): string {
    return list === 'containers' ? 'sidecarContainers' : list;
  }

  override repoServerImage(): undefined {
    return undefined;
  }

  override podField(field: PodField): string {
    return OPERATOR_FIELDS[field];
  }
}

/** Unless the resource names an image, the operator chooses one. On OpenShift that is not the official image. */
function imageOf(spec: Fields, repo: Fields): string {
  const repository = textOf(repo.image) || textOf(spec.image);
  const version = textOf(repo.version) || textOf(spec.version);
  if (!repository) return version.startsWith('v') ? `${OFFICIAL_REPOSITORY}:${version}` : UNKNOWN;
  return version ? `${repository}${version.startsWith('sha256:') ? '@' : ':'}${version}` : repository;
}

function isForOpenShift({ body, namespace }: KubeObject, image: string): boolean {
  const hasRoute =
    dig(body.spec, 'server', 'route', 'enabled') === true || dig(body.spec, 'sso', 'dex', 'openShiftOAuth') === true;
  return hasRoute || suggestsOpenShift(namespace, image);
}

function settingsOf(spec: Fields, provenance: Provenance): Fields {
  const data: Fields = {};
  const take = (key: string, from: Fields, field: string): void => {
    if (dig(from, field) === undefined) return;
    setKey(data, key, from[field]);
    provenance.recordField(data, key, from, field);
  };
  take('kustomize.buildOptions', spec, 'kustomizeBuildOptions');
  take(LEGACY_PLUGINS_KEY, spec, LEGACY_PLUGINS_KEY);
  for (const key of Object.keys(mapOf(spec.extraConfig))) take(key, mapOf(spec.extraConfig), key);
  return { data };
}

/**
 * The repo-server Deployment and the argocd-cm that the operator creates for an ArgoCD resource.
 * argocd-operator v0.18.0, controllers/argocd/repo_server.go and configmap.go.
 */
export function expandOperatorResource(resource: KubeObject, provenance: Provenance): KubeObject[] {
  const spec = mapOf(resource.body.spec);
  const repo = mapOf(spec.repo);
  provenance.register(resource.body, resource.body);
  const image = imageOf(spec, repo);
  const pod = stockPodSpec({ image, main: REPO_SERVER_PROGRAM, linksServer: false });
  const [main] = pod.containers;
  const withImage = (container: unknown): unknown => {
    if (!isMap(container) || container.image) return container;
    const filled = provenance.recordObject({ ...container, image }, container);
    for (const key of Object.keys(container)) provenance.recordField(filled, key, container);
    return filled;
  };
  // The operator has no helm-working-dir, and drops its own /tmp when the user mounts one.
  const dropped = [
    'helm-working-dir',
    ...(listOf(repo.volumeMounts).some((mount) => dig(mount, 'mountPath') === '/tmp') ? ['tmp'] : []),
  ];
  const kept = (items: unknown): unknown[] =>
    listOf(items).filter((item) => !dropped.includes(textOf(dig(item, 'name'))));
  Object.assign(main, {
    env: repo.env,
    resources: repo.resources,
    volumeMounts: [...kept(main.volumeMounts), ...listOf(repo.volumeMounts)],
  });
  const podSpec = provenance.recordObject(
    {
      serviceAccountName: repo.serviceaccount,
      automountServiceAccountToken: repo.mountsatoken ?? false,
      ...(isForOpenShift(resource, image) && { securityContext: ASSIGNED_USER }),
      nodeSelector: dig(spec.nodePlacement, 'nodeSelector'),
      initContainers: [...pod.initContainers, ...listOf(repo.initContainers).map(withImage)],
      containers: [main, ...listOf(repo.sidecarContainers).map(withImage)],
      volumes: [...kept(pod.volumes), ...listOf(repo.volumes)],
    },
    repo,
  );
  provenance.recordField(podSpec, 'automountServiceAccountToken', repo, 'mountsatoken');
  const body = provenance.recordObject(deploymentBody(`${resource.name}-repo-server`, podSpec), resource.body);
  Object.assign(mapOf(body.metadata), { annotations: dig(resource.body, 'metadata', 'annotations') });
  Object.assign(mapOf(dig(body, 'spec', 'template', 'metadata')), {
    annotations: repo.annotations,
    labels: repo.labels,
  });
  const settings = provenance.recordObject(
    { metadata: { ...mapOf(body.metadata), name: 'argocd-cm' }, ...settingsOf(spec, provenance) },
    resource.body,
  );
  const objects = [
    objectOf('Deployment', body, resource.namespace),
    objectOf('ConfigMap', settings, resource.namespace),
  ];
  return objects.slice(repo.enabled === false ? 1 : 0).map((object) => ({
    ...object,
    derived: {
      ...resource.derived,
      shownAs: resource,
      byOperator: true,
      // This API came with Argo CD 2.8, and its operator ignores configManagementPlugins (api/v1beta1/argocd_types.go).
      oldestArgocd: resource.body.apiVersion === 'argoproj.io/v1beta1' ? parseVersion('2.8') : undefined,
      fieldNames: new OperatorNames(),
      origin: provenance.originsIn(object.body),
    },
  }));
}

/** The operator reverts edits to its objects, so messages about them name the fields of the ArgoCD resource. */
export function withOperatorWording(object: KubeObject): KubeObject {
  return isOperatorOwned(object) ? { ...object, derived: { fieldNames: new OperatorNames() } } : object;
}
