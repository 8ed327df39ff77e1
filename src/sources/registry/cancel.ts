import { setMaxListeners } from 'node:events';
import { ImageReadError } from './error.ts';
import { seconds } from './limits.ts';

/** Rejects as soon as the signal aborts, whatever the work is waiting for. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** For a signal that many requests listen to. */
export function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Runs work until one of the signals aborts. In Node 20, AbortSignal.any leaks with a signal that lives long. */
export async function cancellable<T>(
  signals: readonly (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = sharedController();
  const cancel = (): void => {
    const reason: unknown = signals.find((signal) => signal?.aborted)?.reason;
    controller.abort(reason instanceof ImageReadError ? reason : new ImageReadError('the read was cancelled'));
  };
  if (signals.some((signal) => signal?.aborted)) cancel();
  controller.signal.throwIfAborted();
  for (const signal of signals) signal?.addEventListener('abort', cancel);
  try {
    return await untilAborted(work(controller.signal), controller.signal);
  } finally {
    for (const signal of signals) signal?.removeEventListener('abort', cancel);
  }
}

export async function withinTime<T>(
  milliseconds: number,
  what: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const late = new AbortController();
  const expire = (): void => late.abort(new ImageReadError(`${what} exceeded the limit of ${seconds(milliseconds)}`));
  const timer = setTimeout(expire, milliseconds);
  try {
    return await cancellable([signal, late.signal], work);
  } finally {
    clearTimeout(timer);
  }
}
