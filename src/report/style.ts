export type Paint = (style: keyof typeof CODES, text: string) => string;

const CODES = { error: '1;31', warning: '1;33', info: '1;36', bold: '1', dim: '2', fix: '32' };

/** Colour only on a terminal, and never when NO_COLOR is set. */
export function paintFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): Paint {
  const coloured = stream.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb';
  return (style, text) => (coloured ? `\x1b[${CODES[style]}m${text}\x1b[0m` : text);
}
