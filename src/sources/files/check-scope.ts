import { isDeepStrictEqual } from 'node:util';
import { type Lookup, present, UNKNOWN_LOOKUP, valueOf } from '../../model/lookup.ts';
import { isApplication, type Kind, type KubeObject } from '../../model/object.ts';
import { identityOf, ObjectSet } from '../../model/object-set.ts';
import { evaluateRbac } from '../../model/rbac.ts';
import type { Access, AccessQuestion, ObjectReader } from '../../model/source.ts';
import type { SourcedObject } from './source-map.ts';

/** Objects to check together, and the reader that finds the objects they refer to. */
export interface CheckScope {
  targets: KubeObject[];
  reader: ObjectReader;
}

/** A path and each folder above it, nearest first. */
export function ancestorPaths(sourcePath: string): string[] {
  const paths = [];
  for (let end = sourcePath.length; end > 0; end = sourcePath.lastIndexOf('/', end - 1))
    paths.push(sourcePath.slice(0, end));
  return [...paths, ''];
}

/**
 * Objects with the same kind, namespace and name, such as one ConfigMap in two overlays. Finds the one nearest to a
 * path. If two different ones are equally near, it finds none.
 */
class SameNameObjects {
  private readonly byPath = new Map<string, KubeObject | undefined>();

  add({ object, sourcePath }: SourcedObject): void {
    for (const path of ancestorPaths(sourcePath)) {
      const other = this.byPath.get(path);
      // Within one file the last object wins, as with `kubectl apply`.
      const decided =
        !this.byPath.has(path) ||
        path === sourcePath ||
        (other !== undefined && isDeepStrictEqual(other.body, object.body));
      this.byPath.set(path, decided ? object : undefined);
    }
  }

  paths(): Iterable<string> {
    return this.byPath.keys();
  }

  nearest(sourcePath: string): KubeObject | undefined {
    return this.byPath.get(ancestorPaths(sourcePath).find((path) => this.byPath.has(path)) ?? '');
  }
}

/** Reads objects from the viewpoint of one path: of several with the same name, it returns the nearest. */
class NearestObjectReader implements ObjectReader {
  constructor(
    private readonly unique: ObjectSet,
    private readonly duplicates: ReadonlyMap<string, SameNameObjects>,
    private readonly duplicatedObjects: ObjectSet,
    private readonly sourcePath: string,
  ) {}

  get(kind: Kind, namespace: string, name: string): Lookup<KubeObject> {
    const sameName = this.duplicates.get(identityOf({ kind, namespace, name }));
    if (!sameName) return this.unique.get(kind, namespace, name);
    const nearest = sameName.nearest(this.sourcePath);
    return nearest ? present(nearest) : UNKNOWN_LOOKUP;
  }

  list(kind: Kind, namespace: string): Lookup<readonly KubeObject[]> {
    const chosen = (valueOf(this.duplicatedObjects.list(kind, namespace)) ?? []).map((object) =>
      valueOf(this.get(kind, object.namespace, object.name)),
    );
    if (chosen.length === 0) return this.unique.list(kind, namespace);
    if (chosen.includes(undefined) && !kind.startsWith('Application')) return UNKNOWN_LOOKUP;
    return present([
      ...(valueOf(this.unique.list(kind, namespace)) ?? []),
      ...chosen.flatMap((object) => object ?? []),
    ]);
  }

  can(question: AccessQuestion): Lookup<Access> {
    return evaluateRbac(question, this);
  }
}

/** Returns one scope, unless several files define the same object. Then each object sees the copy nearest to it. */
export function checkScopesOf(sourced: readonly SourcedObject[]): CheckScope[] {
  const firstSourcePath = new Map<string, string>();
  const duplicates = new Map<string, SameNameObjects>();
  for (const { object, sourcePath } of sourced) {
    // Nothing looks an Application up by name.
    if (isApplication(object)) continue;
    const identity = identityOf(object);
    if ((firstSourcePath.get(identity) ?? sourcePath) !== sourcePath)
      duplicates.set(identity, duplicates.get(identity) ?? new SameNameObjects());
    else firstSourcePath.set(identity, sourcePath);
  }
  const objects = sourced.map(({ object }) => object);
  if (duplicates.size === 0) return [{ targets: objects, reader: new ObjectSet(objects) }];

  for (const each of sourced) duplicates.get(identityOf(each.object))?.add(each);
  const unique = new ObjectSet(objects.filter((object) => !duplicates.has(identityOf(object))));
  const duplicatedObjects = new ObjectSet(objects.filter((object) => duplicates.has(identityOf(object))));
  // Objects under the same one of these paths see the same copies, so they can share a scope.
  const pathsWithDuplicates = new Set([...duplicates.values()].flatMap((sameName) => [...sameName.paths()]));
  const scopes = new Map<string, CheckScope>();
  for (const { object, sourcePath } of sourced) {
    const path = ancestorPaths(sourcePath).find((each) => pathsWithDuplicates.has(each)) ?? '';
    const scope: CheckScope = scopes.get(path) ?? {
      targets: [],
      reader: new NearestObjectReader(unique, duplicates, duplicatedObjects, path),
    };
    scopes.set(path, scope);
    scope.targets.push(object);
  }
  return [...scopes.values()];
}
