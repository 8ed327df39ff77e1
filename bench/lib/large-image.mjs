// Writes the layers of a large image to disk, as gzip and as zstd.
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pack } from 'tar-stream';
import { importTypeScript } from '../../scripts/lib/setup.mjs';

const { run, succeed } = await importTypeScript('test/support/processes.ts');

// File contents are stretches of Node's own binary, which compress as real programs and libraries do.
const material = readFileSync(process.execPath);

/** Half of the bytes are in one file of every thousand, and one file in a hundred is a shell script. */
function* members(layer, files, bytes) {
  const mean = bytes / files;
  let offset = layer * 7_777_777;
  for (let index = 0; index < files; index++) {
    const folder = `usr/lib/layer-${layer}/node_modules/package-${Math.floor(index / 80)}/lib-${Math.floor(index / 8) % 10}`;
    if (index % 8 === 0) yield [{ name: folder, type: 'directory' }];
    const size = Math.round(index % 1000 === 1 ? mean * 500 : (mean * ((index * 37) % 101)) / 99);
    offset = (offset + size) % (material.length - size);
    const script = index % 100 === 0;
    const body = script ? `#!/bin/sh\n`.padEnd(size, `echo ${index}\n`) : material.subarray(offset, offset + size);
    yield [{ name: `${folder}/module-${index}.${script ? 'sh' : 'js'}`, mode: script ? 0o755 : 0o644 }, body];
  }
}

async function digestOf(file) {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return `sha256:${hash.digest('hex')}`;
}

/** Resolves to the layer's descriptor and file for each compression. */
export async function writeLayer(folder, layer, files, bytes) {
  const tar = join(folder, `${layer}.tar`);
  const archive = pack();
  const written = pipeline(archive, createWriteStream(tar));
  for (const [header, body = ''] of members(layer, files, bytes))
    await new Promise((done) => archive.entry(header, body, done));
  archive.finalize();
  await written;

  await Promise.all([succeed(run('gzip', ['--keep', tar])), succeed(run('zstd', ['--quiet', tar]))]);
  const common = { diffId: await digestOf(tar), bytes: statSync(tar).size };
  rmSync(tar);
  const describe = async (file, compression) => ({
    ...common,
    file,
    mediaType: `application/vnd.oci.image.layer.v1.tar+${compression}`,
    digest: await digestOf(file),
    size: statSync(file).size,
  });
  return { gzip: await describe(`${tar}.gz`, 'gzip'), zstd: await describe(`${tar}.zst`, 'zstd') };
}
