import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import { type Fields, isMap } from '../../model/fields.ts';
import { type ItemSink, ListReader } from './list-reader.ts';

export interface ApiResponse {
  status: number;
  /** Parsed JSON, or the text when it is not JSON. */
  body: unknown;
  /** The Warning headers, joined. */
  warning?: string | undefined;
  retryAfter?: string | undefined;
}

/** Takes a watch, which is one line of JSON for each event. */
export interface LineSink {
  /** The server has accepted the watch. */
  opened: () => void;
  take: (line: string) => void;
}

const LINE_FEED = 0x0a;
const MAX_RESPONSE_MIB = 64;
/** A socket can deliver megabytes in one turn of the event loop. Pause after this long, so other work can run. */
const SLICE_MS = 10;

export class ResponseTooLarge extends Error {
  constructor() {
    super(`the API server's answer is larger than ${MAX_RESPONSE_MIB} MiB`);
  }
}

/** With `items` a list, and with `lines` a watch, is passed on as it arrives. */
export async function readResponse(
  response: IncomingMessage,
  items?: ItemSink,
  lines?: LineSink,
): Promise<ApiResponse> {
  const { statusCode: status = 0, headers } = response;
  let body: unknown;
  if (status === 200 && items) body = await readItems(response, items);
  else if (status === 200 && lines) await readLines(response, lines);
  else body = await readWhole(response);
  return { status, body, warning: headers.warning, retryAfter: headers['retry-after'] };
}

async function readWhole(response: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  await eachChunk(response, (chunk) => chunks.push(chunk));
  const text = Buffer.concat(chunks).toString();
  try {
    return JSON.parse(text);
  } catch {
    return text; // for example, a proxy's error page
  }
}

async function readItems(response: IncomingMessage, items: ItemSink): Promise<unknown> {
  const list = new ListReader(items);
  try {
    await eachChunk(
      response,
      inSlices(response, (chunk) => list.write(chunk)),
    );
    return list.end();
  } catch (error) {
    // JSON.parse quotes its input, which may be a credential.
    throw error instanceof SyntaxError ? new Error("the API server's answer is not a list in JSON") : error;
  }
}

/** A watch may be of any length, so the limit is for each line. A last line that is not finished is dropped. */
function readLines(response: IncomingMessage, lines: LineSink): Promise<void> {
  let parts: Buffer[] = [];
  let size = 0;
  const take = (chunk: Buffer): void => {
    let from = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, from)) {
      lines.take(Buffer.concat([...parts, chunk.subarray(from, end)]).toString());
      [parts, size, from] = [[], 0, end + 1];
    }
    parts.push(chunk.subarray(from));
    size += chunk.length - from;
    if (size > MAX_RESPONSE_MIB * 2 ** 20) throw new ResponseTooLarge();
  };
  lines.opened();
  return eachChunk(response, inSlices(response, take), Infinity);
}

function inSlices(response: IncomingMessage, take: (chunk: Buffer) => void): (chunk: Buffer) => void {
  let resumed = performance.now();
  return (chunk) => {
    take(chunk);
    if (performance.now() - resumed < SLICE_MS) return;
    response.pause();
    setImmediate(() => {
      resumed = performance.now();
      response.resume();
    });
  };
}

function eachChunk(
  response: IncomingMessage,
  take: (chunk: Buffer) => void,
  mostMib = MAX_RESPONSE_MIB,
): Promise<void> {
  return new Promise((resolve, reject) => {
    let size = 0;
    response.on('data', (chunk: Buffer) => {
      try {
        size += chunk.length;
        if (size > mostMib * 2 ** 20) throw new ResponseTooLarge();
        take(chunk);
      } catch (error) {
        reject(error);
        response.destroy();
      }
    });
    finished(response, (cause) => (cause ? reject(new Error('the answer was cut short', { cause })) : resolve()));
  });
}

/** The reason that is reported when RBAC does not allow a read. */
export const FORBIDDEN = 'forbidden';

/** The object in a successful response. Otherwise it throws an error with the reason. */
export function objectIn({ status, body }: ApiResponse): Fields {
  if (status === 403) throw new Error(FORBIDDEN);
  if (status >= 300) throw new Error(`the API server answered ${status}`);
  if (!isMap(body) || !isMap(body.metadata)) throw new Error("the API server's answer is not a Kubernetes object");
  return body;
}
