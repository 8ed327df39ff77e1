import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judgeBundle } from '../../src/cli/check.ts';
import { buildEngine } from '../../src/cli/configuration.ts';
import { planFix } from '../../src/edit/fix-plan.ts';
import { needsOf } from '../../src/edit/needs.ts';
import { maskedDiff } from '../../src/report/diff.ts';
import { formatGithub } from '../../src/report/github.ts';
import { formatJson } from '../../src/report/json.ts';
import { formatJunit } from '../../src/report/junit.ts';
import { formatSarif } from '../../src/report/sarif.ts';
import { formatText } from '../../src/report/text.ts';
import { assemble } from '../../src/sources/bundle.ts';
import { decodeText } from '../../src/sources/files/encoding.ts';
import { InputError, type Inputs } from '../../src/sources/files/input.ts';
import { toYaml } from '../../src/yaml/write.ts';
import { FORMS, WORKING } from '../manifests/forms.ts';
import {
  BUNDLES,
  CASE_TEXTS,
  damagedText,
  damageFields,
  expectNoSecret,
  fieldEdits,
  holds,
  indexOf,
  plantSecrets,
  textEdits,
  UNPRINTABLE,
  YAML_PIECES,
} from './inputs.ts';

const engine = buildEngine({});

const FOLDERS: Record<string, string>[] = [
  ...Object.values(FORMS).flatMap(({ files }) =>
    [{}, { declared: false, socket: false }, { subPath: 'wrong.yaml' }].map((fault) => files({ ...WORKING, ...fault })),
  ),
  ...CASE_TEXTS.filter((_, index) => index % 4 === 0).map((text) => ({ 'all.yaml': text })),
];

function inputsOf(folder: Record<string, string>): Inputs {
  const files = Object.entries(folder).map(([name, text]) => ({
    name,
    path: `/nowhere/${name}`,
    explicit: true,
    ...decodeText(Buffer.from(text)),
  }));
  return { files, passedOver: [], otherForms: [], unreadable: [] };
}

/** Checks and fixes a folder. Returns all that would be printed, or nothing when the input is refused with a cause. */
function reportsOn(folder: Record<string, string>): string[] {
  if (Object.values(folder).some((text) => text.includes('\0'))) return [];
  const inputs = inputsOf(folder);
  let bundle;
  try {
    bundle = assemble(inputs, 'argocd');
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.message).toMatch(/^[\w./-]+:\d+(:\d+)?: ./);
    return [error.message];
  }
  for (const cause of bundle.unreadable) expect(cause).toMatch(/^[\w./-]+:\d+(:\d+)?: ./);
  const { findings, judged, crashes } = judgeBundle(engine, bundle, { format: 'text' });
  expect(crashes).toEqual([]);
  const notChecked = [...bundle.sourceMap.omissions];
  const outcome = { findings, judged, notChecked, details: {}, sections: [], scope: '', version: '0' };
  const [text, github, junit] = [
    formatText(outcome, (_, each) => each),
    formatGithub(outcome),
    formatJunit(outcome, () => true),
  ];
  for (const report of [text, github, junit]) expect(report).not.toMatch(UNPRINTABLE);
  expect(text).not.toMatch(/^\s*::|##\[/m);
  expect(github.split('\n').filter((line) => /^\s*::/.test(line))).toHaveLength(findings.length);
  expect(JSON.parse(formatSarif(outcome)).runs[0].results).toHaveLength(findings.length);

  const { texts } = planFix(needsOf(engine, bundle, false), inputs, bundle, 'argocd');
  const diffs = [...texts].map(([file, next]) => maskedDiff(file, next));
  if (texts.size > 0) {
    const fixed = { ...inputs, files: inputs.files.map((file) => ({ ...file, text: texts.get(file) ?? file.text })) };
    const again = assemble(fixed, 'argocd');
    expect(planFix(needsOf(engine, again, false), fixed, again, 'argocd').texts.size).toBe(0);
  }
  return [text, github, junit, formatJson(outcome), ...diffs, ...bundle.unreadable];
}

test('a damaged file of any form is judged, or refused with its line; a second fix changes nothing', () =>
  holds(0.03, fc.tuple(indexOf(FOLDERS), fc.nat(), textEdits(YAML_PIECES)), ([index, choice, edits]) => {
    const entries = Object.entries(FOLDERS[index]!);
    const [name, text] = entries[choice % entries.length]!;
    reportsOn({ ...FOLDERS[index], [name]: damagedText(text, edits) });
  }));

test('no report or diff holds a secret, in block YAML, flow YAML or JSON', () => {
  const styles = [(object: unknown) => toYaml(object), (object: unknown) => toYaml(object, 0), JSON.stringify];
  return holds(
    0.02,
    fc.tuple(indexOf(BUNDLES), fieldEdits, fc.nat(41), indexOf(styles)),
    ([index, edits, secret, style]) => {
      const objects = JSON.parse(BUNDLES[index]!);
      damageFields(objects, edits);
      plantSecrets(objects, secret);
      const text = objects.map((object: unknown) => styles[style]!(object)).join('\n---\n');
      for (const report of reportsOn({ 'all.yaml': text })) expectNoSecret(report);
    },
  );
});
