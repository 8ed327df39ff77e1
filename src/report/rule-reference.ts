import { structuredPatch } from 'diff';
import { CATALOG, CATALOG_GROUPS } from '../engine/catalog.ts';
import { renderYaml } from '../rules/examples/fixture.ts';
import type { RuleDescription } from '../rules/rule.ts';
import { indented } from '../yaml/write.ts';
import type { Paint } from './style.ts';

const CONTEXT_LINES = 4;

function dedented(lines: readonly string[]): string {
  const margin = Math.min(...lines.filter(Boolean).map((line) => line.length - line.trimStart().length));
  return lines.map((line) => line.slice(margin)).join('\n');
}

/** The parts of a rule's two examples that differ, with a few lines around them. */
function excerpts({ example }: RuleDescription): { failing: string; passing: string } {
  const { hunks } = structuredPatch('', '', renderYaml(example.failing), renderYaml(example.passing), '', '', {
    context: CONTEXT_LINES,
  });
  const side = (other: string): string =>
    hunks
      .map(({ lines }) => dedented(lines.filter((line) => !line.startsWith(other)).map((line) => line.slice(1))))
      .join('\n# …\n');
  return { failing: side('+'), passing: side('-') };
}

function whereReported(rule: RuleDescription): string {
  const ofChange = 'change' in rule ? 'the webhook and check --cluster' : '';
  if (rule.live) return ofChange ? `; only audit, ${ofChange} report it` : '; only audit reports it';
  return ofChange && `; only ${ofChange} report it`;
}

function facts(rule: RuleDescription): [string, string][] {
  return [
    ['Severity', `${rule.severity === 'info' ? '' : 'up to '}${rule.severity}${whereReported(rule)}`],
    ['Argo CD', rule.versions ?? 'All versions.'],
    ['Repair', rule.repairs ?? 'None.'],
  ];
}

function wholeExample({ id }: RuleDescription): string {
  return `cmp-guard explain ${id} --example failing`;
}

export function explainRule(rule: RuleDescription, paint: Paint): string {
  const { failing, passing } = excerpts(rule);
  const rows: [string, string][] = [['At run time', rule.symptom], ...facts(rule)];
  return `${[
    `${paint('bold', rule.id)}\n${rule.summary}`,
    rows.map(([label, value]) => `${paint('dim', label.padEnd(12))} ${value}`).join('\n'),
    `${paint('error', 'Fails:')}\n${indented(failing, 2)}`,
    `${paint('fix', 'Passes:')}\n${indented(passing, 2)}`,
    `The whole manifests: ${wholeExample(rule)}`,
  ].join('\n\n')}\n`;
}

export function listRules(paint: Paint): string {
  const groups = Object.entries(CATALOG_GROUPS).map(([title, rules]) =>
    [
      paint('bold', title),
      ...rules.map(
        ({ id, severity, summary }) => `  ${id.padEnd(33)} ${paint(severity, severity.padEnd(7))} ${summary}`,
      ),
    ].join('\n'),
  );
  return `${groups.join('\n\n')}\n`;
}

const GENERATED = '<!-- Made from the rules by "npm run docs". Edit the rule, not this page. -->';

function markdown(text: string): string {
  return text.replace(/[\\*_<>|`]/g, '\\$&');
}

function rulePage(rule: RuleDescription): string {
  const { failing, passing } = excerpts(rule);
  return `${[
    `${GENERATED}\n\n# ${rule.id}`,
    markdown(rule.summary),
    facts(rule)
      .map(([label, value]) => `- **${label}:** ${markdown(value)}`)
      .join('\n'),
    `## At run time\n\n\`\`\`text\n${rule.symptom.replaceAll('; ', '\n')}\n\`\`\``,
    `## Fails\n\n\`\`\`yaml\n${failing}\n\`\`\``,
    `## Passes\n\n\`\`\`yaml\n${passing}\n\`\`\``,
    `\`${wholeExample(rule)}\` prints the whole manifests.`,
  ].join('\n\n')}\n`;
}

/** The pages of docs/rules, by file name. */
export function rulePages(): Map<string, string> {
  const sections = Object.entries(CATALOG_GROUPS).map(([title, rules]) => {
    const rows = rules.map(
      ({ id, severity, repairs, summary }) =>
        `| [${id}](${id}.md) | ${severity}${repairs ? ', repairs' : ''} | ${markdown(summary)} |`,
    );
    return [`## ${title}`, '', '| Rule | At most | Fault |', '| --- | --- | --- |', ...rows].join('\n');
  });
  const introduction =
    'A rule reports an error only with proof, and the same fault as a warning when it is merely likely.';
  const index = `${[GENERATED, '# Rules', introduction, ...sections].join('\n\n')}\n`;
  return new Map([['README.md', index], ...CATALOG.map((rule): [string, string] => [`${rule.id}.md`, rulePage(rule)])]);
}
