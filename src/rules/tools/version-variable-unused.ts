import { valueOf } from '../../model/lookup.ts';
import { downloadOf } from '../../programs/download.ts';
import { shell } from '../../programs/shell.ts';
import type { Rule } from '../rule.ts';
import { type Setup, variables } from '../setup.ts';
import { capitalised, named } from '../wording.ts';

function pinned(version: string): Setup {
  return {
    install: `curl -fsSL -o /tools/ytt https://example.com/v${version}/ytt`,
    installer: { env: variables({ YTT_VERSION: '0.52.0' }) },
  };
}

export const versionVariableUnused: Rule = {
  id: 'version-variable-unused',
  severity: 'info',
  summary: 'An init container sets a version variable that its script never reads.',
  symptom: 'Changing the version has no effect, and another release runs than the one declared.',
  example: { failing: pinned('0.50.0'), passing: pinned('$(YTT_VERSION)') },
  *run({ container, calls, reads, opaque }) {
    // A program that is not known may read it from the environment.
    if (
      !container.isInit ||
      opaque ||
      calls.some((call) => !call.program || (call.program === shell && !call.output)) ||
      !calls.some(downloadOf)
    )
      return;
    const written = JSON.stringify([container.fields.command, container.fields.args, container.fields.env]);
    for (const name of container.env
      .names()
      .filter((each) => each.endsWith('VERSION'))
      .slice(0, 20)) {
      const entry = valueOf(container.env.get(name));
      if (!entry || reads.some((read) => read.name === name) || written.includes(`$(${name})`)) continue;
      const message = `${capitalised(named(container))} sets ${name} but never reads it, so it does not decide what is downloaded.`;
      yield {
        at: entry.secret ? container.place : entry.place,
        subject: name,
        message,
        fix: `Use $(${name}) in the URL, or remove the variable.`,
      };
    }
  },
};
