import { readdirSync, readFileSync } from 'node:fs';

const CASES = new URL('../fixtures/cases/', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, CASES), 'utf8');

export const FAULTS = readdirSync(new URL('faults', CASES)).map((name) => ({
  name,
  ...(JSON.parse(read(`faults/${name}/case.json`)) as { level: string; mentions: string[] }),
  broken: read(`faults/${name}/broken.yaml`),
  fixed: read(`faults/${name}/fixed.yaml`),
}));

export const VALID = readdirSync(new URL('valid', CASES)).map((name) => ({ name, text: read(`valid/${name}`) }));
