import { validate } from '../../schemas/plugin.ts';
import { cachedByText } from '../../text/cache.ts';
import { LimitError, LIMITS } from '../../text/limits.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { formatPath, type Path, pointerToPath, YamlError } from '../../yaml/node.ts';
import { parseFirstDocument } from '../../yaml/parse.ts';
import { dig, isMap, listOf, textOf, textsOf } from '../fields.ts';
import { foldKeys, type IgnoredField } from './shape.ts';

export const PLUGIN_KIND = 'ConfigManagementPlugin';

export type Phase = 'init' | 'generate' | 'discover' | 'parameters';

export const PHASE_PATHS: Record<Phase, Path> = {
  init: ['spec', 'init'],
  generate: ['spec', 'generate'],
  discover: ['spec', 'discover', 'find'],
  parameters: ['spec', 'parameters', 'dynamic'],
};

export interface PluginSpec {
  name: string;
  version: string;
  /** The socket's stem, which is what an Application must name. */
  fullName: string;
  commands: Record<Phase, { command: string[]; args: string[] }>;
  fileName: string;
  glob: string;
  /** The discovery rules that are set, in order. Only the first is evaluated. */
  discovery: ('fileName' | 'find.glob' | 'find.command')[];
  parameters: { name: string; hasDefault: boolean; required: boolean }[];
  preserveFileMode: boolean;
  provideGitCreds: boolean;
}

export interface LoadFault {
  message: string;
  fix: string;
  path?: Path;
  offset?: number;
}

export interface Loaded {
  /** Whether the text is meant as a plugin definition, wherever it is found. */
  isDefinition: boolean;
  ignored: IgnoredField[];
  /** At most one of these three is set. */
  spec?: PluginSpec;
  fault?: LoadFault;
  tooLarge?: LimitError;
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  return isMap(value) ? 'a map' : `a ${typeof value}`;
}

function typeFault(document: unknown): LoadFault | undefined {
  const [error] = validate(document) ? [] : (validate.errors ?? []);
  if (!error) return undefined;
  const path = pointerToPath(error.instancePath);
  const field = formatPath(path) || 'the document';
  if (error.keyword === 'pattern') return { path, message: `${field} is not a timestamp`, fix: 'Remove it.' };
  const value = dig(document, ...path);
  const wanted = textsOf(dig(error.params, 'type'))[0] ?? '';
  const fixes: Record<string, string> = {
    string:
      Array.isArray(value) && typeof path.at(-1) === 'string'
        ? 'Write one value, not a list.'
        : 'Put the value in quotes.',
    array: `Write it as a list with one item for each word: ${String(path.at(-1))}: [first, second].`,
    object: 'Write it as a map of fields, with no leading "-".',
    boolean: 'Write true or false, without quotes.',
  };
  const noun = { array: 'list', object: 'map' }[wanted] ?? wanted;
  return {
    path,
    message: `${field} is ${describe(value)} where Argo CD needs a ${noun}`,
    fix: fixes[wanted] ?? 'Remove it.',
  };
}

function pathOfInfinity(value: unknown, path: Path = []): Path | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : path;
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, child] of Object.entries(value)) {
    const found =
      typeof child === 'string'
        ? undefined
        : pathOfInfinity(child, [...path, Array.isArray(value) ? Number(key) : key]);
    if (found) return found;
  }
  return undefined;
}

function specOf(document: unknown): PluginSpec {
  const commandAt = (path: Path): PluginSpec['commands'][Phase] => ({
    command: textsOf(dig(document, ...path, 'command')),
    args: textsOf(dig(document, ...path, 'args')),
  });
  const name = textOf(dig(document, 'metadata', 'name'));
  const spec = dig(document, 'spec');
  const version = textOf(dig(spec, 'version'));
  const fileName = textOf(dig(spec, 'discover', 'fileName'));
  const glob = textOf(dig(spec, 'discover', 'find', 'glob'));
  const discover = commandAt(PHASE_PATHS.discover);
  const discovery: PluginSpec['discovery'] = [];
  if (fileName) discovery.push('fileName');
  if (glob) discovery.push('find.glob');
  if (discover.command.length > 0) discovery.push('find.command');
  return {
    name,
    version,
    fullName: version ? `${name}-${version}` : name,
    commands: {
      init: commandAt(PHASE_PATHS.init),
      generate: commandAt(PHASE_PATHS.generate),
      discover,
      parameters: commandAt(PHASE_PATHS.parameters),
    },
    fileName,
    glob,
    discovery,
    parameters: listOf(dig(spec, 'parameters', 'static')).map((parameter) => ({
      name: textOf(dig(parameter, 'name')),
      required: dig(parameter, 'required') === true,
      hasDefault: ['string', 'array', 'map'].some((field) => dig(parameter, field)),
    })),
    preserveFileMode: dig(spec, 'preserveFileMode') === true,
    provideGitCreds: dig(spec, 'provideGitCreds') === true,
  };
}

function validationFault(kind: string, spec: PluginSpec, ignored: IgnoredField[]): LoadFault | undefined {
  if (!spec.name)
    return {
      path: ['metadata', 'name'],
      message: 'metadata.name is empty',
      fix: 'Name the plugin under metadata.name, in the first document.',
    };
  if (kind !== PLUGIN_KIND)
    return {
      path: ['kind'],
      message: `kind is ${quote(kind)}`,
      fix: `Write kind: ${PLUGIN_KIND}, in exactly that case.`,
    };
  if (spec.commands.generate.command.length > 0) return undefined;
  const stray = ignored.find(
    ({ path, value }) => path.at(-1) === 'generate' || dig(value, 'generate') || dig(value, 'command'),
  );
  return {
    path: stray?.path ?? ['spec', 'generate', 'command'],
    message: `spec.generate.command is empty${stray ? `, and ${formatPath(stray.path)} is no field that Argo CD knows` : ''}`,
    fix: 'Give the program that prints the manifests under spec.generate.command, as a list.',
  };
}

/** For a text that does not parse: it starts as a definition does, and names the kind. */
function startsAsDefinition(text: string): boolean {
  const first = /^[ \t]*(?!#|---|%)\S.{0,40}/m.exec(text)?.[0] ?? '';
  const opens = /^\s*(?:\{(?!\{)|["']?(?:apiVersion|kind|metadata|spec)["']?\s*:)/.test(first);
  const kind = /^(?:\{.{0,200}|[ \t]{0,40})["']?kind["']?:[ \t]{0,9}["']?(\w+)/m.exec(text);
  return opens && !text.startsWith('#!') && kind?.[1] === PLUGIN_KIND;
}

function decode(raw: unknown): Loaded {
  const ignored: IgnoredField[] = [];
  const document = foldKeys(raw, ignored);
  const kind = textOf(dig(document, 'kind'));
  const unlabelled =
    !kind && textOf(dig(document, 'apiVersion')).startsWith('argoproj.io/') && isMap(dig(document, 'spec', 'generate'));
  const isDefinition = unlabelled || kind.toLowerCase() === PLUGIN_KIND.toLowerCase();
  const infinity = pathOfInfinity(raw);
  const spec = specOf(document);
  const fault: LoadFault | undefined = infinity
    ? {
        path: infinity,
        message: `${formatPath(infinity)} is a number that JSON cannot hold`,
        fix: 'Put the value in quotes.',
      }
    : (typeFault(document) ?? validationFault(kind, spec, ignored));
  return fault ? { isDefinition, ignored, fault } : { isDefinition, ignored, spec };
}

function load(text: string): Loaded {
  // The text of a template is not the text that Argo CD will read.
  if (!isKnown(text)) return { isDefinition: false, ignored: [] };
  try {
    return decode(parseFirstDocument(text)?.value);
  } catch (error) {
    const unread = { isDefinition: startsAsDefinition(text), ignored: [] };
    if (error instanceof LimitError) return { ...unread, tooLarge: error };
    if (!(error instanceof YamlError)) throw error;
    const line = text.slice(0, error.offset).split('\n').length;
    const message = `it is not valid YAML at its line ${line} (${error.message})`;
    return {
      ...unread,
      fault: {
        message,
        offset: error.offset,
        fix: 'Correct the YAML syntax. Quote any value that holds *, {, ": " or a backslash.',
      },
    };
  }
}

/** Reads a plugin.yaml as argocd-cmp-server does. */
export const loadDefinition = cachedByText(LIMITS.sourceText * 1.5, load);
