/** Stands in a string for a part that cannot be known. No argument, path or variable can hold a real NUL. */
export const UNKNOWN = '\0';

export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN);
}

/** Replaces each `{{ … }}` template expression with an unknown part. */
export function withoutTemplates(text: string): string {
  let result = '';
  let from = 0;
  for (let open = text.indexOf('{{'); open >= 0; open = text.indexOf('{{', from)) {
    const close = text.indexOf('}}', open);
    if (close < 0) break;
    result += text.slice(from, open) + UNKNOWN;
    from = close + 2;
  }
  return result + text.slice(from);
}

/** Whether some tool still has to fill this value in: a template, a `${VARIABLE}`, a placeholder or a cipher text. */
export function isPlaceholder(text: string): boolean {
  return !isKnown(text) || /\{\{|\$\{|^<.|^ENC\[|^(?:>>)?(?:vault|bao|ref\+\w{1,20}):(?!\d)/.test(text);
}
