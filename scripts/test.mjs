// Builds, then runs every check. Arguments go to vitest, as in `npm test -- --project unit`.
import { ensureImageTools, ensurePromtool, ensureSandboxTools } from './lib/debian-tools.mjs';
import { installAndBuild, succeeds } from './lib/setup.mjs';
import { CLUSTER_TOOLS, ensureTools, HOW_TO_GET_TOOLS } from './lib/tools.mjs';
import { readReport, reportingTo } from './lib/vitest.mjs';

const REPORT = '.cache/vitest.json';

installAndBuild();

const failures = [];
for (const check of ['format:check', 'lint', 'typecheck']) {
  console.log(`> npm run ${check}`);
  if (!succeeds('npm', ['run', '--silent', check])) failures.push(`npm run ${check}`);
}

ensureSandboxTools();
ensurePromtool();
ensureImageTools();
const missing = await ensureTools(['promtool', 'helm3']);
if (missing.some((tool) => CLUSTER_TOOLS.includes(tool))) process.env.SKIP_CLUSTER_TESTS = 'true';
if (missing.length > 0 && process.env.CI === 'true') failures.push(`finding ${missing.join(', ')}`);

const vitestPassed = succeeds(process.execPath, [
  'node_modules/vitest/vitest.mjs',
  'run',
  ...reportingTo(REPORT),
  ...process.argv.slice(2),
]);
const tests = readReport(REPORT);
if (!vitestPassed && tests.failed === 0) failures.push('vitest, outside any one test');

if (missing.length > 0) {
  const what = process.env.SKIP_CLUSTER_TESTS ? 'ALL CLUSTER TESTS' : 'SOME TESTS';
  console.log(`\n*** ${what} WERE SKIPPED. Not found: ${missing.join(', ')}.\n*** ${HOW_TO_GET_TOOLS}\n`);
}
for (const failure of failures) console.log(`Failed: ${failure}`);
if (tests.skipped > 0) console.log(`Skipped tests: ${tests.skipped}`);
const failed = tests.failed + failures.length;
console.log(`${tests.passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
