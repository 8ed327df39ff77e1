import { baseName } from '../../model/paths.ts';
import type { Call } from '../../model/run/call.ts';
import { resolvePath } from '../../text/path.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

/** A step that fails when its result is already there. */
function unrepeatable({
  name,
  args,
  run,
  command,
  scope,
}: Call): { what: string; fix: string; path: string | undefined } | undefined {
  const lacks = (flag: RegExp): boolean => !args.some(({ text }) => flag.test(text));
  const path = run.writes.find(({ ref }) => ref === command.ref)?.path;
  if (name === 'ln' && lacks(/^-\w{0,5}f|^--force/)) return { what: 'ln -s without -f', fix: 'Use ln -sf.', path };
  if (name === 'mkdir' && lacks(/^-\w{0,5}p|^--parents/))
    return { what: 'mkdir without -p', fix: 'Use mkdir -p.', path };
  if (name !== 'git' || args[0]?.text !== 'clone') return undefined;
  const last = args.at(-1)?.text ?? '';
  const target = last.includes(':') ? baseName(last).replace(/\.git$/, '') : last;
  return { what: 'git clone', fix: 'Remove the directory first.', path: resolvePath(scope.directory, target) };
}

export const initNotRepeatable: Rule = {
  id: 'init-not-repeatable',
  severity: 'info',
  summary: 'An init container fails when it runs a second time on the same volumes, as it does after a node restart.',
  symptom:
    "ln: failed to create symbolic link: Already exists; mkdir: can't create directory: File exists; Init:CrashLoopBackOff",
  errors: {
    usual: [/\b(?:ln|mkdir): (.{0,200}?)(?:File exists|Already exists)/],
    fix: 'Use ln -sf, mkdir -p and cp -f, so that the init container can run again. Deleting the Pod helps until the next restart.',
  },
  example: { failing: { install: 'mkdir /tools/bin' }, passing: { install: 'mkdir -p /tools/bin' } },
  *call(call) {
    const { run, flow, command } = call;
    const step = run.container.isInit && flow.failsRun.proved ? unrepeatable(call) : undefined;
    if (!step?.path || !run.container.locate(step.path) || run.calls.some(({ name }) => name === 'rm')) return;
    yield {
      at: command.ref,
      subject: step.path,
      evidence: 'advice',
      message: `${capitalised(containerLabel(run.container))} runs ${step.what}. When it runs again after a node restart, ${step.path} exists and the Pod never starts.`,
      fix: step.fix,
    };
  },
};
