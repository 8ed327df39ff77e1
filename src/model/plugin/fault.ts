import type { ErrorObject } from 'ajv';
import { formatPath, type Path, pointerToPath } from '../../yaml/node.ts';
import { dig, isMap, textOf } from '../fields.ts';

/** A mistake in a plugin.yaml. The message is a clause, and the fix is a sentence. */
export interface LoadFault {
  message: string;
  fix: string;
  path?: Path;
  offset?: number;
}

function describe(value: unknown): string {
  if (value === null) return 'empty';
  if (Array.isArray(value)) return 'a list';
  return isMap(value) ? 'a map' : `a ${typeof value}`;
}

/** Words a `type` error of the JSON Schema. */
export function wrongType(document: unknown, error: ErrorObject, reader: 'Argo CD' | 'cmp-guard'): LoadFault {
  const path = pointerToPath(error.instancePath);
  const value = dig(document, ...path);
  const wanted = textOf([dig(error.params, 'type')].flat()[0]);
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
    message: `${formatPath(path) || 'the document'} is ${describe(value)} where ${reader} needs a ${noun}`,
    fix: fixes[wanted] ?? 'Remove it.',
  };
}
