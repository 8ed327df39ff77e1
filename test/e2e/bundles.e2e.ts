// `--bundles` and `--long`: no bundle that really works may get an error, and `why` must know the faults' errors.
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { REAL_ERRORS, why } from '../diagnosis/support.ts';
import { check, errorsIn } from './bundles/check.ts';
import { observe } from './bundles/observe.ts';
import { type Result, score } from './bundles/score.ts';

const RESULTS = '.cache/e2e/bundles.jsonl';

function bundlesAt(path: string): string[] {
  if (statSync(path).isFile()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((name) => /\.ya?ml$/.test(name));
  return names.sort().map((name) => join(path, name));
}

const files = JSON.parse(process.env.E2E_BUNDLES!)
  .flatMap(bundlesAt)
  .map((file) => relative('.', file));
const results: Result[] = [];

beforeAll(() => writeFileSync(RESULTS, ''));
afterAll(() => {
  console.log(`${score(results)}\nEach bundle has a line in ${RESULTS}.`);
  expect(
    results.some(({ outcome }) => outcome !== 'unrunnable'),
    'at least one bundle could be run',
  ).toBe(true);
});

test.concurrent.for<string>(files)('%s has no false error', async (file, { expect }) => {
  const text = readFileSync(file, 'utf8');
  const findings = (await check(text)).map(({ rule, severity, message }) => ({ rule, severity, message }));
  const result = { file, ...(await observe(text)), findings };
  results.push(result);
  appendFileSync(RESULTS, `${JSON.stringify(result)}\n`);

  const falseErrors = result.outcome === 'works' ? errorsIn(findings) : [];
  expect(falseErrors).toEqual([]);

  // test/diagnosis holds the counts on recorded texts. This shows that today's text gets the same answers.
  const recorded = REAL_ERRORS[/cases\/faults\/([^/]+)\/broken\.yaml$/.exec(file)?.[1] ?? ''];
  if (!recorded) return;
  expect((await why(result.error ?? '', file)).rules[0]).toBe(recorded.rule);
  const isAmongFirstThree = async (error = '') => (await why(error)).rules.slice(0, 3).includes(recorded.rule);
  expect(await isAmongFirstThree(result.error)).toBe(await isAmongFirstThree(recorded.error));
});
