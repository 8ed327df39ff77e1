import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { ImageReadError } from './error.ts';
import { seconds } from './limits.ts';

const SMALL_BODY = 16 * 1024;

/** A server's answer. Its body must be either read or discarded. */
export class Reply {
  /** It may hold a signature, so print only its host. */
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly #response: IncomingMessage;
  readonly #silenceMs: number;

  constructor(url: URL, response: IncomingMessage, silenceMs: number) {
    this.url = url;
    this.status = response.statusCode ?? 0;
    this.headers = response.headers;
    this.#response = response;
    this.#silenceMs = silenceMs;
  }

  async *chunks(): AsyncGenerator<Buffer> {
    const { host } = this.url;
    let waiting = true;
    const timer = setTimeout(() => {
      if (waiting) this.#response.destroy(new ImageReadError(`${host} sent nothing for ${seconds(this.#silenceMs)}`));
    }, this.#silenceMs);
    try {
      for await (const chunk of this.#response as AsyncIterable<Buffer>) {
        waiting = false;
        yield chunk;
        waiting = true;
        timer.refresh();
      }
    } catch (error) {
      throw error instanceof ImageReadError ? error : new ImageReadError(`the answer of ${host} was cut short`);
    } finally {
      clearTimeout(timer);
    }
  }

  async whole(maxBytes: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.chunks()) {
      size += chunk.length;
      if (size > maxBytes) {
        const limit = maxBytes.toLocaleString('en-US');
        throw new ImageReadError(`a document from ${this.url.host} exceeds the limit of ${limit} bytes`);
      }
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  /** Keeps the connection for the next request if the whole body is here already, and closes it otherwise. */
  async discard(): Promise<void> {
    if (this.#response.complete) await this.whole(SMALL_BODY).catch(() => undefined);
    else this.#response.destroy();
  }
}
