import type { Rule } from '../rule.ts';
import { capitalised, named } from '../wording.ts';

export const initNotRepeatable: Rule = {
  id: 'init-not-repeatable',
  severity: 'info',
  summary: 'An init container fails when it runs a second time on the same volumes, as it does after a node restart.',
  symptom:
    "ln: failed to create symbolic link: Already exists; mkdir: can't create directory: File exists; Init:CrashLoopBackOff",
  example: { failing: { install: 'mkdir /tools/bin' }, passing: { install: 'mkdir -p /tools/bin' } },
  *call({ name, args, run, flow, command }) {
    const flag = name === 'ln' ? /^-\w{0,5}f|^--force/ : name === 'mkdir' ? /^-\w{0,5}p|^--parents/ : undefined;
    if (!flag || !run.container.isInit || !flow.essential || args.some(({ text }) => flag.test(text))) return;
    const write = run.writes.find(({ place }) => place === command.place);
    if (!write || !run.container.locate(write.path) || run.calls.some((call) => call.name === 'rm')) return;
    yield {
      at: command.place,
      subject: write.path,
      message: `${capitalised(named(run.container))} runs ${name === 'ln' ? 'ln -s without -f' : 'mkdir without -p'}. When it runs again after a node restart, ${write.path} exists and the Pod never starts.`,
      fix: name === 'ln' ? 'Use ln -sf.' : 'Use mkdir -p.',
    };
  },
};
