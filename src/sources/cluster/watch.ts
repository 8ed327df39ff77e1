import { dig, type Fields, mapOf, textOf } from '../../model/fields.ts';
import { type Api, StatusError } from './api.ts';

export interface WatchHandlers {
  opened: () => void;
  /** A bookmark's object has only a resourceVersion. */
  event: (type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK', object: Fields) => void;
}

export interface WatchTiming {
  /** The server is asked to end the watch after between one and two times this. */
  seconds: number;
  /** A watch that is still open this much later has lost its connection, with nothing to show for it. */
  graceMs: number;
}

export const WATCH_TIMING: WatchTiming = { seconds: 30, graceMs: 10_000 };

function parseEvent(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    // The parser's message quotes its input, which may be a credential.
    throw new Error("the API server's watch event is not JSON");
  }
}

/** Resolves when the server ends the watch. A refusal is a StatusError, whether it is the answer or an event. */
export async function watch(
  api: Api,
  path: string,
  resourceVersion: string,
  handlers: WatchHandlers,
  timing: WatchTiming,
): Promise<void> {
  const seconds = Math.round(timing.seconds * (1 + Math.random()));
  const query = `watch=true&allowWatchBookmarks=true&timeoutSeconds=${seconds}`;
  const take = (line: string): void => {
    const event = parseEvent(line);
    const [type, object] = [textOf(dig(event, 'type')), mapOf(dig(event, 'object'))];
    if (type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED' || type === 'BOOKMARK')
      return handlers.event(type, object);
    const retryAfter = dig(object, 'details', 'retryAfterSeconds');
    throw new StatusError(`watch ${path}`, {
      status: Number(object.code),
      body: object,
      retryAfter: typeof retryAfter === 'number' ? String(retryAfter) : undefined,
    });
  };
  const response = await api.request('GET', `${path}?${query}&resourceVersion=${encodeURIComponent(resourceVersion)}`, {
    timeoutMs: seconds * 1000 + timing.graceMs,
    lines: { opened: handlers.opened, take },
  });
  if (response.status !== 200) throw new StatusError(`watch ${path}`, response);
}
