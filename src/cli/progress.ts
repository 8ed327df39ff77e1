let shown = '';

/** Replaces the line of progress, on a terminal only. An empty text clears it. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY && text !== shown) process.stderr.write(`\r\x1b[K${text}`);
  shown = text;
}
