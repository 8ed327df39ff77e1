#!/usr/bin/env node
// The pre-commit hook. It builds pre-commit's own clone of this repository on its first run.
// `language: node` would install a git URL globally, which npm cannot build reliably.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const cwd = fileURLToPath(new URL('..', import.meta.url));
const program = `${cwd}dist/cmp-guard.js`;

function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', ...options });
  if (error) console.error(`cannot run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 2);
}

if (!existsSync(program)) {
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  run('npm', args, { cwd, shell: process.platform === 'win32' });
  run(process.execPath, ['scripts/build.mjs'], { cwd });
}
run(process.execPath, [program, 'check', ...process.argv.slice(2)]);
