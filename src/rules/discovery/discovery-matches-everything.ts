import type { AnalysisContext } from '../../model/context.ts';
import { refIn } from '../../model/plugin/plugin.ts';
import type { Call, Run } from '../../model/run/call.ts';
import { printers } from '../../model/run/result.ts';
import { shell } from '../../programs/shell.ts';
import { quote } from '../../text/quote.ts';
import { isOnlyUsedByName } from '../applications/usage.ts';
import { isMalformed } from '../commands/shell-syntax.ts';
import { NOT_ITS_KIND_OF_SOURCE } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';

const CONSEQUENCE = 'so the plugin claims every Application that names no tool, Helm and Kustomize ones included.';
const FIX = 'Match a file that only its own sources have, or remove discover and name the plugin in each Application.';

function alwaysPrints(call: Call): boolean {
  const { name, args, output, flow, run } = call;
  if (output?.kind === 'text') return /[^\s\0]/.test(output.text) || args.some(({ variable }) => variable === '?');
  if (name === 'head' || name === 'tail') {
    const source = flow.stdin.kind === 'pipe' ? run.calls[run.calls.indexOf(call) - 1] : undefined;
    return source?.flow.stdout.kind === 'pipe' && !/^(?:head|tail)$/.test(source.name) && alwaysPrints(source);
  }
  // A count of 0, or "No such file", is output too.
  if (
    flow.role.onFailure === 'swallowed' &&
    (name === 'ls'
      ? flow.stderr === flow.stdout
      : name === 'grep' && args.some(({ text }) => /^-[a-z]{0,4}c$/.test(text)))
  )
    return true;
  if (name === 'find')
    return args.every(({ text }) => /^(?:\.\/?|-type|[fd]|-maxdepth|\d|-print|-name|\*)$/.test(text));
  return name === 'wc' || name === 'pwd' || (name === 'ls' && args.every(({ text }) => /^[-.]\w*$/.test(text)));
}

function findsAnyYaml({ args }: Call): boolean {
  return /^\.\/?(?: -type f| -maxdepth \d)* -i?name \*\.y[a*]?ml(?: -type f)?$/.test(
    args.map(({ text }) => text).join(' '),
  );
}

function matchesAnything(run: Run): boolean {
  const printing = printers(run).filter((call) => call.flow.stdout.kind === 'result' && alwaysPrints(call));
  // "echo yes, else echo no" prints and succeeds either way. Both branches must print, and neither may fail.
  if (
    printing.some(({ flow }) => flow.role.fallback) &&
    printers(run).some(({ flow }) => flow.stdout.kind === 'result' && !flow.role.fallback) &&
    !run.calls.some(({ name, flow }) => name === 'false' && (flow.role.fallback || !flow.role.certain))
  )
    return true;
  // If the printing command decides the exit status, earlier failures do not matter.
  const printDecides = printing.some(({ flow }) => flow.failsRun.proved);
  const mayFail = run.calls.some(
    (call) =>
      (!printDecides || call.flow.failsRun.proved || call.name === 'false') &&
      call.flow.stdout.kind !== 'pipe' &&
      call.program !== shell &&
      !alwaysPrints(call) &&
      call.name !== 'find' &&
      call.name !== 'true',
  );
  return !run.opaque && !mayFail && printing.some(({ flow }) => flow.role.certain);
}

function isOnlyEcho({ calls }: Run): boolean {
  return calls.every(({ program, name }) => program === shell || name === 'echo' || name === 'printf');
}

/**
 * A command that only echoes is meant to match. That harms nobody if every Application names its tool, or if this is
 * the plugin.yaml of an image, whose users decide what else they run.
 */
function capturesNothing({ ref, container }: Run, context: AnalysisContext): boolean {
  if (ref.object.derived?.bareDefinition) return true;
  const plugin = context.workload(container.pod.object).sidecars.find((each) => each.container === container)?.plugin;
  return plugin !== undefined && isOnlyUsedByName(plugin, context);
}

/** Whether another command follows `find`, as in `find … && …`. */
function isFollowedByCommand(find: Call): boolean {
  return (
    find.flow.stdout.kind === 'result' &&
    find.run.calls.at(-1) !== find &&
    !find.args.some(({ text }) => text.startsWith('-exec'))
  );
}

// Discovery tries plugins before Helm and Kustomize. Argo CD v3.5.1, util/app/discovery/discovery.go.
export const discoveryMatchesEverything: Rule = {
  id: 'discovery-matches-everything',
  severity: 'warning',
  summary: 'A discovery rule matches every source, or more sources than intended.',
  symptom: 'Plain Helm, Kustomize or directory Applications are rendered by the plugin, and fail with its errors.',
  errors: {
    possible: [NOT_ITS_KIND_OF_SOURCE],
    fix: 'Narrow the discover rule, or remove it and name the plugin in its Applications.',
  },
  example: {
    failing: { spec: { discover: { find: { command: ['echo', 'yes'] } } } },
    passing: { spec: { discover: { fileName: 'render.cue' } } },
  },
  *plugin(plugin) {
    const { fileName, glob, discovery } = plugin.spec;
    const pattern = fileName || glob;
    if (!/^(?:\.\/)?(?:\*\*\/)?(?:\*{1,2}(?:\.\*|\.ya?ml|\.y\*ml)?|\.)$/.test(pattern)) return;
    yield {
      at: refIn(plugin, 'spec', 'discover', ...(discovery[0] ?? '').split('.')),
      evidence: pattern.endsWith('ml') ? 'advice' : 'risk',
      message: `discover.${discovery[0]} ${quote(pattern)} matches nearly any directory, ${CONSEQUENCE}`,
      fix: FIX,
    };
  },
  phases: ['discover'],
  *run(run, context) {
    if (isMalformed(run)) return;
    const finds = printers(run).filter(
      ({ name, flow }) => name === 'find' && flow.role.certain && flow.failsRun.proved,
    );
    if (matchesAnything(run)) {
      yield {
        at: run.ref,
        evidence: isOnlyEcho(run) && capturesNothing(run, context) ? 'advice' : 'risk',
        message: `The discover command always succeeds and prints something, ${CONSEQUENCE}`,
        fix: FIX,
      };
    } else if (finds.length === 1 && run.calls.length <= 2 && finds.some(findsAnyYaml)) {
      const message = `The discover command finds any YAML file, which nearly every directory has, ${CONSEQUENCE}`;
      yield { at: run.ref, evidence: 'advice', message, fix: FIX };
    } else if (finds[0] && isFollowedByCommand(finds[0])) {
      yield {
        at: finds[0].command.ref,
        evidence: 'advice',
        message:
          'The discover command joins find to another test with &&, but find also succeeds when it finds nothing, so its file is not required for a match.',
        fix: 'To require all of them, write: test -f A && test -f B && echo found.',
      };
    }
  },
};
