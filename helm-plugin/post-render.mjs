#!/usr/bin/env node
// Helm links to this folder, so the package is beside it. Helm 3 takes this file itself as --post-renderer.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const beside = fileURLToPath(new URL('../dist/cmp-guard.js', import.meta.url));
const [command, ...program] = existsSync(beside) ? [process.execPath, beside] : ['cmp-guard'];
const { status, error } = spawnSync(command, [...program, 'fix', ...process.argv.slice(2), '-'], { stdio: 'inherit' });
if (error) console.error(`cmp-guard is neither beside this plugin nor on PATH: ${error.message}`);
process.exitCode = status ?? 2;
