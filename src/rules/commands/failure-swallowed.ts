import type { Call } from '../../model/run/call.ts';
import { downloadOf } from '../../programs/download.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { runLabel } from '../wording.ts';
import { commandName } from './output.ts';

function init(script: string): Fixture {
  return { spec: { init: { command: ['sh', '-c', script] } } };
}

export const failureSwallowed: Rule = {
  id: 'failure-swallowed',
  severity: 'info',
  summary: 'A script goes on after a step fails, so the real error is lost.',
  symptom: 'A later, misleading error, such as "found in Chart.yaml, but missing in charts/ directory".',
  errors: {
    possible: ['dep', 'dependency'].map((name) => ({ pattern: /found in Chart\.yaml, but missing in charts/, name })),
  },
  example: { failing: init('helm dependency build || true'), passing: init('helm dependency build') },
  *run(run) {
    const download = run.container.isInit
      ? run.calls.find((call) => call.flow.role.onFailure === 'swallowed' && downloadOf(call))
      : undefined;
    if (run.phase !== 'init' && run.phase !== 'generate' && !download) return;
    const matters = (call: Call): boolean => call.program?.operands !== undefined && call.name !== 'cat';
    const swallowed =
      download ??
      run.calls.find(
        (call) =>
          call.flow.role.onFailure === 'swallowed' &&
          (matters(call) ||
            !call.output ||
            downloadOf(call) ||
            (call.output.kind === 'chatter' && !call.program?.isTest)),
      );
    const unchecked = run.calls
      .filter(matters)
      .find(
        ({ flow }) =>
          flow.role.certain && !flow.failsRun.proved && !flow.role.masked && flow.role.onFailure === 'unhandled',
      );
    const call = swallowed ?? (run.opaque ? undefined : unchecked);
    if (!call) return;
    yield {
      at: call.command.ref,
      subject: run.phase,
      evidence: 'advice',
      message: `A failure of "${commandName(call)}" in ${runLabel(run)} is hidden${swallowed ? ' by "|| true" or the like' : ', as the script goes on without set -e'}. You will see only what breaks after it.`,
      fix: swallowed ? 'Let it fail, or ignore only the failure that you expect.' : 'Start the script with "set -e".',
    };
  },
};
