import { isDeepStrictEqual } from 'node:util';
import { type Plan, planFix } from '../edit/fix-plan.ts';
import { type Need, needsOf } from '../edit/needs.ts';
import { saveAll } from '../edit/save.ts';
import type { Engine } from '../engine/engine.ts';
import { type Diagnostic, isError } from '../engine/finding.ts';
import { fieldNamesOf, podSpecPath } from '../model/object.ts';
import { repairSnippet } from '../mutation/addition.ts';
import { maskedDiff } from '../report/diff.ts';
import { nothingJudged } from '../report/outcome.ts';
import { assemble, type Bundle } from '../sources/bundle.ts';
import { encodeLike } from '../sources/files/encoding.ts';
import { type InputFile, type Inputs, readInputs, STDIN_NAME } from '../sources/files/input.ts';
import { releaseNamespaces } from '../sources/release-namespace.ts';
import { counted, listed, printable } from '../text/quote.ts';
import { judgeBundle } from './check.ts';
import { buildEngine } from './configuration.ts';
import { type AddImages, settleImages } from './images.ts';
import type { FileFlags } from './options.ts';
import { note, noteCrashes } from './publish.ts';

export interface FixFlags extends FileFlags {
  diff?: boolean;
  write?: boolean;
}

type Planned = Plan & { bundle: Bundle };

const MOST_NAMESPACES_TRIED = 16;

/** An unknown part of a text, as YAML writes it. */
const ESCAPED_UNKNOWN = /(?<!\\)\\0/g;

function snippetFor({ object, additions, hasGaps }: Need, { sourceMap }: Bundle): string {
  const position = sourceMap.position({ object, path: podSpecPath(object) });
  const where = position ? `${position.file.name}:${position.line}` : `${object.kind} ${object.name}`;
  const snippet = repairSnippet(additions, fieldNamesOf(object)).replaceAll(ESCAPED_UNKNOWN, '<unknown>');
  const cause = hasGaps
    ? 'the files do not give every value of the sidecar, such as its image or a template expression. Fill those in, and add by hand:'
    : 'cannot edit this safely, as it is in a string, an anchor or a shared file. Add by hand:';
  const heading = `${where}: ${cause}`;
  return [heading, ...snippet.split('\n')].map(printable).join('\n');
}

function needsGrant({ severity, fix: advice }: Diagnostic): boolean {
  return severity !== 'info' && /^kind: (?:Cluster)?Role$/m.test(advice);
}

function grantFor({ message, fix: advice }: Diagnostic): string {
  return `cmp-guard grants no rights. ${message} ${advice}\n`;
}

function planIn(engine: Engine, inputs: Inputs, namespace: string | undefined, addImages: AddImages): Planned {
  const bundle = addImages(assemble(inputs, namespace));
  // A repair could be wrong if a file that belongs to it is missing.
  if (bundle.unreadable[0] !== undefined) throw new Error(bundle.unreadable[0]);
  const isPiped = inputs.files.every(({ name }) => name === STDIN_NAME);
  return { bundle, ...planFix(needsOf(engine, bundle, isPiped), inputs, bundle, namespace) };
}

/** A repair needs the workload and its plugin in one namespace, which a release may state on only one of them. */
function planRelease(engine: Engine, inputs: Inputs, addImages: AddImages): Planned {
  const namespaces = releaseNamespaces(inputs);
  const plan = planIn(engine, inputs, namespaces[0], addImages);
  if (namespaces.length === 0) return plan;
  const givesTheSame = (namespace: string): boolean =>
    isDeepStrictEqual([...planIn(engine, inputs, namespace, addImages).texts.values()], [...plan.texts.values()]);
  if (namespaces.length > MOST_NAMESPACES_TRIED || !namespaces.slice(1).every(givesTheSame))
    throw new Error(`the objects that name no namespace could be in ${listed(namespaces, 'or')}; give --namespace.`);
  // The namespace is still a guess, so the result is judged without it.
  const files = inputs.files.map((file) => ({ ...file, text: plan.texts.get(file) ?? file.text }));
  return { ...plan, result: assemble({ ...inputs, files }, undefined) };
}

function print(files: readonly InputFile[], texts: Plan['texts']): void {
  const [only, another] = files;
  if (only && !another) return void process.stdout.write(encodeLike(only.bytes, texts.get(only) ?? only.text));
  const parts = files.map((file) => texts.get(file) ?? file.text);
  process.stdout.write(parts.map((text) => (text.endsWith('\n') ? text : `${text}\n`)).join('---\n'));
}

export async function fix(paths: readonly string[], flags: FixFlags): Promise<void> {
  if (flags.write && paths.includes('-'))
    throw new Error('--write cannot change standard input; leave it out to print the result.');
  const engine = buildEngine(flags);
  const inputs = await readInputs(paths, () => process.stdin);
  const isRelease = flags.namespace === undefined && paths.every((path) => path === '-');
  const { result: planned, unreadImages } = await settleImages(flags, (addImages) => {
    const plan = isRelease
      ? planRelease(engine, inputs, addImages)
      : planIn(engine, inputs, flags.namespace, addImages);
    return { ...plan, ...judgeBundle(engine, addImages(plan.result), { assumeRepairs: plan.unmet.length > 0 }) };
  });
  const { bundle, texts, met, unmet, result, findings, judged, crashes, unchecked } = planned;
  if (flags.write) saveAll(texts);
  else if (flags.diff) for (const [file, text] of texts) process.stdout.write(maskedDiff(file, text));
  else
    print(
      inputs.files.filter((file) => file.explicit || bundle.sourceMap.used.has(file)),
      texts,
    );

  for (const snippet of new Set(unmet.map((need) => snippetFor(need, bundle)))) process.stderr.write(snippet);
  for (const line of new Set(findings.filter(needsGrant).map(grantFor))) process.stderr.write(line);
  for (const line of [...result.sourceMap.omissions, ...unreadImages, ...unchecked.map(({ message }) => message)])
    note(`not checked: ${line}`);
  noteCrashes(crashes);
  if (judged === 0 && findings.length === 0) note(nothingJudged(''));
  else if (flags.write)
    note(
      met.length > 0
        ? `repaired ${counted(met.length, 'workload')} in ${counted(texts.size, 'file')}.`
        : 'changed nothing.',
    );
  const left = findings.filter(isError).length;
  if (left > 0) note(`found ${counted(left, 'error')} that no repair can fix; run "cmp-guard check".`);
  process.exitCode = unmet.length > 0 ? 1 : 0;
}
