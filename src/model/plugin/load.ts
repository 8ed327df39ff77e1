import { validate } from '../../schemas/plugin.ts';
import { cachedByText } from '../../text/cache.ts';
import { LimitError, LIMITS } from '../../text/limits.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { formatPath, type Path, pointerToPath, YamlError } from '../../yaml/node.ts';
import { parseFirstDocument } from '../../yaml/parse.ts';
import { Lines, locate } from '../../yaml/position.ts';
import { dig, isMap, listOf, textOf, textsOf } from '../fields.ts';
import { type LoadFault, wrongType } from './fault.ts';
import { foldKeys, type IgnoredField } from './shape.ts';
import { readSidecarField, SIDECAR_PATH, type SidecarField } from './sidecar-field.ts';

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
  /** What spec.x-sidecar says. Undefined when there is no such field. */
  sidecarField: SidecarField | undefined;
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

function typeFault(document: unknown): LoadFault | undefined {
  const [error] = validate(document) ? [] : (validate.errors ?? []);
  if (!error) return undefined;
  const path = pointerToPath(error.instancePath);
  if (error.keyword !== 'pattern') return wrongType(document, error, 'Argo CD');
  return { path, message: `${formatPath(path)} is not a timestamp`, fix: 'Remove it.' };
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

function specOf(document: unknown, sidecarField: SidecarField | undefined): PluginSpec {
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
    sidecarField,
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

function decode(raw: unknown, lineOf: (path: Path) => number): Loaded {
  const ignored: IgnoredField[] = [];
  const document = foldKeys(raw, ignored);
  const kind = textOf(dig(document, 'kind'));
  const unlabelled =
    !kind && textOf(dig(document, 'apiVersion')).startsWith('argoproj.io/') && isMap(dig(document, 'spec', 'generate'));
  const isDefinition = unlabelled || kind.toLowerCase() === PLUGIN_KIND.toLowerCase();
  const infinity = pathOfInfinity(raw);
  const request = dig(raw, ...SIDECAR_PATH);
  const spec = specOf(document, request === undefined ? undefined : readSidecarField(request, lineOf));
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
    const root = parseFirstDocument(text);
    return decode(root?.value, (path) => new Lines(text).position(root ? locate(root, path).offset : 0).line);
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
