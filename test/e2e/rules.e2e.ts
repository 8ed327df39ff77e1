// Runs each rule's examples on the node, and holds the error text that the rule quotes against the real one.
import { describe, test } from 'vitest';
import { CATALOG } from '../../src/engine/catalog.ts';
import { type Fixture, renderYaml } from '../../src/rules/examples/fixture.ts';
import { CMP_GUARD, run, succeed } from '../support/processes.ts';
import { check, errorsIn } from './bundles/check.ts';
import { type Observation, observe } from './bundles/observe.ts';
import { quotesIn } from './rules/symptom.ts';
import { TRIALS } from './rules/trials.ts';

const observations = new Map<string, Promise<Observation>>();

/** Many rules have the same passing example. */
function observeOnce(text: string): Promise<Observation> {
  if (!observations.has(text)) observations.set(text, observe(text));
  return observations.get(text)!;
}

for (const { id, symptom, example } of CATALOG) {
  const { notRun = {}, given = {}, isBuilt, rendersAnyway, observed, forms = {} } = TRIALS[id] ?? {};
  const textOf = (fixture: Fixture) => renderYaml({ ...fixture, ...given, spec: { ...fixture.spec, ...given.spec } });
  const outcomeOf = async (input: string) =>
    observeOnce(isBuilt ? await succeed(run(process.execPath, [CMP_GUARD, 'fix', '-'], { input })) : input);

  const failsAsQuoted =
    (text: string) =>
    async ({ expect }) => {
      const { outcome, error = '' } = await outcomeOf(text);
      expect(outcome, error).toBe('fails');
      const isConfirmed = quotesIn(error, symptom).length > 0 || (observed !== undefined && error.includes(observed));
      expect(isConfirmed, `The rule quotes:\n${symptom}\nThe real text is:\n${error}\n`).toBe(true);
      expect((await check(text)).map(({ rule }) => rule)).toContain(id);
    };

  describe.concurrent(id, () => {
    test('the passing example renders', async ({ expect, skip }) => {
      skip(notRun.passing !== undefined, notRun.passing);
      expect(await outcomeOf(textOf(example.passing))).toEqual({ outcome: 'works' });
    });

    if (rendersAnyway) {
      test(`the failing example gets no error, and renders: ${rendersAnyway}`, async ({ expect }) => {
        expect(await outcomeOf(textOf(example.failing))).toEqual({ outcome: 'works' });
        expect(errorsIn(await check(textOf(example.failing)))).toEqual([]);
      });
    } else {
      test('the failing example fails as the rule says', async (context) => {
        context.skip(notRun.failing !== undefined, notRun.failing);
        await failsAsQuoted(textOf(example.failing))(context);
      });
    }

    for (const [name, form] of Object.entries(forms)) {
      test(`another form fails as the rule says: ${name}`, failsAsQuoted(renderYaml(form)));
    }
  });
}
