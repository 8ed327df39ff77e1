import { build } from 'esbuild';

/** Bundles programs that use the reader as scripts/build.mjs does. Each becomes NAME.mjs in the folder. */
export async function bundle(entryPoints: string[], folder: string): Promise<void> {
  await build({
    entryPoints,
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    banner: { js: "import{createRequire as $require}from'node:module';const require=$require(import.meta.url);" },
  });
}
