// Undoes what terminals, loggers and kubectl do to an error text on its way to the clipboard.

import { MASK } from '../text/credential-value.ts';
import { maskCredentials } from '../text/credentials.ts';

const TERMINAL_CODE = /(?:\x1b|\\(?:u001b|x1b|e|033)|\^\[)\[[\d;?]{0,40}[a-z]/gi;
const ESCAPE = /\\(?:u([\da-fA-F]{4})|([nrt])|(["'\\/ ])|\n[ \t]*)/g;
const ENTITIES: Readonly<Record<string, string>> = { quot: '"', '#34': '"', '#39': "'", lt: '<', gt: '>', amp: '&' };

/** A JSON log may quote a message that quotes a command that quotes a script. */
const MOST_ESCAPINGS = 4;
const NARROWEST_TERMINAL = 60;

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, code?: string, space?: string, literal?: string) =>
    code ? String.fromCharCode(parseInt(code, 16)) : space ? (space === 't' ? ' ' : '\n') : (literal ?? ''),
  );
}

/**
 * A terminal breaks a line at its last column, even inside a word, so most of its lines have one length.
 * Text that is wrapped between words has a ragged edge, or an indent.
 */
function withoutHardWraps(text: string): string {
  const lines = text.split('\n');
  const width = lines.reduce((widest, line) => Math.max(widest, line.length), 0);
  const full = lines.slice(0, -1).filter((line) => line.length === width).length;
  const isWrapped = full * 2 >= lines.length - 1 && (full > 1 || width % 20 === 0);
  if (width < NARROWEST_TERMINAL || !isWrapped) return text;
  return lines
    .map((line, index) => (line.length === width && !lines[index + 1]?.startsWith('  ') ? line : `${line}\n`))
    .join('');
}

/** Argo CD and kubectl quote whole objects in some errors, and one may be a Secret. */
function withoutObjectData(text: string): string {
  return text
    .replace(/("(?:data|stringData)": ?\{)[^}]*/g, '$1…')
    .replace(/(\b(?:data|stringData)"?:map\[)[^\]]*/g, '$1…')
    .replace(/(is missing in ')\{(?:[^']|'(?! |$))*/g, '$1…');
}

/** Programs print "password: VALUE" within a sentence. A plain word or the name of an inner error is no value. */
function withoutLabelledValues(text: string): string {
  return text.replace(
    /((?:passw(?:or)?d|passphrase|token|api[_-]?key|secret[_-]?(?:id|key)): ["']?)([^\s"']{6,})/gi,
    (whole, label: string, value: string) =>
      /.[A-Z]|\d/.test(value) && !/^[/<$]|:$/.test(value) ? label + MASK : whole,
  );
}

/** The text as one line, with its credentials masked. */
export function plainText(pasted: string): string {
  let text = withoutHardWraps(pasted.replace(/\r\n?/g, '\n').replace(TERMINAL_CODE, '').replaceAll('\ufeff', ''))
    .replace(/[\u2018\u2019]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .replace(/[\u2502\u200b]|^> |```/gm, '')
    .replace(/&(quot|#34|#39|lt|gt|amp);/g, (entity, name: string) => ENTITIES[name] ?? entity);
  // YAML doubles the apostrophes of a text in single quotes.
  if (/message: '|\w''\w/.test(text)) text = text.replaceAll("''", "'");
  for (let round = 0; round < MOST_ESCAPINGS; round++) text = unescaped(text);
  // Some credentials are known by the line that they stand in, and others only once wrapped lines are joined.
  return withoutLabelledValues(maskCredentials(withoutObjectData(maskCredentials(text).replace(/\s+/g, ' ').trim())));
}
