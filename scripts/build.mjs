// Bundles the CLI into dist/. Each command is a chunk of its own, so `check` never loads the server.
import { readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

// Compiling a schema takes longer than a whole `check`, so src/schemas/NAME.ts is replaced by its compiled form.
const precompiledSchemas = {
  name: 'precompiled-schemas',
  setup(bundler) {
    bundler.onLoad({ filter: /src[\\/]schemas[\\/][\w-]+\.ts$/ }, ({ path }) => {
      const name = /([\w-]+)\.ts$/.exec(path)[1];
      const schema = JSON.parse(readFileSync(`${root}schemas/${name}.schema.json`, 'utf8'));
      const ajv = new Ajv({ allowUnionTypes: true, code: { source: true, esm: true } });
      return { contents: standalone(ajv, ajv.compile(schema)), loader: 'js', resolveDir: root };
    });
  },
};

rmSync(`${root}dist`, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { 'cmp-guard': 'src/cli/main.ts', 'audit-worker': 'src/controller/audit/worker.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  // The CommonJS dependencies call require() for Node's own modules.
  banner: { js: "import{createRequire as $require}from'node:module';const require=$require(import.meta.url);" },
  plugins: [precompiledSchemas],
  logLevel: 'warning',
});
