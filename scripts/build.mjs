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

// cmp-guard takes only KubeConfig from @kubernetes/client-node. Left alone, that module brings a client for every API
// group and a fetch library for methods that are never called, and an OIDC client that few kubeconfigs need.
const lazily = (name) => `export const ${name} = async (...args) => (await import('openid-client')).${name}(...args);`;
const KUBECONFIG_IMPORTS = {
  './gen/index.js': 'export const createConfiguration = undefined, ServerConfiguration = undefined;',
  'node-fetch': 'export const Headers = undefined;',
  'openid-client': lazily('discovery') + lazily('refreshTokenGrant'),
};
const leanKubeConfig = {
  name: 'lean-kubeconfig',
  setup(bundler) {
    bundler.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch|openid-client)$/ }, ({ path, importer }) =>
      /client-node[\\/]dist[\\/](config|oidc_auth)\.js$/.test(importer) ? { path, namespace: 'lean' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'lean' }, ({ path }) => ({
      contents: KUBECONFIG_IMPORTS[path],
      resolveDir: `${root}node_modules/@kubernetes/client-node`,
    }));
  },
};

rmSync(`${root}dist`, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { 'cmp-guard': 'src/cli/main.ts' },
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
  plugins: [precompiledSchemas, leanKubeConfig],
  logLevel: 'warning',
});
