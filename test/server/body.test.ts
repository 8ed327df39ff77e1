import { expect, test } from 'vitest';
import { readReview } from '../../src/server/body.ts';
import { reviewOf } from '../support/https.ts';

const managersOf = (name: string) => [{ manager: 'helm', fieldsV1: { [`k:${JSON.stringify({ name })}`]: {} } }];

function readBack(metadata: object) {
  const object = { kind: 'Deployment', metadata: { ...metadata, labels: { after: 'é]' } }, spec: { list: [1] } };
  const request = readReview(Buffer.from(reviewOf(object, { operation: 'UPDATE', oldObject: object })));
  expect(request.oldObject).toEqual(request.object);
  return { sent: object, read: request.object };
}

test('field managers are left out of both objects, and nothing else is', () => {
  const { sent, read } = readBack({ managedFields: managersOf('plugins') });
  expect(read).toEqual({ ...sent, metadata: { ...sent.metadata, managedFields: [] } });
});

test.each([
  ['beside a record of repairs', { annotations: { 'cmp-guard/repairs': '{}' }, managedFields: managersOf('plugins') }],
  ['with a bracket in a name', { managedFields: managersOf('a}],"annotations":{"x":"y') }],
  ['with a bracket in a manager', { managedFields: [{ manager: '],' }] }],
  ['with a list in them', { managedFields: [{ list: [1] }] }],
  ['in a string', { annotations: { copy: JSON.stringify({ managedFields: managersOf('plugins') }) } }],
])('field managers %s are read as they are', (_title, metadata) => {
  const { sent, read } = readBack(metadata);
  expect(read).toEqual(sent);
});
