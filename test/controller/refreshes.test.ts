import { describe, expect, test } from 'vitest';
import { isAffected } from '../../src/controller/sidecars/affected.ts';
import {
  afterRollout,
  duringRollout,
  formatLedger,
  parseLedger,
  type Served,
} from '../../src/controller/sidecars/ledger.ts';
import { objectOf } from '../../src/model/object.ts';

function plugin(name: string, version = '1', discovers = false): Served {
  return { container: `cmp-${name}`, plugin: name, version, discovers };
}

const owing = (plugins: string[], more: object = {}) => ({ plugins, lostDiscovery: false, after: '', ...more });

describe('what a rollout leaves owed', () => {
  test.each<[string, Served[], Served[], object | undefined]>([
    ['a new plugin', [plugin('a')], [plugin('a'), plugin('b')], owing(['b'])],
    ['a changed one', [plugin('a'), plugin('b')], [plugin('a', '2'), plugin('b')], owing(['a'])],
    ['a restart', [plugin('a')], [plugin('a')], undefined],
    ['a removal', [plugin('a'), plugin('b', '1', true)], [plugin('a')], undefined],
    ['a sidecar with no checksum', [], [plugin('a', '')], undefined],
    [
      'a change beside the removal of a discoverer',
      [plugin('a'), plugin('b', '', true)],
      [plugin('a', '2')],
      owing(['a'], { lostDiscovery: true }),
    ],
    [
      'a plugin that stops discovering',
      [plugin('a', '1', true)],
      [plugin('a', '2')],
      owing(['a'], { lostDiscovery: true }),
    ],
    [
      'a discoverer with a new spec.version',
      [plugin('a', '1', true)],
      [{ ...plugin('a', '2', true), plugin: 'a-v2' }],
      owing(['a-v2']),
    ],
  ])('%s', (_title, before, after, owed) => {
    expect(afterRollout({ served: before }, after).owed).toEqual(owed);
  });

  test('an unfinished refresh goes on where it was, starts again after a change, and ends with its plugin', () => {
    const account = { served: [plugin('a')], owed: owing(['a'], { after: 'argocd/m' }) };
    const handedOver = parseLedger(formatLedger(new Map([['w', account]]))).get('w')!;
    expect(afterRollout(handedOver, [plugin('a')])).toEqual(account);
    expect(afterRollout(handedOver, [plugin('a'), plugin('b')]).owed).toEqual(owing(['a', 'b']));
    expect(afterRollout(handedOver, []).owed).toBeUndefined();
  });

  test('a rollout that is undone is owed a refresh only if its Pods had come to serve', () => {
    const served = [plugin('a')];
    const undoneAfter = (...versions: string[]) =>
      afterRollout(
        duringRollout(
          { served },
          versions.map((version) => new Map([['cmp-a', version]])),
        ),
        served,
      ).owed;
    expect(undoneAfter('1')).toBeUndefined();
    expect(undoneAfter('1', '2')).toEqual(owing(['a']));
  });

  test.each(['', '{', 'null', '{"version":2,"workloads":{"w":{}}}'])('the ledger %j is empty', (text) => {
    expect(parseLedger(text).size).toBe(0);
  });
});

describe('which Applications are refreshed', () => {
  test.each<[object, named: boolean, discovering: boolean, afterLoss: boolean]>([
    [{ source: { plugin: { name: 'a' } } }, true, true, true],
    [{ source: { plugin: { name: 'b' } } }, false, false, false],
    [{ source: { plugin: {} } }, false, true, false],
    [{ source: { path: '.' } }, false, true, false],
    [{ source: { chart: 'redis' } }, false, true, false],
    [{ source: { directory: { recurse: false, jsonnet: {} } } }, false, true, false],
    [{ source: { directory: { recurse: true } } }, false, false, false],
    [{ sources: [{ helm: { releaseName: 'a' } }, { ref: 'values' }] }, false, false, false],
    [{ sources: [{ plugin: { name: 'a' } }, { path: '.' }] }, true, true, false],
  ])('%j', (spec, ...expected) => {
    const application = objectOf('Application', { spec }, 'argocd');
    expect([
      isAffected(application, [plugin('a'), plugin('b', '1', true)], owing(['a'])),
      isAffected(application, [plugin('a', '1', true)], owing(['a'])),
      isAffected(application, [plugin('a', '1', true)], owing(['a'], { lostDiscovery: true })),
    ]).toEqual(expected);
  });
});
