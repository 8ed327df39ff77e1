import { isMap } from '../../model/fields.ts';
import { APP_NAME, type Call, type Run } from '../../model/run/call.ts';
import { printers } from '../../model/run/result.ts';
import { argocdVaultPlugin } from '../../programs/argocd-vault-plugin.ts';
import { assumedUnless, Evidence } from '../../text/evidence.ts';
import { UNKNOWN } from '../../text/unknown.ts';
import { splitDocuments, valueIn } from '../../yaml/parse.ts';
import type { Report, Rule } from '../rule.ts';
import { commandName, literalResult } from './output.ts';
import { isMalformed } from './shell-syntax.ts';

const MANIFEST_LINE =
  /^(?:[\s#%{}[\]"'\0]|null$|-|\.\.\.|$|(?:apiVersion|kind|metadata|spec|data|stringData|type|items|rules|subjects|roleRef):)/;

/** Whether a printed text is a log message. `sure` is true if the line cannot be part of a manifest. */
function logMessageIn(text: string, next: Call | undefined): { sure: boolean } | undefined {
  const [line = ''] = text.replace(/^\n+/, '').split('\n', 1);
  // A line such as "[info] text" or "--- text" looks like a log message, but may still be valid YAML.
  if (/^(?:\[[\w -]{1,40}\]|---) +[^\s#:{]/.test(line) && !/^\[[A-Z]+\] /.test(line)) return { sure: false };
  if (MANIFEST_LINE.test(line) && !/^(?:--+>|-{4}|\[[A-Z]+\] )/.test(line)) return undefined;
  const isLine = /^[^\0]+(?: |$)/.test(line) && text.endsWith('\n');
  if (!/:(?:\s|$|\0)/.test(line)) return { sure: isLine };
  // "Note: text" is valid YAML, and is harmless if it becomes a key of the next manifest.
  if (/^\s*kind:/im.test(text) || (next && next.output?.kind !== 'manifests')) return undefined;
  const alone =
    next?.output?.kind === 'manifests' && next.output.separated && next.flow.alwaysRuns.proved && next.identity.proved;
  // A variable may contain the rest of a manifest. That is ruled out if the key has several words.
  const whole = /^\w+ \w[^:\0]*:/.test(line) || !text.replaceAll(APP_NAME, '').includes(UNKNOWN);
  return { sure: isLine && alone === true && whole };
}

/** A message before `exit 1` is harmless, because the command fails anyway. */
function explainsFailure(call: Call): boolean {
  const { calls } = call.run;
  const next = calls.slice(calls.indexOf(call) + 1).find((other) => other.output?.kind !== 'text');
  return call.flow.role.fallback || (next?.name === 'false' && (next.flow.role.certain || !call.flow.role.certain));
}

/** What a literal output contains instead of Kubernetes objects, if anything. */
function shapeFault(text: string): string | undefined {
  for (const document of splitDocuments(text)) {
    const value = valueIn(document.text);
    if (value === undefined || value === null) continue;
    if (!isMap(value)) return Array.isArray(value) ? 'a list' : 'plain text';
    if (!Object.keys(value).some((key) => key.toLowerCase() === 'kind')) return 'an object with no kind';
  }
  return undefined;
}

/** A message that cat or tee passes on to the result. */
function* pipedMessages(run: Run): Generator<Report> {
  const copies = printers(run).filter((call) => /^(?:cat|tee)$/.test(call.name) && call.program?.filters?.(call));
  const pipes = new Set(
    copies.flatMap(({ flow }) => (flow.stdout.kind === 'result' && flow.stdin.kind === 'pipe' ? flow.stdin : [])),
  );
  const logger = run.calls.find(
    ({ flow, output }) =>
      pipes.has(flow.stdout) &&
      (output?.kind === 'text'
        ? logMessageIn(output.text, undefined)?.sure
        : output?.kind === 'chatter' && output.sure),
  );
  if (!logger) return;
  const message = `"${commandName(logger)}" in generate prints messages that a pipe passes on to stdout: "failed to unmarshal manifest".`;
  yield {
    at: logger.command.ref,
    subject: commandName(logger),
    evidence: 'risk',
    message,
    fix: 'End that pipeline with >&2.',
  };
}

/** Reports valid manifests that are corrupted by `2>&1` or by a missing `---`. */
function* corruptedManifests(run: Run): Generator<Report> {
  const renderers = run.calls.filter(({ output }) => output?.kind === 'manifests');
  const merged = renderers.find(
    ({ flow }) => flow.stderr === flow.stdout && (flow.stdout.kind === 'result' || flow.stdout.kind === 'pipe'),
  );
  if (merged) {
    const message = `2>&1 mixes the warnings of "${commandName(merged)}" into its manifests, and then they fail to parse.`;
    yield {
      at: merged.command.ref,
      subject: '2>&1',
      evidence: 'risk',
      message,
      fix: 'Remove 2>&1. Argo CD logs stderr, and shows it when the command fails.',
    };
  }
  const calls = printers(run);
  const renders = (call: Call | undefined): boolean =>
    call?.output?.kind === 'manifests' && call.flow.stdout.kind === 'result' && call.flow.role.certain;
  // kustomize prints no "---" before its first object (v5.7.1, api/resmap/reswrangler.go).
  const joined = calls.find(
    (call, index) =>
      call.name === 'kustomize' &&
      renders(call) &&
      renders(calls[index - 1]) &&
      calls[index - 1]?.program !== argocdVaultPlugin,
  );
  if (joined) {
    const message =
      'Nothing separates the output of kustomize build from the manifests before it on stdout, so two objects merge into one YAML document and one is lost.';
    yield {
      at: joined.command.ref,
      subject: '---',
      evidence: 'risk',
      message,
      fix: 'Put "echo ---" between them.',
    };
  }
}

// All of stdout is parsed as manifests. Argo CD v3.5.1, cmpserver/plugin/plugin.go (generateManifest).
export const outputNotManifests: Rule = {
  id: 'output-not-manifests',
  severity: 'error',
  summary: 'generate prints something other than manifests on stdout.',
  symptom:
    "failed to unmarshal manifest: error converting YAML to JSON; cannot unmarshal string into Go value; Object 'Kind' is missing",
  errors: {
    usual: [
      /failed to unmarshal manifest/,
      /failed to convert CMP manifests to unstructured objects/,
      /(?:^|JSON: )Object 'Kind' is missing/,
    ],
    fix: 'Send all that is no manifest to standard error, with >&2, or move that step to init.',
  },
  example: {
    failing: { generate: 'echo Rendering\nkustomize build .' },
    passing: { generate: 'echo Rendering >&2\nkustomize build .' },
  },
  phases: ['generate'],
  *run(run) {
    if (isMalformed(run)) return;
    const calls = printers(run);
    const literal = literalResult(run);
    const fault = literal && shapeFault(literal);
    if (fault && calls[0]) {
      const fix = 'Print YAML or JSON objects, each with apiVersion and kind. Send messages to stderr with >&2.';
      yield {
        at: calls[0].command.ref,
        subject: 'shape',
        evidence: Evidence.all(...run.calls.map(({ identity }) => identity)),
        message: `generate prints ${fault} on stdout, but Argo CD needs a stream of objects with a kind: "failed to unmarshal manifest".`,
        fix,
      };
      return;
    }
    if (
      literal &&
      calls[0] &&
      [...splitDocuments(literal)].some(({ text }) => valueIn(text) === undefined && /^[^\s#-]/m.test(text))
    ) {
      const message = 'The text that generate prints is not valid YAML: "failed to unmarshal manifest".';
      yield {
        at: calls[0].command.ref,
        subject: 'shape',
        evidence: 'risk',
        message,
        fix: 'Correct its syntax and its indentation.',
      };
      return;
    }
    yield* corruptedManifests(run);
    yield* pipedMessages(run);
    // Once a command may have printed an incomplete manifest, any later text may be the rest of it.
    let midManifest = false;
    const reports: Report[] = [];
    for (const [index, call] of calls.entries()) {
      const { output, flow } = call;
      const chatter =
        output?.kind === 'chatter'
          ? output
          : output?.kind === 'text'
            ? logMessageIn(output.text, calls[index + 1])
            : undefined;
      const handWritten = output?.kind === 'text' && !chatter && !/^(?:---|#.*|)\n$/.test(output.text);
      if (
        chatter &&
        flow.stdout.kind === 'result' &&
        (flow.failsRun.proved || !(explainsFailure(call) || flow.role.speculative)) &&
        !(midManifest && output?.kind === 'text' && !chatter.sure && !output.text.startsWith('---'))
      ) {
        reports.push({
          at: call.command.ref,
          subject: commandName(call),
          evidence: flow.failsRun.and(
            call.identity,
            assumedUnless(chatter.sure, 'it prints something that no manifest can hold'),
            assumedUnless(!midManifest, 'what is printed before it does not make it part of a manifest'),
          ),
          message: `"${commandName(call)}" in generate ${chatter.sure ? 'prints' : 'can print'} messages on stdout, and Argo CD parses all of stdout as manifests: "failed to unmarshal manifest".`,
          fix:
            call.args.length === 0 && call.startedBy === 'list'
              ? 'Give it the subcommand that renders.'
              : 'Send its output to stderr with >&2, or move it to init.',
        });
      }
      midManifest ||= handWritten || !output || output.kind === 'data';
    }
    const worst = reports.find(({ evidence }) => evidence instanceof Evidence && evidence.proved) ?? reports[0];
    if (worst) yield worst;
  },
};
