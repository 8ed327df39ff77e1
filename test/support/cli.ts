import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { judgeBundle } from '../../src/cli/check.ts';
import { buildEngine } from '../../src/cli/configuration.ts';
import { loadBundle } from '../../src/cli/files.ts';
import { planFix } from '../../src/edit/fix-plan.ts';
import { needsOf } from '../../src/edit/needs.ts';
import { CMP_GUARD, type Result, run, type RunOptions, scratchFolder } from './processes.ts';

export type Files = Record<string, string | Buffer>;

const root = scratchFolder();
let count = 0;

/** A new folder that holds these files. */
export function folderOf(files: Files): string {
  const folder = join(root, String(count++));
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Runs the built CLI. */
export function cli(args: string[], options?: RunOptions): Promise<Result> {
  return run(process.execPath, [CMP_GUARD, ...args], options);
}

/** Runs the built CLI in a folder that holds these files. */
export function cliIn(files: Files, ...args: string[]): Promise<Result> {
  return cli(args, { cwd: folderOf(files) });
}

const engine = buildEngine({});

/** What `check` finds, without starting a process. Files are named as in `files`. */
export async function checked(files: Files, paths = ['.']) {
  const folder = folderOf(files);
  const { bundle } = await loadBundle(
    paths.map((path) => join(folder, path)),
    {},
  );
  const { findings, judged, crashes } = judgeBundle(engine, bundle, {});
  const named = findings.map((finding) => ({ ...finding, file: relative(folder, finding.file ?? '') }));
  const errors = named.filter(({ severity }) => severity === 'error');
  const faults = named.filter(({ severity }) => severity !== 'info');
  const rules = faults.map(({ rule }) => rule);
  return { folder, bundle, judged, crashes, findings: named, errors, faults, rules };
}

/** The files as `fix --write` would leave them, and how many workloads it could not repair. */
export async function fixed(files: Record<string, string>, paths = ['.']) {
  const folder = folderOf(files);
  const { inputs, bundle } = await loadBundle(
    paths.map((path) => join(folder, path)),
    {},
  );
  const { texts, unmet } = planFix(needsOf(engine, bundle, false), inputs, bundle, undefined);
  const changed = Object.fromEntries([...texts].map(([file, text]) => [relative(folder, file.path), text]));
  return { files: { ...files, ...changed }, changed: Object.keys(changed), unmet: unmet.length };
}

/** The file, line and column of the only place in the files where this text stands. */
export function placeOf(files: Files, text: string) {
  const places = Object.entries(files).flatMap(([file, content]) =>
    content
      .toString()
      .split('\n')
      .flatMap((line, index) =>
        line.includes(text) ? [{ file, line: index + 1, column: line.indexOf(text) + 1 }] : [],
      ),
  );
  if (places.length !== 1) throw new Error(`${text} stands in ${places.length} places`);
  return places[0]!;
}
