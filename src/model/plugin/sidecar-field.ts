import type { ErrorObject } from 'ajv';
import { validate } from '../../schemas/plugin.ts';
import { listed, quote } from '../../text/quote.ts';
import { closest } from '../../text/suggest.ts';
import { isPlaceholder } from '../../text/unknown.ts';
import { formatPath, type Path, pointerToPath } from '../../yaml/node.ts';
import { dig, isMap, listOf, mapOf, textOf } from '../fields.ts';
import type { FieldRef } from '../object.ts';
import { type LoadFault, wrongType } from './fault.ts';
import { shapesAlong, SIDECAR_FIELD } from './shape.ts';
import { conflictsIn } from './sidecar-conflicts.ts';
import type { SidecarRequest } from './sidecar-request.ts';

export const SIDECAR_PATH: Path = ['spec', SIDECAR_FIELD];

export function isInSidecarField({ inner }: FieldRef): boolean {
  return SIDECAR_PATH.every((step, index) => inner?.[index] === step);
}

/** A request, or the first mistake in it. A field with no value has neither. */
export interface SidecarField {
  request?: SidecarRequest;
  fault?: LoadFault;
  /** The line of the mistake in plugin.yaml. */
  line?: number;
  /** The mistake is a placeholder that some tool may still fill in. */
  awaitsValue?: boolean;
}

const PRIVILEGES =
  /^(?:host[A-Z]\w*|privileged|allowPrivilegeEscalation|runAsNonRoot|add|procMount|mountPropagation|seLinuxOptions|appArmorProfile|windowsOptions)$/;

function privilegeFault(path: Path): LoadFault {
  return {
    path,
    message: `${formatPath(path)} asks for more than the restricted Pod Security level allows`,
    fix: 'Remove it, or write the sidecar by hand.',
  };
}

function unknownField(parent: Path, key: string, known: readonly string[]): LoadFault {
  const path = [...parent, key];
  if (PRIVILEGES.test(key)) return privilegeFault(path);
  const meant = closest(key, known);
  return {
    path,
    message: `${formatPath(parent)} has no field ${quote(key)}`,
    fix: meant ? `Write ${meant}.` : `Its fields are ${listed(known)}.`,
  };
}

/** No message quotes a value, as that may be a credential. */
function schemaFault(document: unknown, error: ErrorObject): LoadFault {
  const path = pointerToPath(error.instancePath);
  const field = formatPath(path);
  const shapes = shapesAlong(path);
  const known = Object.keys(mapOf(shapes.at(-1)?.properties));
  const description = textOf(shapes.at(-1)?.description ?? shapes.at(-2)?.description);
  const rule = description && `It must be: ${description[0]?.toLowerCase()}${description.slice(1)}`;
  const [param] = Object.values<unknown>(error.params);
  const value = dig(document, ...path);
  // An unknown key is the likelier cause of a missing or a surplus one.
  const stray = known.length > 0 ? Object.keys(mapOf(value)).find((key) => !known.includes(key)) : undefined;
  if (stray !== undefined) return unknownField(path, stray, known);
  if (error.propertyName !== undefined) return unknownField(path, error.propertyName, listOf(param).map(String));
  if (PRIVILEGES.test(String(path.at(-1))) || (path.at(-1) === 'runAsUser' && value === 0)) return privilegeFault(path);
  switch (error.keyword) {
    case 'type': {
      const fault = wrongType(document, error, 'cmp-guard');
      if (value === null) return { ...fault, fix: 'Give it a value, or remove it.' };
      if (param === 'array') return { ...fault, fix: 'Write it as a list, with "-" before each item.' };
      if (param === 'integer') return { ...fault, fix: 'Write a whole number, without quotes.' };
      return path.length === SIDECAR_PATH.length
        ? { ...fault, fix: `Write ${SIDECAR_FIELD}: {} or its fields.` }
        : fault;
    }
    case 'required':
      return { path, message: `${field} has no ${String(param)}`, fix: `Add ${String(param)}.` };
    case 'enum':
      return { path, message: `${field} is not valid`, fix: `Write ${listed(listOf(param).map(String), 'or')}.` };
    default:
      return { path, message: `${field} is not valid`, fix: rule || `It ${error.message}.` };
  }
}

function holdsPlaceholder(value: unknown): boolean {
  return isMap(value) ? Object.values(value).some(holdsPlaceholder) : isPlaceholder(textOf(value));
}

/** Reads spec.x-sidecar. A request that passes gives a template that the API server accepts. */
export function readSidecarField(value: unknown, lineOf: (path: Path) => number): SidecarField {
  if (value === null) return {};
  const document = { spec: { [SIDECAR_FIELD]: value } };
  const [error] = validate(document) ? [] : (validate.errors ?? []);
  if (error) {
    const fault = schemaFault(document, error);
    const isAboutText = error.keyword === 'pattern' || error.keyword === 'type';
    return {
      fault,
      line: lineOf(fault.path ?? []),
      awaitsValue: isAboutText && holdsPlaceholder(dig(document, ...(fault.path ?? []))),
    };
  }
  const request = value as SidecarRequest;
  const [conflict] = conflictsIn(request);
  if (!conflict) return { request };
  const path = [...SIDECAR_PATH, ...conflict.path];
  return {
    fault: { path, message: `${formatPath(path)} ${conflict.predicate}`, fix: conflict.fix },
    line: lineOf(path),
  };
}
