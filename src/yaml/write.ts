import { dump } from 'js-yaml';

/** Block YAML that YAML 1.1 and 1.2 read alike. Collections from `flowLevel` down are written inline. */
export function toYaml(value: unknown, flowLevel: number = -1): string {
  return dump(value, { lineWidth: -1, noRefs: true, skipInvalid: true, flowLevel });
}

export function toInlineYaml(value: unknown): string {
  return toYaml(value, 0).trimEnd();
}

export function indented(text: string, spaces: number): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}
