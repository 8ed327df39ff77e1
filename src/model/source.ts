import type { Lookup } from './lookup.ts';
import type { Kind, KubeObject } from './object.ts';
import type { Image } from './pod/image.ts';

/** May a ServiceAccount do this to a resource of the core group? */
export interface AccessQuestion {
  account: { namespace: string; name: string };
  verb: string;
  resource: string;
  /** Empty for every namespace. */
  namespace: string;
  /** Empty for every object. */
  name: string;
}

/** The author of a request, as an admission review names them. */
export interface User {
  username?: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

export interface Access {
  allowed: boolean;
  /** A likely reason for a denial, such as a binding that names another account. */
  hint?: string;
}

/** A list request that only looks for matches. The source may stop early, and may leave out other objects. */
export interface Search {
  /** A cache key: searches that match the same objects have the same key. */
  key: string;
  matches: (object: KubeObject) => boolean;
  /** The search may stop after this many matches. */
  enough: number;
  /** The time after which the answer is no longer needed, in `performance.now()` milliseconds. */
  deadline?: number | undefined;
}

/** What does this image hold? */
export interface ImageQuestion {
  reference: string;
  /** The architectures that the pod may be scheduled on. Empty when it does not say. */
  nodes: readonly string[];
  /** cmp-guard knows what is usual for this image, and can do without the answer. */
  isOptional: boolean;
}

/** How rules read related objects. Every call is synchronous and does no I/O. */
export interface ObjectReader {
  get(kind: Kind, namespace: string, name: string): Lookup<KubeObject>;
  /** An empty namespace means all of them. */
  list(kind: Kind, namespace: string, search?: Search): Lookup<readonly KubeObject[]>;
  can(question: AccessQuestion): Lookup<Access>;
  /** Undefined unless images are read. */
  image?: ((question: ImageQuestion) => Lookup<Image>) | undefined;
}

export type Answer<T> = Lookup<T> | Promise<Lookup<T>>;

/** Supplies related objects. A promise never rejects: a failed read gives `unknown`, with the reason. */
export interface ObjectSource {
  get(kind: Kind, namespace: string, name: string): Answer<KubeObject>;
  list(kind: Kind, namespace: string, search?: Search): Answer<readonly KubeObject[]>;
  can(question: AccessQuestion): Answer<Access>;
  mayListApplications?(user: User, namespace: string): Answer<boolean>;
}

/** Supplies images. The promise never rejects. */
export type ImageSource = (question: ImageQuestion) => Answer<Image>;

/** How one admission review needs its images. */
export interface ImageNeed {
  /** On the clock of `performance.now()`. */
  deadline: number;
  /** The review may deny or patch, so each tag must be resolved for it. */
  decides: boolean;
  /** Whether a registry that may not be contacted is worth a warning. */
  namesHosts: boolean;
}

/** The same objects, with the images of another reader. */
export function withImages(reader: ObjectReader, image: ObjectReader['image']): ObjectReader {
  return {
    get: (kind, namespace, name) => reader.get(kind, namespace, name),
    list: (kind, namespace, search) => reader.list(kind, namespace, search),
    can: (question) => reader.can(question),
    image,
  };
}

/** A reader that answers `unknown` to everything. */
export function unknownReader(reason?: string): ObjectReader {
  const unknown = (): Lookup<never> => ({ state: 'unknown', reason, expected: true });
  return { get: unknown, list: unknown, can: unknown };
}
