import { countBySeverity, type Outcome } from './outcome.ts';

export function formatJson({ findings, judged, details, notChecked }: Outcome): string {
  const plain = findings.map((finding) => ({ ...finding, excerpt: undefined }));
  return `${JSON.stringify({ findings: plain, summary: { ...countBySeverity(findings), judged }, ...details, notChecked }, null, 2)}\n`;
}
