import { valueOf } from '../../model/lookup.ts';
import { before } from '../../model/version.ts';
import type { Rule } from '../rule.ts';
import { named } from '../wording.ts';

const VARIABLE = 'ARGOCD_EXEC_TIMEOUT';

export const execTimeoutIgnored: Rule = {
  id: 'exec-timeout-ignored',
  severity: 'info',
  summary: `${VARIABLE} on a sidecar does not give a plugin more time. The caller's deadline does.`,
  symptom: 'rpc error: code = DeadlineExceeded; signal: killed after 60 seconds',
  versions: '2.3 and later.',
  example: { failing: { env: { [VARIABLE]: '5m' } }, passing: {} },
  *sidecar({ container, workload }) {
    const entry = valueOf(container.env.get(VARIABLE));
    if (!entry || entry.secret || before(workload.version, '2.3')) return;
    yield {
      at: entry.place,
      message: `${VARIABLE} has no effect on the plugin commands of ${named(container)}. They end at the caller's deadline, 60 seconds by default.`,
      fix: 'Set controller.repo.server.timeout.seconds and server.repo.server.timeout.seconds in argocd-cmd-params-cm.',
    };
  },
};
