#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { defineServe } from './serve.ts';
import { defineVerify } from './verify.ts';

const program = new Command('cmp-guard').description(manifest.description).version(manifest.version);
defineServe(program);
defineVerify(program);
await program.parseAsync();
