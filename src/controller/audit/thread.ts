import { Worker } from 'node:worker_threads';
import { messageOf } from '../../text/quote.ts';
import type { AuditInput, AuditReport, Lookups, Question, Reply, WorkerMessage } from './protocol.ts';

/** The build puts src/controller/audit/worker.ts there, beside the chunk that holds this file. */
const WORKER_FILE = new URL('audit-worker.js', import.meta.url);

/**
 * An audit that needs more fails by itself, before the kernel would end the process. With Node 24's own, larger young
 * generation, a thread that reaches its limit can abort the whole process.
 */
const HEAP = { maxOldGenerationSizeMb: 256, maxYoungGenerationSizeMb: 24 };
const TIMEOUT_MS = 10 * 60_000;

async function answer(lookups: Lookups, { id, method, args }: Question): Promise<Reply> {
  try {
    return { id, value: await (lookups[method] as (...args: unknown[]) => unknown)(...args) };
  } catch (error) {
    return { id, error: messageOf(error) };
  }
}

/** Runs one audit in a thread of its own, so that it holds up no review, and all its memory is returned after it. */
export async function auditInThread(input: AuditInput, lookups: Lookups, signal: AbortSignal): Promise<AuditReport> {
  signal.throwIfAborted();
  const worker = new Worker(WORKER_FILE, { workerData: input, resourceLimits: HEAP });
  const end = (): void => void worker.terminate();
  const timer = setTimeout(end, TIMEOUT_MS);
  signal.addEventListener('abort', end);
  try {
    return await new Promise((resolve, reject) => {
      worker.on('error', reject);
      worker.on('exit', () => reject(new Error(`the audit did not end within ${TIMEOUT_MS / 60_000} minutes`)));
      worker.on('message', (message: WorkerMessage) => {
        if ('report' in message) return resolve(message.report);
        answer(lookups, message)
          .then((reply) => worker.postMessage(reply))
          .catch(reject);
      });
    });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', end);
    await worker.terminate();
  }
}
