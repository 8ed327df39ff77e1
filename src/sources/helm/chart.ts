import { ASSIGNED_USER, OFFICIAL_REPOSITORY, RELEASE_TAG, stockPodSpec } from '../../model/argocd/stock.ts';
import { SECRET_TYPE_LABEL } from '../../model/argocd/repositories.ts';
import { dig, type Fields, isMap, listOf, mapOf, textOf } from '../../model/fields.ts';
import type { Kind } from '../../model/object.ts';
import { PLUGIN_KIND } from '../../model/plugin/load.ts';
import type { Provenance } from '../../model/provenance.ts';
import { UNKNOWN } from '../../text/unknown.ts';
import { words } from '../../text/words.ts';
import { setKey } from '../../yaml/node.ts';
import { toYaml } from '../../yaml/write.ts';
import { markTemplatesUnknown } from '../files/document.ts';
import { Merger } from '../files/merge.ts';
import type { ChartVersion, Feature } from './chart-version.ts';
import { evaluateImage } from './image-template.ts';

const RBAC_GROUP = 'rbac.authorization.k8s.io';
const HELM_HOMES = ['CACHE', 'CONFIG', 'DATA'].map((kind) => ({
  name: `HELM_${kind}_HOME`,
  value: '/helm-working-dir',
}));

function concatLists(...lists: unknown[]): unknown[] {
  return lists.flatMap((list) => listOf(list));
}

function hasKeys(value: unknown): boolean {
  return Object.keys(mapOf(value)).length > 0;
}

/**
 * Models what the argo-cd Helm chart renders from a user's values, for the parts that matter to plugins.
 * The template names below are those of chart 10.1.1, in argoproj/argo-helm, charts/argo-cd/templates/.
 */
export class Chart {
  private readonly global: Fields;
  private readonly fullName: string;

  constructor(
    private readonly values: Fields,
    private readonly version: ChartVersion,
    release: string,
    private readonly namespace: string,
    private readonly provenance: Provenance,
  ) {
    this.global = mapOf(values.global);
    // `argo-cd.fullname` in _common.tpl. The chart's values.yaml sets nameOverride to argocd.
    const name = values.nameOverride === undefined ? 'argocd' : textOf(values.nameOverride) || 'argo-cd';
    const fullName = textOf(values.fullnameOverride) || (release.includes(name) ? release : `${release}-${name}`);
    this.fullName = fullName.slice(0, 63).replace(/-$/, '');
  }

  /** Fills in the images of sidecars and init containers, and makes every other template expression unknown. */
  evaluateTemplates(): void {
    const { repoServer, server, global, configs } = this.values;
    const containers = this.given(
      'containerTemplates',
      concatLists(dig(repoServer, 'extraContainers'), dig(repoServer, 'initContainers')),
    );
    for (const container of listOf(containers).filter(isMap))
      if (typeof container.image === 'string')
        container.image = evaluateImage(container.image, (name) => this.resolve(name));
    for (const part of [repoServer, server, global, dig(configs, 'cmp')]) markTemplatesUnknown(part);
  }

  private resolve(name: string): string | undefined {
    const appVersion = this.version.argocdRelease ? `v${this.version.argocdRelease}` : RELEASE_TAG;
    if (name === '.Chart.AppVersion') return appVersion;
    if (name === 'argo-cd.defaultTag') return this.resolve('.Values.global.image.tag') || appVersion;
    const [, root, ...path] = name.split('.');
    const written = root === 'Values' ? dig(this.values, ...path) : undefined;
    if (typeof written === 'string' || typeof written === 'number') return String(written);
    // The defaults in the chart's values.yaml.
    if (name === '.Values.global.image.repository') return OFFICIAL_REPOSITORY;
    return /^\.Values\.(?:global|repoServer|server|controller)\.image\.(?:repository|tag)$/.test(name) ? '' : undefined;
  }

  /** A value, unless the chart is too old to read it. */
  private given(feature: Feature, value: unknown): unknown {
    return this.version.has(feature) === false ? undefined : value;
  }

  *objects(): Generator<[Kind, Fields]> {
    const configs = mapOf(this.values.configs);
    yield* this.repoServer(mapOf(this.values.repoServer));
    if (isMap(this.values.server)) yield ['Deployment', this.apiServer(this.values.server)];
    if (this.given('configsCmp', dig(configs.cmp, 'create')) === true)
      yield ['ConfigMap', this.plugins(mapOf(dig(configs.cmp, 'plugins')))];
    const server = this.version.has('noServerConfig') ? {} : mapOf(this.values.server);
    const written = mapOf(this.given('configsCm', configs.cm));
    const merged = mapOf(new Merger(this.provenance).values(written, server.config ?? {}));
    if ((server.configEnabled ?? merged.create) !== false)
      yield ['ConfigMap', this.configMap('argocd-cm', hasKeys(server.config) ? merged : written)];
    if (dig(configs.params, 'create') !== false)
      yield ['ConfigMap', this.configMap('argocd-cmd-params-cm', mapOf(configs.params))];
    yield* this.repositories(configs.repositories, 'repository', 'argocd-repo');
    yield* this.repositories(configs.credentialTemplates, 'repo-creds', 'argocd-repo-creds');
    if (dig(configs.secret, 'createSecret') === false) return;
    const password = dig(configs.secret, 'argocdServerAdminPassword') ?? dig(configs.secret, 'extra', 'admin.password');
    yield [
      'Secret',
      this.object('argocd-secret', { stringData: password ? { 'admin.password': UNKNOWN } : {} }, configs.secret),
    ];
  }

  /** argocd-configs/repository-secret.yaml and repository-credentials-secret.yaml. */
  private *repositories(written: unknown, type: string, prefix: string): Generator<[Kind, Fields]> {
    for (const [key, stringData] of Object.entries(mapOf(written))) {
      const metadata = { name: `${prefix}-${key}`, labels: { [SECRET_TYPE_LABEL]: type } };
      yield ['Secret', this.object(metadata.name, { metadata, stringData }, stringData)];
    }
  }

  private object(name: string, fields: Fields, written: unknown): Fields {
    return this.provenance.recordObject({ metadata: { name }, ...fields }, isMap(written) ? written : this.values);
  }

  private image(component: Fields): string {
    const pick = (field: string): string =>
      textOf(dig(component.image, field)) || textOf(dig(this.global.image, field));
    return [pick('repository') || OFFICIAL_REPOSITORY, pick('tag') || this.resolve('argo-cd.defaultTag')].join(':');
  }

  private deployment(name: string, component: Fields, spec: Fields): Fields {
    const withGlobal = (field: string): Fields => ({ ...mapOf(this.global[field]), ...mapOf(component[field]) });
    const podSpec = this.provenance.recordObject(
      {
        securityContext:
          dig(this.values.openshift, 'enabled') === true
            ? { ...ASSIGNED_USER, ...mapOf(this.global.securityContext) }
            : this.global.securityContext,
        nodeSelector: hasKeys(component.nodeSelector) ? component.nodeSelector : this.global.nodeSelector,
        affinity: component.affinity,
        hostNetwork: component.hostNetwork,
        ...spec,
      },
      component,
    );
    this.provenance.recordField(podSpec, 'automountServiceAccountToken', component);
    const template = {
      metadata: { annotations: withGlobal('podAnnotations'), labels: withGlobal('podLabels') },
      spec: podSpec,
    };
    const scaling = dig(component.autoscaling, 'enabled') === true ? mapOf(component.autoscaling) : undefined;
    const workloadSpec = { replicas: scaling ? scaling.minReplicas : component.replicas, template };
    this.provenance.recordField(workloadSpec, 'replicas', scaling ?? component, scaling ? 'minReplicas' : 'replicas');
    return this.object(
      name,
      { metadata: { name, annotations: withGlobal('deploymentAnnotations') }, spec: workloadSpec },
      hasKeys(component) ? component : undefined,
    );
  }

  /** argocd-repo-server/deployment.yaml, role.yaml and clusterrole.yaml. */
  private *repoServer(repo: Fields): Generator<[Kind, Fields]> {
    const { global } = this;
    const component = textOf(repo.name) || 'repo-server';
    const name = `${this.fullName}-${component}`;
    const stock = stockPodSpec({
      image: this.image(repo),
      main: component,
      linksServer: this.version.has('linkedServer'),
    });
    const [[main], [copyutil]] = [stock.containers, stock.initContainers];
    const usesHelmDirectory =
      this.version.has('helmWorkingDir') !== false &&
      this.given('optionalHelmWorkingDir', repo.useEphemeralHelmWorkingDir) !== false;
    const tmpVolume = this.tmpVolume(repo);
    const kept = (items: unknown): unknown[] =>
      listOf(items)
        .filter((item) => usesHelmDirectory || dig(item, 'name') !== 'helm-working-dir')
        .map((item) => (dig(item, 'name') === 'tmp' ? { ...mapOf(item), name: tmpVolume } : item));
    // Where the chart's defaults are not certain, the ones that refuse less are used.
    const defaults = this.version.has('securityContext') ? mapOf(main.securityContext) : {};
    const securityContext =
      repo.containerSecurityContext === null ? undefined : { ...defaults, ...mapOf(repo.containerSecurityContext) };
    Object.assign(copyutil, { securityContext });
    Object.assign(this.provenance.recordObject(main, repo), {
      securityContext,
      env: concatLists(this.given('globalEnv', global.env), repo.env, usesHelmDirectory ? HELM_HOMES : []),
      envFrom: repo.envFrom,
      lifecycle: repo.lifecycle,
      resources: repo.resources,
      volumeMounts: concatLists(
        this.given('extraVolumes', global.extraVolumeMounts),
        repo.volumeMounts,
        kept(main.volumeMounts),
      ),
    });
    const stockVolumes = kept(stock.volumes).map((volume) => {
      const volumeName = textOf(dig(volume, 'name'));
      const existing = mapOf(
        dig(
          this.given('existingVolumes', repo.existingVolumes),
          volumeName.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase()),
        ),
      );
      return hasKeys(existing) ? { name: volumeName, ...existing } : volume;
    });
    const creates = dig(repo.serviceAccount, 'create') !== false;
    const account = textOf(dig(repo.serviceAccount, 'name')) || (creates ? name : 'default');
    const spec = {
      serviceAccountName: account,
      automountServiceAccountToken: repo.automountServiceAccountToken ?? true,
      containers: concatLists([main], repo.extraContainers),
      initContainers: concatLists(this.given('copyutil', [copyutil]), repo.initContainers),
      volumes: concatLists(this.given('extraVolumes', global.extraVolumes), repo.volumes, stockVolumes),
    };
    yield ['Deployment', this.deployment(name, repo, spec)];
    if (creates) yield* this.grant('Role', name, account, listOf(repo.rbac));
    if (dig(repo.clusterRoleRules, 'enabled') !== true || this.values.createClusterRoles === false) return;
    const rules = listOf(dig(repo.clusterRoleRules, 'rules'));
    yield* this.grant(
      'ClusterRole',
      name,
      account,
      rules.length > 0 ? rules : [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
    );
  }

  /** The name of the chart's volume for /tmp. If either is possible, it is the one that fits the user's own volumes. */
  private tmpVolume(repo: Fields): string {
    const declares = (name: string): boolean => listOf(repo.volumes).some((volume) => dig(volume, 'name') === name);
    const mountsOldName = concatLists(repo.extraContainers, repo.initContainers, [repo])
      .flatMap((owner) => listOf(dig(owner, 'volumeMounts')))
      .some((mount) => dig(mount, 'name') === 'tmp-dir');
    const isNew = this.version.has('tmpVolume') ?? !(declares('tmp') || (mountsOldName && !declares('tmp-dir')));
    return isNew ? 'tmp' : 'tmp-dir';
  }

  private *grant(
    kind: 'Role' | 'ClusterRole',
    name: string,
    account: string,
    rules: readonly unknown[],
  ): Generator<[Kind, Fields]> {
    yield [kind, this.object(name, { rules }, undefined)];
    const subjects = [{ kind: 'ServiceAccount', name: account, namespace: this.namespace }];
    yield [`${kind}Binding`, this.object(name, { roleRef: { apiGroup: RBAC_GROUP, kind, name }, subjects }, undefined)];
  }

  private apiServer(server: Fields): Fields {
    const main = { name: 'server', image: this.image(server), command: ['argocd-server'] };
    const stock = words(`plugins-home tmp ssh-known-hosts tls-certs styles extensions argocd-repo-server-tls
      argocd-dex-server-tls argocd-cmd-params-cm`).map((name) => ({ name }));
    const spec = {
      containers: concatLists([main], server.extraContainers),
      volumes: concatLists(this.global.extraVolumes, server.volumes, stock),
    };
    return this.deployment(`${this.fullName}-server`, server, spec);
  }

  private configMap(name: string, written: Fields): Fields {
    const data = this.provenance.recordObject<Fields>({}, written);
    for (const key of Object.keys(written)) {
      if (key === 'create' || key === 'annotations' || written[key] === null) continue;
      setKey(data, key, written[key]);
      this.provenance.recordField(data, key, written);
    }
    return this.object(name, { data }, written);
  }

  /** argocd-configs/argocd-cmp-cm.yaml. */
  private plugins(written: Fields): Fields {
    const data = this.provenance.recordObject<Fields>({}, written);
    for (const [name, spec] of Object.entries(written)) {
      if (spec === null) continue;
      // The chart does not quote the name, so YAML may read it as a number or a boolean.
      const head = `apiVersion: argoproj.io/v1alpha1\nkind: ${PLUGIN_KIND}\nmetadata:\n  name: ${name}\n`;
      setKey(data, `${name}.yaml`, head + toYaml({ spec }));
      this.provenance.recordField(data, `${name}.yaml`, written, name, true);
    }
    return this.object('argocd-cmp-cm', { data }, written);
  }
}
