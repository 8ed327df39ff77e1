/** The fields of a pod spec that messages refer to. */
export type PodField = 'volumes' | 'containers' | 'initContainers' | 'automountServiceAccountToken';

/** Argo CD's own ConfigMaps of settings. */
export type SettingsName = 'argocd-cm' | 'argocd-cmd-params-cm';

/**
 * Prints the fields that a message refers to, as plain manifests have them. Each other form of input, such as Helm
 * values or an ArgoCD resource, has a subclass that prints the fields that its user has to edit.
 */
export class FieldNames {
  /** The keys of the map that stands for the repo-server's pod spec, in a form of input that may leave it out. */
  readonly podSpecKeys: readonly string[] = [];

  /** The key under which a list of the pod spec is written. */
  podListKey(list: string): string {
    return list;
  }

  /** What to write as a container's image, so that it is the repo-server's. Undefined to write none. */
  repoServerImage(image: string): string | undefined {
    return image;
  }

  podField(field: PodField): string {
    return `spec.template.spec.${field}`;
  }

  /** YAML that adds an item to a list of the pod spec. `item` is a YAML list of that one item. */
  podListItem(list: PodField, item: string): string {
    return `# ${this.podField(list)}\n${item}`;
  }

  settings(name: SettingsName): string {
    return name;
  }

  configMapKey(configMap: string, key: string): string {
    return `key "${key}" of ConfigMap ${configMap}`;
  }

  notFound(kind: 'ConfigMap' | 'Secret', name: string): string {
    return `${kind} ${name} was not found`;
  }

  duplicateVolumeFix(): string {
    return 'Remove or rename one of them.';
  }

  /** A sentence about an easier way to give the repo-server a Role, if this form of input has one. */
  roleShortcut(): string | undefined {
    return undefined;
  }
}

export const MANIFEST_NAMES = new FieldNames();

/** A text for the user. One that refers to a field is a function, so that each form of input can name the field. */
export type Message = string | ((names: FieldNames) => string);

export function printMessage(message: Message, names: FieldNames): string {
  return typeof message === 'string' ? message : message(names);
}
