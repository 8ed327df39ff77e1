/** Undefined if it is not JSON. The parser's message is dropped, because it may quote a credential. */
export function jsonIn(source: Buffer | string): unknown {
  try {
    return JSON.parse(source.toString());
  } catch {
    return undefined;
  }
}
