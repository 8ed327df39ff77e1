import type { ImageDeclaration } from '../images/declared.ts';
import { builtInImage } from '../images/index.ts';
import { dig, listOf, textOf } from '../model/fields.ts';
import { loadDefinition } from '../model/plugin/load.ts';
import { RULES } from '../rules/index.ts';
import type { Severity } from '../rules/rule.ts';
import { validate } from '../schemas/config.ts';
import { listed, messageOf, quote } from '../text/quote.ts';
import { didYouMean } from '../text/suggest.ts';
import { formatPath, type Path, pointerToPath, YamlError, type YamlNode } from '../yaml/node.ts';
import { parseDocument, splitDocuments } from '../yaml/parse.ts';
import { Lines, locate } from '../yaml/position.ts';
import { CATALOG } from './catalog.ts';

export interface Config {
  rules: ReadonlyMap<string, Severity | 'off'>;
  images: readonly ImageDeclaration[];
  /** As the flags of these names. The webhook ignores them. */
  exclude?: readonly string[] | undefined;
  minSeverity?: Severity | undefined;
}

export const DEFAULT_CONFIG: Config = { rules: new Map(), images: [] };

interface ConfigFile {
  rules?: Record<string, Severity | 'off' | false> | null;
  images?: ImageDeclaration[] | null;
  exclude?: string[] | null;
  minSeverity?: Severity;
}

const FIELDS = [
  'version',
  'rules',
  'images',
  'exclude',
  'minSeverity',
  'match',
  'from',
  'programs',
  'plugin',
  'user',
  'env',
  'entrypoint',
  'contents',
];

function schemaError(value: unknown): { path: Path; message: string } | undefined {
  const [error] = validate(value) ? [] : (validate.errors ?? []);
  if (!error) return undefined;
  const path = pointerToPath(error.instancePath);
  const extra = textOf(dig(error.params, 'additionalProperty'));
  if (extra) return { path: [...path, extra], message: `unknown field ${quote(extra)}.${didYouMean(extra, FIELDS)}` };
  const allowed = listOf(dig(error.params, 'allowedValues')).filter(Boolean).map(String);
  const cause =
    allowed.length > 0
      ? `must be ${listed(allowed, 'or')}`
      : error.keyword === 'not'
        ? `must be ${path.at(-1) === 'plugin' ? 'the text of a plugin.yaml' : 'a list'}, or false`
        : error.message?.replace(',null', '');
  return { path, message: `${formatPath(path) || 'the file'} ${cause}.` };
}

function semanticError(file: ConfigFile): { path: Path; message: string } | undefined {
  const [rules, images] = [file.rules ?? {}, file.images ?? []];
  const ids = RULES.map(({ id }) => id);
  const stray = Object.keys(rules).find((id) => !ids.includes(id));
  if (stray !== undefined) {
    const message = CATALOG.some(({ id }) => id === stray)
      ? `${stray} says that nothing was checked, and cannot be changed.`
      : `there is no rule ${quote(stray)}.${didYouMean(stray, ids)}`;
    return { path: ['rules', stray], message };
  }
  for (const [index, declared] of images.entries()) {
    const { plugin, from, contents } = declared;
    const beside = contents && Object.keys(declared).find((field) => field !== 'match' && field !== 'contents');
    if (beside)
      return { path: ['images', index, beside], message: `"contents" says all about the image; remove "${beside}".` };
    const fault = plugin ? loadDefinition(plugin).fault : undefined;
    if (fault)
      return {
        path: ['images', index, 'plugin'],
        message: `Argo CD could not load this plugin.yaml: ${fault.message}.`,
      };
    if (from && !builtInImage(from)?.env) {
      return {
        path: ['images', index, 'from'],
        message: `the contents of ${quote(from)} are not known; leave "from" out and list the programs.`,
      };
    }
  }
  return undefined;
}

/** Throws an Error that gives the file, the line and the cause. */
export function parseConfig(text: string, file: string): Config {
  const refuse = (offset: number, message: string): Error =>
    new Error(`${file}:${new Lines(text).position(offset).line}: ${message}`);
  let roots: YamlNode[];
  try {
    roots = [...splitDocuments(text)].flatMap((document) => parseDocument(document) ?? []);
  } catch (error) {
    throw refuse(error instanceof YamlError ? error.offset : 0, `not valid YAML: ${messageOf(error)}.`);
  }
  const [root, second] = roots;
  if (!root) return DEFAULT_CONFIG;
  if (second) throw refuse(second.start, 'a second document; the configuration is one.');
  const content = root.value as ConfigFile;
  const usageError = schemaError(root.value) ?? semanticError(content);
  if (usageError) throw refuse(locate(root, usageError.path).offset, usageError.message);
  const rules = Object.entries(content.rules ?? {}).map(([id, setting]) => [id, setting || 'off'] as const);
  return {
    rules: new Map(rules),
    images: content.images ?? [],
    exclude: content.exclude ?? undefined,
    minSeverity: content.minSeverity,
  };
}
