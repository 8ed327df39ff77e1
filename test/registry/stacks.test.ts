import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toolPath } from '../support/tools.ts';
import { IS_ROOT, linesOf, linesOnDisk } from './on-disk.ts';
import { newRegistry, readerOf, readImage } from './readers.ts';
import { stacks } from './stacks.ts';
import { containerd, umoci } from './unpackers.ts';

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const COUNT = Number(process.env.LAYER_STACKS ?? 100);

const UNPACKERS = [
  { name: 'umoci', start: umoci, whiteouts: 'anywhere', available: toolPath('umoci') },
  { name: 'containerd', start: containerd, whiteouts: 'first', available: IS_ROOT && toolPath('containerd') },
] as const;

for (const { name, start, whiteouts, available } of UNPACKERS) {
  test.runIf(available)(`generated stacks of layers list as ${name} unpacks them`, { timeout: 0 }, async () => {
    const unpack = await start();
    const registry = await newRegistry();
    const reader = readerOf(registry);
    let compared = 0;
    for (const [number, layers] of fc.sample(stacks(whiteouts), { seed: SEED, numRuns: COUNT }).entries()) {
      registry.contents.clear();
      const { status, root } = await unpack(registry, registry.image(layers));
      // A stack may write below a file, for example. No container starts from that.
      if (status !== 0) continue;
      expect(linesOf(await readImage(reader)), `stack ${number} of seed ${SEED}`).toEqual(linesOnDisk(root));
      compared++;
    }
    expect(compared).toBeGreaterThan(COUNT / 2);
  });
}
