import { readFileSync } from 'node:fs';
import { buildEngine } from '../../src/cli/configuration.ts';
import { loadBundle } from '../../src/cli/files.ts';
import { findingsIn } from '../../src/cli/why.ts';
import { diagnose } from '../../src/diagnosis/diagnosis.ts';
import { readFailure } from '../../src/diagnosis/failure.ts';
import { NO_FINDINGS } from '../../src/diagnosis/suspect.ts';

const engine = buildEngine({});

/** What the node printed for each bundle in test/fixtures/cases/faults that fails there, with the rule for its fault. */
export const REAL_ERRORS: Record<string, { rule: string; error: string }> = JSON.parse(
  readFileSync('test/fixtures/real-errors.json', 'utf8'),
);

/** What `why --error` answers, without starting a process. */
export async function why(text: string, ...paths: string[]) {
  const findings = paths.length > 0 ? findingsIn(engine, (await loadBundle(paths, {})).bundle) : NO_FINDINGS;
  const diagnosis = diagnose([{ origin: 'Error', failure: readFailure(text), about: 'application' }], findings);
  const { causes } = diagnosis;
  return {
    ...diagnosis,
    rules: causes.map(({ rule }) => rule),
    confirmed: causes.filter(({ confirmed }) => confirmed).map(({ rule }) => rule),
  };
}

export const wrapped = (message: string): string =>
  `Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unknown desc = plugin sidecar failed. error generating manifests in cmp: rpc error: code = Unknown desc = error generating manifests: ${message}`;
