import { CMP_GUARD, run } from '../../support/processes.ts';

export interface Finding {
  rule: string;
  severity: string;
  message: string;
}

/** What the built `cmp-guard check` finds in a bundle. */
export async function check(text: string, flags: string[] = []): Promise<Finding[]> {
  const { status, stdout, stderr } = await run(process.execPath, [CMP_GUARD, 'check', '--format=json', ...flags, '-'], {
    input: text,
  });
  if (status > 2 || status < 0) throw new Error(`cmp-guard check exited with ${status}: ${stderr}`);
  // Status 2 with no report is input that it cannot read.
  return status === 2 && stdout === '' ? [] : JSON.parse(stdout).findings;
}

export const errorsIn = (findings: Finding[]): Finding[] => findings.filter(({ severity }) => severity === 'error');
