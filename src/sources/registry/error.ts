import { messageOf, printable, shorten } from '../../text/quote.ts';

/** Why an image is unknown. The message is a short clause that is safe to print. */
export class ImageReadError extends Error {
  constructor(cause: string) {
    super(printable(shorten(cause, 300)));
  }
}

/** The system's code for a failure, such as ENOENT, or else its message. */
export function codeOf(error: unknown): string {
  const code = error instanceof Error && 'code' in error ? error.code : undefined;
  return typeof code === 'string' ? code : messageOf(error);
}
