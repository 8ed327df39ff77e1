import { assumedUnless, type Evidence, PROVED } from '../text/evidence.ts';
import type { Path } from '../yaml/node.ts';
import { type FieldNames, MANIFEST_NAMES } from './field-names.ts';
import { dig, type Fields, isMap, listOf, mapOf, textOf } from './fields.ts';
import type { Version } from './version.ts';

/** The kinds that cmp-guard checks or reads, with their API groups. */
export const KINDS = {
  ConfigMap: '',
  Secret: '',
  ServiceAccount: '',
  Pod: '',
  Deployment: 'apps',
  StatefulSet: 'apps',
  DaemonSet: 'apps',
  HorizontalPodAutoscaler: 'autoscaling',
  Role: 'rbac.authorization.k8s.io',
  RoleBinding: 'rbac.authorization.k8s.io',
  ClusterRole: 'rbac.authorization.k8s.io',
  ClusterRoleBinding: 'rbac.authorization.k8s.io',
  Application: 'argoproj.io',
  ApplicationSet: 'argoproj.io',
  ArgoCD: 'argoproj.io',
  ConfigManagementPlugin: 'argoproj.io',
} as const;

export type Kind = keyof typeof KINDS;

export const WORKLOAD_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet'] as const satisfies Kind[];

export interface KubeObject {
  kind: Kind;
  /** Empty for a cluster-wide object. */
  namespace: string;
  name: string;
  body: Fields;
  /** Set when the object was generated from another form of input, such as Helm values or an ArgoCD resource. */
  derived?: Derivation;
}

/** How an object was generated from the user's input, and what had to be assumed. */
export interface Derivation {
  /** The object to name in findings. */
  shownAs?: { kind: string; name: string };
  /** Evidence that the object was built from the right inputs. Every finding about it depends on this. */
  basis?: Evidence | undefined;
  /** Evidence that the real object has nothing more than this one, which was built on the default Argo CD manifests. */
  isWhole?: Evidence;
  /** The input may say nothing of its other sidecars: a loose patch, or values with no list of containers. */
  isPartial?: boolean;
  /** Its file seems to be out of use, so warnings are advice. Holds the assumption under which they would matter. */
  retired?: string | undefined;
  /** Its kustomization has a remote base other than Argo CD's own, which may hold any related object. */
  besideRemoteBase?: boolean;
  /** The flags that the input's kustomizations may need. Undefined if it has none but those of Argo CD itself. */
  neededBuildFlags?: ReadonlySet<string> | undefined;
  /** The input holds Helm charts, and none of them has a dependency. */
  chartsAreSelfContained?: boolean;
  /** Neither the input nor a flag states its namespace. */
  guessedNamespace?: boolean;
  /**
   * Evidence that the guessed Helm release name is right. The object's and its ServiceAccount's names start with it.
   */
  release?: Evidence;
  /** The Argo CD operator will create this object. */
  byOperator?: boolean;
  /** The oldest release of Argo CD that this form of input is for. */
  oldestArgocd?: Version | undefined;
  /** The path of the file that it is written in, or of the kustomization that builds it. */
  file?: string;
  /** Not an object of Kubernetes: its body is that of a kustomization. */
  isKustomization?: boolean;
  /** A plugin.yaml by itself, wrapped in a ConfigMap. */
  bareDefinition?: boolean;
  /** How messages name the fields of this form of input. */
  fieldNames?: FieldNames;
  /** Maps a field of this object back to the user's input. */
  origin?: (ref: FieldRef) => Origin | undefined;
}

/** A field in a document that the user wrote. */
export interface Origin extends Omit<FieldRef, 'object'> {
  document: object;
}

/** Points to the field that a finding is about. */
export interface FieldRef {
  object: KubeObject;
  path: Path;
  /** The path inside the YAML that the string at `path` holds. */
  inner?: Path;
  /** The offset inside the string at the end of both paths. */
  offset?: number;
}

export function fieldNamesOf({ derived }: KubeObject): FieldNames {
  return derived?.fieldNames ?? MANIFEST_NAMES;
}

export function basisOf({ derived }: KubeObject): Evidence {
  return derived?.basis ?? PROVED;
}

export function namespaceEvidence({ kind, name, namespace, derived }: KubeObject): Evidence {
  return assumedUnless(!derived?.guessedNamespace, `${kind} ${name} is applied to namespace ${namespace}`);
}

/** Evidence that the two objects are deployed together. If neither states a namespace, they get the same one. */
export function deployedTogether(object: KubeObject, relatedObject: KubeObject): Evidence {
  const sameGuess = Boolean(object.derived?.guessedNamespace) === Boolean(relatedObject.derived?.guessedNamespace);
  return sameGuess
    ? basisOf(relatedObject)
    : basisOf(relatedObject).and(namespaceEvidence(object), namespaceEvidence(relatedObject));
}

export function childRef(ref: FieldRef, ...steps: Path): FieldRef {
  return ref.inner
    ? { object: ref.object, path: ref.path, inner: [...ref.inner, ...steps] }
    : { object: ref.object, path: [...ref.path, ...steps] };
}

export function isSameRef(a: FieldRef, b: FieldRef): boolean {
  return a.object === b.object && a.offset === b.offset && [a.path, a.inner].join() === [b.path, b.inner].join();
}

export function atOffset({ object, path, inner }: FieldRef, offset: number): FieldRef {
  return { object, path, inner, offset };
}

export function kindOf(kind: string, group: string | undefined): Kind | undefined {
  if (!Object.hasOwn(KINDS, kind)) return undefined;
  // Argo CD never checks a plugin's apiVersion, and patches often have none.
  const matches = group === undefined || kind === 'ConfigManagementPlugin' || KINDS[kind as Kind] === group;
  return matches ? (kind as Kind) : undefined;
}

export function objectOf(kind: Kind, body: Fields, defaultNamespace: string): KubeObject {
  const metadata = mapOf(body.metadata);
  const namespace = kind.startsWith('Cluster') ? '' : textOf(metadata.namespace) || defaultNamespace;
  return { kind, namespace, name: textOf(metadata.name) || textOf(metadata.generateName), body };
}

/** Undefined for a kind that cmp-guard has no use for. */
export function toObject(body: unknown, defaultNamespace: string): KubeObject | undefined {
  if (!isMap(body)) return undefined;
  const apiVersion = textOf(body.apiVersion);
  const kind = kindOf(
    textOf(body.kind),
    apiVersion ? apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/'))) : undefined,
  );
  return kind && objectOf(kind, body, defaultNamespace);
}

/** A kind with a Pod template. */
export function isWorkloadKind(kind: unknown): boolean {
  return (WORKLOAD_KINDS as readonly unknown[]).includes(kind);
}

export function isWorkload(object: KubeObject): boolean {
  return object.kind === 'Pod' || isWorkloadKind(object.kind);
}

export function isApplication({ kind }: KubeObject): boolean {
  return kind === 'Application' || kind === 'ApplicationSet';
}

/** Argo CD finds its settings by this fixed name. Argo CD v3.5.1, common/common.go. */
export function isSettings({ kind, name }: KubeObject): boolean {
  return kind === 'ConfigMap' && name === 'argocd-cm';
}

export function podSpecPath(object: Pick<KubeObject, 'kind'>): Path {
  return object.kind === 'Pod' ? ['spec'] : ['spec', 'template', 'spec'];
}

/** A workload's containers and init containers, as written. */
export function containersOf(object: KubeObject): unknown[] {
  const spec = dig(object.body, ...podSpecPath(object));
  return [...listOf(dig(spec, 'containers')), ...listOf(dig(spec, 'initContainers'))];
}

/** An annotation's values on the object and on its template. */
export function annotationValues(object: KubeObject, name: string): string[] {
  const own = dig(object.body, 'metadata', 'annotations', name);
  const template = dig(object.body, 'spec', 'template', 'metadata', 'annotations', name);
  return [own, template].filter((value) => typeof value === 'string' || typeof value === 'boolean').map(String);
}

export function annotationItems(object: KubeObject, name: string): string[] {
  return annotationValues(object, name).flatMap((value) => value.split(',').map((item) => item.trim()));
}

export function isOperatorOwned({ body, derived }: KubeObject): boolean {
  const owners = listOf(dig(body, 'metadata', 'ownerReferences'));
  return derived?.byOperator === true || owners.some((owner) => dig(owner, 'kind') === 'ArgoCD');
}
