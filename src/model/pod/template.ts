import { type Evidence, PROVED } from '../../text/evidence.ts';
import { isKnown } from '../../text/unknown.ts';
import { boundedList, type Budget } from '../budget.ts';
import { dig, type Fields, isMap, listOf, mapOf, textOf } from '../fields.ts';
import { type Lookup, UNKNOWN_LOOKUP, valueOf } from '../lookup.ts';
import { childRef, containersOf, type FieldRef, type Kind, type KubeObject, podSpecPath } from '../object.ts';
import type { ObjectReader } from '../source.ts';
import type { Image } from './image.ts';
import { readVolume, type Volume } from './volume.ts';

// Annotations and labels that ask a webhook to inject files or variables. Service meshes inject neither.
const INJECTOR = /inject|banzaicloud|bank-vaults|workload\.identity|secrets?-(?:store|operator|provider)|conjur/i;
const MESH = /istio|linkerd|kuma|consul|opentelemetry/;

/** The parts of a pod spec that all its containers share. It comes from a Pod or from a workload's template. */
export class PodTemplate {
  readonly ref: FieldRef;
  readonly spec: Fields;
  readonly volumes = new Map<string, Volume>();
  /** A volume's name is an unrendered template, so any mount may refer to that volume. */
  readonly hasUnnamedVolumes: boolean;
  private readonly relatedByName = new Map<string, { kind: Kind; lookup: Lookup<KubeObject> }>();
  private mounted: ReadonlySet<string> | undefined;
  private injector: boolean | undefined;

  constructor(
    readonly object: KubeObject,
    readonly reader: ObjectReader,
    readonly budget: Budget,
  ) {
    this.ref = { object, path: podSpecPath(object) };
    this.spec = mapOf(dig(object.body, ...this.ref.path));
    for (const [index, fields] of boundedList(listOf(this.spec.volumes), 'volumes').entries()) {
      if (isMap(fields)) this.declare(readVolume(fields, childRef(this.ref, 'volumes', index)));
    }
    for (const claim of boundedList(listOf(dig(object.body, 'spec', 'volumeClaimTemplates')), 'volumes')) {
      this.declare(readVolume({ name: dig(claim, 'metadata', 'name'), persistentVolumeClaim: {} }, this.ref));
    }
    budget.spend('item', this.volumes.size);
    this.hasUnnamedVolumes = [...this.volumes.keys()].some((name) => !isKnown(name));
  }

  /** Evidence that the real pod spec has nothing more than this one. */
  get isWhole(): Evidence {
    return this.object.derived?.isWhole ?? PROVED;
  }

  get account(): { namespace: string; name: string } {
    const name = textOf(this.spec.serviceAccountName) || textOf(this.spec.serviceAccount) || 'default';
    return { namespace: this.object.namespace, name };
  }

  /**
   * Whether the ServiceAccount token is mounted. The pod's field overrides the account's (observed on Kubernetes 1.34).
   */
  get automountsToken(): boolean | undefined {
    const own = this.spec.automountServiceAccountToken;
    if (own !== undefined && own !== null) return typeof own === 'boolean' ? own : undefined;
    const account = valueOf(this.relatedObject('ServiceAccount', this.account.name));
    return account && account.body.automountServiceAccountToken !== false;
  }

  /** An annotation or label asks a webhook to add files, variables or containers to the Pod. */
  get isInjected(): boolean {
    if (this.injector === undefined) {
      const metadata = mapOf(dig(this.object.body, ...this.ref.path.slice(0, -1), 'metadata'));
      this.injector = [mapOf(metadata.annotations), mapOf(metadata.labels)].some((entries) =>
        Object.keys(entries).some((key) => INJECTOR.test(key) && !MESH.test(key) && entries[key] !== 'false'),
      );
    }
    return this.injector;
  }

  get mountedVolumes(): ReadonlySet<string> {
    this.mounted ??= new Set(
      containersOf(this.object)
        .flatMap((container) => listOf(dig(container, 'volumeMounts')))
        .map((mount) => textOf(dig(mount, 'name'))),
    );
    return this.mounted;
  }

  relatedObject(kind: Kind, name: string): Lookup<KubeObject> {
    // Cached, because each variable that a script reads is looked up in the same few ConfigMaps and Secrets.
    const known = this.relatedByName.get(name);
    if (known?.kind === kind) return known.lookup;
    const lookup = name && isKnown(name) ? this.reader.get(kind, this.object.namespace, name) : UNKNOWN_LOOKUP;
    this.relatedByName.set(name, { kind, lookup });
    return lookup;
  }

  private declare(volume: Volume): void {
    this.volumes.set(volume.name, volume);
  }
}

/** What is known of an image, as one pod would run it. */
export type ImageLookup = (reference: string, pod: PodTemplate) => Image;
