import { setImmediate } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { unknownReader } from '../../src/model/source.ts';
import { configMount, definitionText, type Fixture, manifest, render } from '../../src/rules/examples/fixture.ts';
import { RULES } from '../../src/rules/index.ts';
import { laterSource, readerOf, patchOf, webhookOver } from '../support/review.ts';

const objects = (fixture: Fixture): any[] => render(fixture);
const WRONG_KEY: Fixture = { without: ['config'], mounts: [configMount('new.yaml')] };
const DEFINITION = definitionText('render', { generate: { command: ['cat', 'all.yaml'] } });

describe('what is not judged is allowed', () => {
  const [, broken] = objects({ without: ['copyutil'] });
  const review = webhookOver(unknownReader());

  test('although the same workload is denied when it is created', async () => {
    expect((await review('validate', broken)).result).toBe('denied');
  });

  test.each([
    ['another kind', { ...broken, kind: 'Rollout' }, {}],
    ['another group', { ...broken, apiVersion: 'example.com/v1' }, {}],
    ['a deletion', broken, { operation: 'DELETE', object: null, oldObject: broken }],
    ['a subresource', broken, { subResource: 'status' }],
    ['an object being deleted', { ...broken, metadata: { name: 'a', deletionTimestamp: '2026-01-01T00:00:00Z' } }, {}],
    ['no object', broken, { object: 'text' }],
  ])('%s', async (_title, object, request) => {
    for (const door of ['validate', 'mutate'] as const) {
      expect(await review(door, object, request)).toMatchObject({ result: 'skipped', response: { allowed: true } });
    }
  });
});

test("the stored object's exception still counts, as `kubectl rollout undo` erases annotations", async () => {
  const [, broken] = objects({ without: ['copyutil'] });
  const [, sound] = objects({});
  const review = webhookOver(unknownReader());
  const update = (oldObject: object) => review('validate', broken, { operation: 'UPDATE', oldObject });
  expect((await update(sound)).result).toBe('denied');
  const excepted = await update({ ...sound, metadata: { name: 'a', annotations: { 'cmp-guard/ignore': '*' } } });
  expect(excepted.response).toMatchObject({ allowed: true, auditAnnotations: { ignored: 'server-binary-missing' } });
});

describe('recent reads', () => {
  test('serve a burst of reviews of one workload', async () => {
    const [configMap, workload] = objects({});
    const source = laterSource(() => [configMap]);
    const review = webhookOver(source);
    const decisions = await Promise.all(Array.from({ length: 20 }, () => review('validate', workload)));
    expect(decisions.map(({ result }) => result)).toEqual(Array(20).fill('allowed'));
    expect(source.reads).toEqual(['ConfigMap plugins']);
  });

  test('are kept apart for a dry run', async () => {
    const [configMap, workload] = objects({});
    const source = laterSource(() => [configMap]);
    const review = webhookOver(source);
    await Promise.all([review('validate', workload, { dryRun: true }), review('validate', workload)]);
    expect(source.reads).toHaveLength(2);
  });

  test('never carry a denial', async () => {
    let [configMap, workload] = objects({});
    const review = webhookOver(laterSource(() => [configMap]));
    await review('validate', workload);
    configMap = manifest('ConfigMap', 'plugins', { data: { 'new.yaml': DEFINITION } });
    expect((await review('validate', objects(WRONG_KEY)[1])).result).toBe('allowed');
  });

  test('never carry a patch', async () => {
    const staged: Fixture = { install: 'curl -fo /tools/ytt https://example.com/ytt && chmod +x /tools/ytt' };
    let [configMap, workload] = objects({ ...staged, generate: ['ytt', '-f', '.'] });
    const review = webhookOver(laterSource(() => [configMap]));
    expect(patchOf(await review('mutate', workload))).not.toEqual([]);
    [configMap] = objects(staged);
    expect(patchOf(await review('mutate', workload))).toEqual([]);
  });

  test('do not hide a new workload from the ConfigMap that follows it', async () => {
    const [configMap, workload] = objects({});
    let stored: object[] = [];
    const review = webhookOver(laterSource(() => stored));
    await review('validate', configMap);
    await review('validate', workload);
    stored = [configMap, workload];
    const renamed = { ...configMap, data: { 'new.yaml': DEFINITION } };
    expect((await review('validate', renamed, { operation: 'UPDATE', oldObject: configMap })).result).toBe('warned');
  });

  test('do not hide a new sidecar from the Application that follows it', async () => {
    const [configMap, workload, application] = objects({ source: { plugin: { name: 'render' } } });
    let stored = objects({ without: ['sidecar'] });
    const review = webhookOver(laterSource(() => stored));
    expect((await review('validate', application)).result).toBe('warned');
    await review('validate', workload);
    stored = [configMap, workload];
    expect((await review('validate', application)).result).toBe('allowed');
  });
});

describe('a review that starts on the ConfigMap of an earlier one', () => {
  const [original, workload] = objects({});
  const renamedKey = manifest('ConfigMap', 'plugins', { data: { 'new.yaml': DEFINITION } });
  // A workload of another name shares no recent read.
  const named = (object: any, name: string) => ({ ...object, metadata: { ...object.metadata, name } });

  /** A webhook that has read `original`. From then on the cluster holds `later`, and answers when `gate` resolves. */
  async function after(later: object[], gate: (events: string[]) => Promise<unknown> = () => Promise.resolve()) {
    let isFirst = true;
    const events: string[] = [];
    const source = laterSource(() => (isFirst ? [original] : later));
    const get: typeof source.get = async (...args) => {
      const answer = await source.get(...args);
      if (!isFirst) await gate(events);
      events.push('answered');
      return answer;
    };
    const spy = { ...RULES[0]!, id: 'spy', object: () => (events.push('judged'), []) };
    const review = webhookOver({ ...source, get }, { rules: [spy, ...RULES] });
    await review('validate', workload);
    isFirst = false;
    events.length = 0;
    return { review, events };
  }

  test('is judged once, before the answer, if that is unchanged', async () => {
    const { review, events } = await after([structuredClone(original)], async (seen) => {
      while (seen.length === 0) await setImmediate();
    });
    expect(await review('validate', named(workload, 'second'))).toMatchObject({ result: 'allowed' });
    expect(events).toEqual(['judged', 'answered']);
  });

  test('denies what only the new ConfigMap breaks, and allows what only that one mends', async () => {
    const broken = await after([renamedKey]);
    expect((await broken.review('validate', named(workload, 'second'))).result).toBe('denied');
    const mended = await after([renamedKey]);
    expect((await mended.review('validate', named(objects(WRONG_KEY)[1], 'second'))).result).toBe('allowed');
  });

  test('patches for the new ConfigMap', async () => {
    const staged: Fixture = { install: 'curl -fo /tools/ytt https://example.com/ytt && chmod +x /tools/ytt' };
    const [needsTool, withTool] = objects({ ...staged, generate: ['ytt', '-f', '.'] });
    const { review } = await after([needsTool]);
    expect(patchOf(await review('mutate', named(withTool, 'second')))).not.toEqual([]);
  });

  test('sees that it was deleted, and then no longer starts on it', async () => {
    const { review, events } = await after([]);
    expect((await review('validate', named(workload, 'second'))).findings).toMatchObject([
      { rule: 'neighbour-absent' },
    ]);
    events.length = 0;
    await review('validate', named(workload, 'third'));
    expect(events).toEqual(['answered', 'judged']);
  });

  test('denies nothing on the copy if the read never ends', async () => {
    const { review } = await after([original], () => new Promise(() => undefined));
    const { response } = await review('validate', named(objects(WRONG_KEY)[1], 'second'), {}, 100);
    expect(response).toMatchObject({
      allowed: true,
      warnings: ['cmp-guard did not check ConfigMap argocd/plugins: no answer in time.'],
    });
  });
});

describe('when something fails, the rest is still decided', () => {
  const [configMap, workload] = objects({ ...WRONG_KEY, without: ['config', 'copyutil'] });

  test('a lookup that never ends', async () => {
    const never = () => new Promise<never>(() => undefined);
    const { response, findings } = await webhookOver({ get: never, list: never, can: never })(
      'validate',
      workload,
      {},
      50,
    );
    expect(findings.map(({ rule }) => rule)).toEqual(['server-binary-missing']);
    expect(response.warnings).toEqual(['cmp-guard did not check ConfigMap argocd/plugins: no answer in time.']);
    expect(response.auditAnnotations?.unchecked).toBe('ConfigMap argocd/plugins');
  });

  test('a rule that throws', async () => {
    const throwing = {
      ...RULES[0]!,
      id: 'throwing',
      sidecar() {
        throw new Error('a bug');
      },
    };
    const review = webhookOver(readerOf([configMap]), { rules: [throwing, ...RULES] });
    const { response, crashes } = await review('validate', workload);
    expect(crashes).toEqual([{ rule: 'throwing', error: 'a bug' }]);
    expect(response.warnings).toEqual([expect.stringContaining('skipped [throwing]')]);
    expect(response.status?.details.causes).toHaveLength(2);
  });
});

test('a fix that does not fit beside its fault gets a warning of its own', async () => {
  const [, workload] = objects({ sidecar: { envFrom: [{ configMapRef: { name: 'x'.repeat(60) } }] } });
  const { warnings } = (await webhookOver(readerOf(objects({})))('validate', workload)).response;
  expect(warnings).toEqual([
    expect.stringMatching(/^cmp-guard \[neighbour-absent\] ConfigMap x+ .*\.$/),
    expect.stringMatching(/^cmp-guard \[neighbour-absent\] Fix: .*\.$/),
  ]);
});

test('warnings fit what the API server passes on: 16 at most, each one line of 256 characters at most', async () => {
  const names = Array.from({ length: 30 }, (_, index) => `${index}\n\t${'x'.repeat(300)}`);
  const envFrom = names.map((name) => ({ configMapRef: { name } }));
  const [, workload] = objects({ sidecar: { envFrom } });
  const { warnings = [] } = (await webhookOver(readerOf([]))('validate', workload)).response;
  expect(warnings).toHaveLength(16);
  for (const warning of warnings) expect(warning).toMatch(/^[^\n\t]{1,256}$/);
  expect(warnings.at(-1)).toContain('more warnings');
});
