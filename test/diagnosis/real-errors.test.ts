import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { REAL_ERRORS, why } from './support.ts';

const cases = Object.entries(REAL_ERRORS);
const fileOf = (name: string, which = 'broken'): string => `test/fixtures/cases/faults/${name}/${which}.yaml`;

/** One leaves no error text, and the other's names the plugin that is served, not the one that the finding is about. */
const UNCONFIRMED = ['two-sidecars-one-plugin-name', 'sidecar-mounts-sample-plugin'];

test.each(cases)('with the files of %s, the right cause is first', async (name, { rule, error }) => {
  const { causes } = await why(error, fileOf(name));
  expect(causes[0]).toMatchObject({ rule, confirmed: !UNCONFIRMED.includes(name) });
});

test.each(cases)('the mended files of %s confirm nothing', async (name, { error }) => {
  expect((await why(error, fileOf(name, 'fixed'))).confirmed).toEqual([]);
});

test('with the text alone, the right cause is among the first three nine times in ten', async () => {
  const missed: string[] = [];
  for (const [name, { rule, error }] of cases) {
    const { rules, confirmed } = await why(error);
    expect(confirmed).toEqual([]);
    if (!rules.slice(0, 3).includes(rule)) missed.push(name);
  }
  expect(missed).toEqual(['several-discovery-rules', 'two-sidecars-one-plugin-name']);
  expect(missed.length / cases.length).toBeLessThanOrEqual(0.1);
});

describe.runIf(process.env.SHARED_DIR)('the public reports in SHARED_DIR', () => {
  // For each row, a model-labelled rule, or words of the cause, that give the table's cause or the step that finds it.
  const EXPECTED =
    `Helm does not load|Helm does not load|does not have|avp-secret-forbidden|wrapper may print|no cloud credentials
    program-not-found|above the directory|path-not-writable|account, region|account, region|download-unchecked
    gpg-home-not-writable|root-image-refused|program-not-executable|program-loader-missing|volume-duplicated
    image-wrong-architecture|home-not-writable|program-not-found|file-not-found|helm repo add|HELM_CONFIG_HOME
    discovery-never-matches|/etc/passwd|plugin-name-unknown|claim-lacks-fsgroup|plugin-file-missing|path-not-writable
    socket-user-mismatch|output-not-manifests|helm-home-not-writable|longer than its caller|nothing at that path
    program-wrong-architecture|mounted-file-missing|program-not-found|HELM_DATA_HOME`.split(/\||\n +/);

  test('each gets its cause among the first two, and none a confirmed one', async () => {
    const rows = readFileSync(`${process.env.SHARED_DIR}/cases/errors.tsv`, 'utf8').trim().split('\n').slice(1);
    const places: number[] = [];
    for (const [index, expected] of EXPECTED.entries()) {
      const { causes, confirmed } = await why(rows[index]!.split('\t')[1]!);
      expect(confirmed).toEqual([]);
      places.push(
        causes.findIndex(({ rule, message, fix }) => rule === expected || (message + fix).includes(expected)),
      );
    }
    expect(places.filter((place) => place === 0)).toHaveLength(37);
    expect(places.filter((place) => place === 1)).toHaveLength(1);
  });
});
