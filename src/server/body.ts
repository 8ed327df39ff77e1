import type { AdmissionRequest } from '../admission/review.ts';
import { validate } from '../schemas/admission-review.ts';

/** An UPDATE of a 1 MiB ConfigMap full of `<`, which JSON escapes sixfold, is a review of 12.6 MB. */
export const MAX_BODY_MIB = 16;
export const MAX_DEPTH = 200;
/** Two objects of etcd's 1.5 MiB cannot hold more, while 16 MiB of `{},` would take gigabytes to parse. */
export const MAX_COLLECTIONS = 1_100_000;

/** The caller's mistake, answered with a 4xx. */
export class Refusal extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** JSON.parse makes `__proto__` an own key like any other, so a ConfigMap may have one. */
export function readReview(body: Buffer | undefined): AdmissionRequest {
  if (!body?.length) throw new Refusal(400, 'the body is empty; send an AdmissionReview');
  checkShape(body);
  let review: unknown;
  try {
    review = JSON.parse(body.toString());
  } catch (error) {
    // V8's message may quote the body, which is not for logs.
    const position = /at position \d+/.exec((error as Error).message);
    throw new Refusal(400, `the body is not valid JSON${position ? ` (${position[0]})` : ''}`);
  }
  if (!validate(review)) throw new Refusal(400, `the body is not a usable AdmissionReview: ${schemaProblem()}`);
  return (review as { request: AdmissionRequest }).request;
}

function schemaProblem(): string {
  const error = validate.errors?.[0];
  const field = error?.instancePath.slice(1).replaceAll('/', '.') || 'it';
  const { allowedValue, allowedValues } = (error?.params ?? {}) as { allowedValue?: string; allowedValues?: string[] };
  const allowed = allowedValue ?? allowedValues?.join(' or ');
  return allowed ? `${field} must be ${allowed}` : `${field} ${error?.message}`;
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

/** Bounds what parsing would build, before it is built. */
function checkShape(body: Uint8Array): void {
  const length = body.length;
  let depth = 0;
  let collections = 0;
  for (let index = 0; index < length; index++) {
    const byte = body[index];
    if (byte === QUOTE) {
      while (++index < length) {
        const inside = body[index];
        if (inside === QUOTE) break;
        if (inside === BACKSLASH) index++;
      }
    } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      if (++depth > MAX_DEPTH) throw new Refusal(400, `the JSON is nested more than ${MAX_DEPTH} levels deep`);
      if (++collections > MAX_COLLECTIONS) {
        throw new Refusal(413, `the JSON holds more than ${MAX_COLLECTIONS} objects and arrays`);
      }
    } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      depth--;
    }
  }
}
