import { expect, test } from 'vitest';
import { auditInstallation } from '../../src/audit/installation.ts';
import { buildEngine } from '../../src/cli/configuration.ts';
import { abridge } from '../../src/controller/abridge.ts';
import { countsOf, eventsFor } from '../../src/controller/audit/findings.ts';
import { nameOfEvent } from '../../src/controller/events.ts';
import { describeFinding } from '../../src/engine/finding.ts';
import { ObjectLoader } from '../../src/engine/object-loader.ts';
import { type KubeObject, toObject } from '../../src/model/object.ts';
import { ObjectSet } from '../../src/model/object-set.ts';
import { manifest, render } from '../../src/rules/examples/fixture.ts';
import { RULES } from '../../src/rules/index.ts';

const engine = buildEngine({});
const objectsOf = (bodies: object[]) => bodies.flatMap((body) => toObject(body, 'argocd') ?? []);

async function findingsIn(objects: KubeObject[]) {
  return (await auditInstallation(engine, objects, new ObjectLoader(new ObjectSet(objects)))).findings;
}

test("abridging changes no finding in any rule's failing example", async () => {
  for (const { id, example } of RULES) {
    const objects = objectsOf(render(example.failing));
    const abridged = objects.map((object) => ({ ...object, body: abridge(object) ?? object.body }));
    expect((await findingsIn(abridged)).map(describeFinding), id).toEqual(
      (await findingsIn(objects)).map(describeFinding),
    );
  }
});

test("an Application's status, and an unrelated ConfigMap, are not kept", () => {
  const [before, after, unrelated] = objectsOf([
    manifest('Application', 'a', { spec: {}, status: { reconciledAt: 'then' } }),
    manifest('Application', 'a', { spec: {}, status: { reconciledAt: 'now' }, operation: {} }),
    manifest('ConfigMap', 'a', { data: { 'dashboard.json': '{}' } }),
  ]).map(abridge);
  expect([after, unrelated]).toEqual([before, undefined]);
});

test('a fault in 500 Applications is counted in full, and gives the same 20 Events in any order', async () => {
  const applications = Array.from({ length: 500 }, (_, index) => ({
    ...manifest('Application', '', { spec: { source: { path: '.', plugin: { name: 'nobody' } } } }),
    metadata: { name: `app-${index}`, uid: `uid-${index}` },
  }));
  const findings = await findingsIn(objectsOf([...render({}), ...applications]));
  expect(countsOf(findings)).toContainEqual(expect.objectContaining({ rule: 'plugin-name-unknown', count: 500 }));
  const names = eventsFor(findings).map(nameOfEvent);
  expect(new Set(names).size).toBe(20);
  expect(eventsFor(findings.toReversed()).map(nameOfEvent)).toEqual(names);
});
