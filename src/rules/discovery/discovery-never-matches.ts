import type { Arg } from '../../model/arg.ts';
import { refIn } from '../../model/plugin/plugin.ts';
import type { Run } from '../../model/run/call.ts';
import { printers } from '../../model/run/result.ts';
import { Evidence, PROVED } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { printsErrors } from '../commands/output.ts';
import { isMalformed } from '../commands/shell-syntax.ts';
import { PLUGIN_NOT_FOUND, UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

const CONSEQUENCE = 'The plugin never matches, even for Applications that name it.';

function command(script: string): Fixture {
  return { spec: { discover: { find: { command: ['sh', '-c', script] } } } };
}

/** A `find -name` pattern that no file name can match. */
function impossibleName(run: Run): Arg | undefined {
  const [only, another] = printers(run);
  if (only?.name !== 'find' || another || only.args.some(({ text }) => /^(?:-o|-or|!|-not|,)$/.test(text)))
    return undefined;
  return only.args.find(
    ({ text }, index) =>
      /^-i?name$/.test(only.args[index - 1]?.text ?? '') &&
      /^[^[]*\/[^\]]*$|^["']/.test(text) &&
      text !== '/' &&
      isKnown(text),
  );
}

// Argo CD v3.5.1, cmpserver/plugin/plugin.go (matchRepository).
export const discoveryNeverMatches: Rule = {
  id: 'discovery-never-matches',
  severity: 'error',
  summary:
    'A discovery rule can never match. A command must exit with 0 and also print something; fileName supports neither ** nor braces.',
  symptom:
    'could not find plugin supporting the given repository; couldn\'t find cmp-server plugin with name "x" supporting the given repository',
  errors: {
    usual: PLUGIN_NOT_FOUND,
    indirect: [UNFILLED_PLACEHOLDER],
    fix: 'Check that the discover rule matches the path of the Application. It must, even if the plugin is named, and a command must print something.',
  },
  example: { failing: command('test -f Chart.yaml'), passing: command('test -f Chart.yaml && echo found') },
  *plugin(plugin) {
    const { fileName, glob, discovery } = plugin.spec;
    // Read as a glob, a leading `.*` matches hidden files. That is rarely intended, but it is not a certain failure.
    if (/^\.\*.*\\\.|^\^.*\$$/.test((fileName || glob).slice(0, 200)) && !/^\^|\$$/.test(fileName)) {
      const message = `discover.${discovery[0]} is a glob, but ${quote(fileName || glob)} is written as a regular expression, so it probably never matches.`;
      yield {
        at: refIn(plugin, 'spec', 'discover'),
        evidence: 'risk',
        message,
        fix: 'Write a glob, such as *.yaml.',
      };
      return;
    }
    const at = refIn(plugin, 'spec', 'discover', 'fileName');
    if (/\{[^{}]{0,200},/.test(fileName) || /^\^|\$$|\(\w{1,40}\|/.test(fileName)) {
      const message = `discover.fileName is a plain glob, with no braces and no regular expressions, so ${quote(fileName)} is taken literally. ${CONSEQUENCE}`;
      yield { at, evidence: PROVED, message, fix: 'Use * and ? only, or a find.command.' };
    } else if (fileName.includes('**/')) {
      const message = `In discover.fileName, ** means the same as *, so ${quote(fileName)} matches only one directory down, and not in the source directory itself.`;
      yield { at, evidence: 'risk', message, fix: 'Use discover.find.glob, which searches recursively.' };
    }
  },
  phases: ['discover'],
  *run(run) {
    if (isMalformed(run) || run.opaque || printsErrors(run)) return;
    const evidence = Evidence.all(...run.calls.map(({ identity }) => identity));
    const pattern = impossibleName(run);
    if (pattern) {
      const message = `The discover command looks for the name ${pattern.text}, but find -name compares base names, and takes quotes and slashes literally. ${CONSEQUENCE}`;
      yield {
        at: pattern.ref,
        evidence,
        message,
        fix: 'Give just the file name, without inner quotes, or use -path.',
      };
    } else if (printers(run).length === 0) {
      const message = `The discover command prints nothing, and a match needs output as well as exit status 0. ${CONSEQUENCE}`;
      yield { at: run.ref, evidence, message, fix: 'Print something on a match, as in: test -f FILE && echo found.' };
    }
  },
};
