#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf, printable } from '../text/quote.ts';
import {
  defineAudit,
  defineCheck,
  defineExplain,
  defineFix,
  defineImage,
  defineInit,
  definePlugins,
  defineWhy,
} from './commands.ts';
import { withExamples } from './options.ts';
import { defineServe } from './serve.ts';
import { defineVerify } from './verify.ts';

const BAD_USAGE_OR_INPUT = 2;

// A reader such as `head` may close the pipe early. That is not an error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

const program = new Command('cmp-guard')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('Add --help for the options and an example.')
  // Commander echoes an unknown argument, which may contain control characters.
  .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) })
  .exitOverride();
withExamples(program, 'cmp-guard check argocd/', 'cmp-guard audit -n argocd');
for (const define of [
  defineCheck,
  defineFix,
  defineInit,
  defineAudit,
  defineWhy,
  definePlugins,
  defineImage,
  defineExplain,
  defineServe,
  defineVerify,
])
  define(program);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has already printed its own message.
  if (!(error instanceof CommanderError)) process.stderr.write(`cmp-guard: ${printable(messageOf(error))}\n`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : BAD_USAGE_OR_INPUT;
}
