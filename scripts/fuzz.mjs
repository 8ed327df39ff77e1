// The property tests, for longer and with a new seed. `npm run fuzz -- INPUTS SEED` chooses both.
import { randomInt } from 'node:crypto';
import { fail, installAndBuild, succeeds } from './lib/setup.mjs';

const [inputs = '1000000', seed = String(randomInt(2 ** 31))] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(inputs) || !/^\d+$/.test(seed))
  fail('Usage: npm run fuzz -- [INPUTS] [SEED], both whole numbers.');

installAndBuild();
console.log(`${inputs} inputs, seed ${seed}`);
Object.assign(process.env, { FUZZ_INPUTS: inputs, FUZZ_SEED: seed });
const args = ['run', '--project=unit', '--testTimeout=0', '--maxWorkers=100%', '--reporter=verbose', 'test/fuzz'];
process.exitCode = succeeds(process.execPath, ['node_modules/vitest/vitest.mjs', ...args]) ? 0 : 1;
