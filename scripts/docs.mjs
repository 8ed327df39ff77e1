// Writes docs/rules/ from the rules themselves.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = new URL('..', import.meta.url);
const bundle = new URL('.cache/rule-reference.mjs', root);
const folder = new URL('docs/rules/', root);

// Node 20 cannot run TypeScript.
await build({
  entryPoints: [fileURLToPath(new URL('src/report/rule-reference.ts', root))],
  outfile: fileURLToPath(bundle),
  bundle: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  logLevel: 'warning',
});
const pages = (await import(bundle.href)).rulePages();

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const [name, text] of pages) writeFileSync(new URL(name, folder), text);
console.log(`Wrote ${pages.size} pages to docs/rules/.`);
