import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deployment, manifest, render } from '../../src/rules/examples/fixture.ts';
import { judge, type Sample } from '../support/judge.ts';
import { objectsIn } from '../support/manifests.ts';
import { FAULTS, VALID } from './corpus.ts';
import { FORMS } from './forms/index.ts';

const SEED = 20_240_611;
// Argo CD and Kubernetes know these by name.
const FIXED_NAMES = /^(?:argocd-(?:cm|cmd-params-cm|secret|initial-admin-secret)|kube-root-ca\.crt|default)$/;
const UNRELATED = [
  deployment('web', { containers: [{ name: 'web', image: 'nginx', volumeMounts: [{ name: 'no', mountPath: '/a' }] }] }),
  manifest('ConfigMap', 'unrelated', { data: { 'plugin.yaml': 'name: diff\nversion: 3' } }),
  manifest('Secret', 'unrelated', { stringData: { AVP_TYPE: 'none' } }),
  manifest('Service', 'argocd-repo-server', { spec: { ports: [{ port: 8081 }] } }),
  manifest('Role', 'unrelated', { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }),
  manifest('Application', 'unrelated', { spec: { source: { repoURL: 'https://example.com', chart: 'web' } } }),
];

function objectsOf(sample: Sample): any[] {
  if (typeof sample !== 'string') return JSON.parse(JSON.stringify(Array.isArray(sample) ? sample : render(sample)));
  return JSON.parse(JSON.stringify(objectsIn(sample)));
}

/** Visits every map with the key that it, or the list that holds it, stands under. */
function visit(value: any, action: (map: any, key: string) => void, key = '') {
  if (typeof value !== 'object' || value === null) return;
  if (!Array.isArray(value)) action(value, key);
  for (const [name, child] of Object.entries(value)) visit(child, action, Array.isArray(value) ? key : name);
}

function rename(objects: any[], fresh: (name: string) => string) {
  const own = new Set(objects.map(({ kind, metadata }) => `${kind}/${metadata?.name}`));
  const renamed = (kind: string, name: string) =>
    own.has(`${kind}/${name}`) && !FIXED_NAMES.test(name) ? fresh(name) : name;
  // A Secret's name may stand in a script, and an Application's becomes a release name.
  for (const object of objects.filter(({ kind }) => /^(?:ConfigMap|Deployment|StatefulSet|.*Role.*)$/.test(kind)))
    object.metadata.name = renamed(object.kind, object.metadata.name);
  visit(objects, (map, key) => {
    if (/^(?:volumes|volumeMounts|containers|initContainers|sidecarContainers)$/.test(key)) map.name = fresh(map.name);
    if (/^configMap(?:Ref|KeyRef)?$/.test(key)) map.name = renamed('ConfigMap', map.name);
    if (key === 'roleRef' || key === 'scaleTargetRef') map.name = renamed(map.kind ?? 'Deployment', map.name);
    if (key === 'containerStatuses') map.name = fresh(map.name);
    if (map['cmp-guard/token']) map['cmp-guard/token'] = fresh(map['cmp-guard/token']);
  });
}

/** Init containers, variables, arguments and the sources of a projected volume have an order that matters. */
function reorder(objects: any[], shuffle: <T>(items: T[]) => T[]) {
  visit(objects, (map, parent) => {
    if (parent === 'projected') return;
    for (const key of ['volumes', 'volumeMounts', 'containers', 'items', 'rules', 'subjects', 'sources'])
      if (Array.isArray(map[key])) map[key] = shuffle(map[key]);
  });
}

const verdictsOf = (objects: object[]) =>
  [...new Set(judge(objects).map(({ severity, rule }) => `${severity} ${rule}`))].sort();

const SAMPLES: [string, Sample][] = [
  ...FAULTS.map(({ name, broken }): [string, Sample] => [name, broken]),
  ...VALID.map(({ name, text }): [string, Sample] => [name, text]),
  ...Object.entries(FORMS).flatMap(([id, levels]) =>
    Object.values(levels).flatMap((samples) =>
      Object.entries(samples).map(([name, sample]): [string, Sample] => [`${id}: ${name}`, sample]),
    ),
  ),
  // An operator's resource names the operator's own volumes, and a lone plugin.yaml is one only while it is alone.
  // A definition that asks for a sidecar may name a volume or a workload in its text.
].filter(
  ([, sample]) =>
    !/x-sidecar:[^"]*(?:volumeMounts|workload):/.test(JSON.stringify(objectsOf(sample))) &&
    objectsOf(sample).every(({ kind }) => kind !== 'ArgoCD') &&
    objectsOf(sample).some(({ kind }) => kind !== 'ConfigManagementPlugin'),
);

test('names, order and unrelated objects change no verdict', () => {
  for (const [index, [title, sample]] of SAMPLES.entries()) {
    const expected = verdictsOf(objectsOf(sample));
    const property = fc.property(
      fc.infiniteStream(fc.noBias(fc.nat())),
      fc.subarray(UNRELATED),
      (numbers, unrelated) => {
        const names = new Map<string, string>();
        const fresh = (name: string) =>
          names.get(name) ?? names.set(name, `n${numbers.next().value.toString(36)}`).get(name)!;
        const shuffle = <T>(items: T[]) =>
          items
            .map((item) => ({ item, rank: numbers.next().value }))
            .sort((a, b) => a.rank - b.rank)
            .map(({ item }) => item);
        const objects = objectsOf(sample);
        rename(objects, fresh);
        reorder(objects, shuffle);
        expect(verdictsOf(shuffle([...objects, ...unrelated])), title).toEqual(expected);
      },
    );
    fc.assert(property, { seed: SEED + index, numRuns: 3, includeErrorInReport: true, endOnFailure: true });
  }
});
