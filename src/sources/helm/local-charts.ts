import { posix } from 'node:path';
import { dig, listOf } from '../../model/fields.ts';
import type { Contents } from '../files/classify.ts';

/** Whether the input holds charts, and `helm dependency build` has nothing to fetch for any of them. */
export function chartsAreSelfContained(all: readonly Contents[]): boolean {
  // Charts of apiVersion v1 keep their dependencies in requirements.yaml.
  const files = all.filter(({ file }) => /^(?:Chart|requirements)\.yaml$/.test(posix.basename(file.path)));
  const hasNone = ({ entries }: Contents): boolean =>
    entries.length > 0 &&
    entries.every(({ document }) => listOf(dig(document.root.value, 'dependencies')).length === 0);
  return files.length > 0 && files.every(hasNone);
}
