import { FieldNames, type PodField, type SettingsName } from '../../model/field-names.ts';
import { dig } from '../../model/fields.ts';
import { formatPath } from '../../yaml/node.ts';
import type { FoundValues } from '../files/find-values.ts';

const PLUGINS_CONFIG_MAP = 'argocd-cmp-cm';

/** The chart's own expression (argo-cd 10.1.1, templates/argocd-repo-server/deployment.yaml), which follows upgrades. */
const REPO_SERVER_IMAGE =
  '{{ default .Values.global.image.repository .Values.repoServer.image.repository }}:{{ default (include "argo-cd.defaultTag" .) .Values.repoServer.image.tag }}';

/** Makes messages name fields by their keys in the argo-cd chart's values. */
export class ValuesNames extends FieldNames {
  override readonly podSpecKeys = ['repoServer'];

  constructor(private readonly found: FoundValues) {
    super();
  }

  override podField(field: PodField): string {
    return this.path('repoServer', this.podListKey(field));
  }

  override podListKey(list: string): string {
    return list === 'containers' ? 'extraContainers' : list;
  }

  override repoServerImage(): string {
    return REPO_SERVER_IMAGE;
  }

  override settings(name: SettingsName): string {
    const { configs, server } = this.found.values;
    if (name === 'argocd-cm' && dig(server, 'config') && !dig(configs, 'cm')) return this.path('server', 'config');
    return this.path('configs', name === 'argocd-cm' ? 'cm' : 'params');
  }

  override configMapKey(configMap: string, key: string): string {
    return configMap === PLUGINS_CONFIG_MAP && key.endsWith('.yaml')
      ? this.path('configs', 'cmp', 'plugins', key.slice(0, -'.yaml'.length))
      : super.configMapKey(configMap, key);
  }

  override notFound(kind: 'ConfigMap' | 'Secret', name: string): string {
    const cmp = dig(this.found.values, 'configs', 'cmp');
    const isSwitchedOff = dig(cmp, 'plugins') && dig(cmp, 'create') !== true;
    return kind === 'ConfigMap' && name === PLUGINS_CONFIG_MAP && isSwitchedOff
      ? `${super.notFound(kind, name)} (${this.path('configs', 'cmp', 'create')} is not true)`
      : super.notFound(kind, name);
  }

  override duplicateVolumeFix(): string {
    return `Remove it from ${this.podField('volumes')}. To give one of the chart's own volumes another source, use ${this.path('repoServer', 'existingVolumes')}.`;
  }

  override roleShortcut(): string {
    return `In Argo CD's own namespace, its rule under ${this.path('repoServer', 'rbac')} is enough.`;
  }

  private path(...keys: string[]): string {
    return formatPath([...this.found.prefix, ...keys]);
  }
}
