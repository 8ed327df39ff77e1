// Starts a Kubernetes node, runs the end-to-end tests on it, and takes it down. See docs/testing.md.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ensureSandboxTools } from './lib/debian-tools.mjs';
import { fail, importTypeScript, installAndBuild } from './lib/setup.mjs';
import { readReport, reportingTo } from './lib/vitest.mjs';

const USAGE = 'Usage: npm run test:e2e -- [--long | --bundles PATH...] [--only PATTERN]';
const REPORT = '.cache/e2e/vitest.json';
const OPTIONS = { long: { type: 'boolean' }, bundles: { type: 'boolean' }, only: { type: 'string' } };

const { long, bundles, only, paths } = readArguments();
installAndBuild();

const { obstacles, micromambaPath } = await importTypeScript('test/e2e/machine/obstacles.ts');
const reasons = obstacles();
if (reasons.length > 0) fail(['This machine cannot run the end-to-end node.', ...reasons].join('\n- '));

const { installPrograms, BUSYBOX } = await importTypeScript('test/e2e/machine/programs.ts');
try {
  installPrograms(micromambaPath());
} catch (error) {
  fail(`The node's programs could not be installed. ${error.message}`);
}
ensureSandboxTools();
if (!existsSync(BUSYBOX)) fail('The stand-in images need busybox, and apt-get could not download it.');

const { succeedsIsolated, LOGS } = await importTypeScript('test/e2e/machine/isolated.ts');
const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--config=test/e2e/vitest.config.mjs'];
const filters = [...(bundles ? ['bundles.e2e.ts'] : []), ...(only ? [`--testNamePattern=${only}`] : [])];
const succeeded = await succeedsIsolated([...vitest, ...reportingTo(REPORT, 'verbose'), ...filters], {
  NO_COLOR: process.env.NO_COLOR,
  ARGOCD_CHARTS: process.env.ARGOCD_CHARTS,
  E2E_BUNDLES: JSON.stringify(long ? [resolve('test/fixtures/cases')] : paths),
});

const { passed, failed, skipped } = readReport(REPORT);
if (!succeeded) console.log(`The logs of the node are in ${LOGS}.`);
if (succeeded && passed === 0) fail('No test was run.');
// A node that does not start fails no single test.
console.log(`${passed} passed, ${succeeded ? 0 : Math.max(failed, 1)} failed, ${skipped} skipped`);
process.exitCode = succeeded ? 0 : 1;

function readArguments() {
  try {
    const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
    if (Boolean(values.bundles) !== positionals.length > 0 || (values.bundles && values.long)) fail(USAGE);
    // npm runs a script in the project's root, and says in INIT_CWD where it was called.
    const paths = positionals.map((path) => resolve(process.env.INIT_CWD ?? '.', path));
    for (const path of paths) if (!existsSync(path)) fail(`${path} does not exist.`);
    return { ...values, paths };
  } catch (error) {
    return fail(`${error.message}\n${USAGE}`);
  }
}
